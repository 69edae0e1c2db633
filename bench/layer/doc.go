// Package layer measures what Lua 5.1's answers cost: it runs the scripts in
// testdata on plain gopher-lua (impl=base) and on the default engine's layer over
// it (impl=luaweave).
//
//	go test ./bench/layer -bench . -count 10 | benchstat -col /impl -
package layer
