//go:build luaweave_lua54 && !luaweave_luajit

package native

// HasIntegers says whether Lua has 64-bit integers beside its doubles.
const HasIntegers = true
