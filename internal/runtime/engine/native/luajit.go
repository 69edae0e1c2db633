//go:build luaweave_luajit

package native

// HasIntegers says whether Lua has 64-bit integers beside its doubles.
const HasIntegers = false
