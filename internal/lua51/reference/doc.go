// Package reference has only tests, which compare package lua51 with the
// reference implementation, Debian's lua5.1.
//
// The generated programs are few by default. For a long run:
//
//	go test ./internal/lua51/reference -run Generated -timeout 0 -duration 10m -seed 7
package reference
