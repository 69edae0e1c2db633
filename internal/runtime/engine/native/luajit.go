//go:build luaweave_luajit

package native

// HasIntegers says whether Lua has 64-bit integers beside its doubles.
const HasIntegers = false

// C gives the function its globals.
const factoryStart = "return function(...) "
