//go:build luaweave_lua54 || luaweave_luajit

package convert

// The compiler inlines methods only from packages that are imported directly.
import _ "github.com/luaweave/luaweave/internal/runtime/engine/native"
