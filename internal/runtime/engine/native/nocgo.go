//go:build !cgo && (luaweave_lua54 || luaweave_luajit)

package native

// This fails the build, with the remedy in the compiler's message.
const _ int = "luaweave: a native engine needs cgo; install a C compiler and set CGO_ENABLED=1, or build without the tags luaweave_lua54 and luaweave_luajit"
