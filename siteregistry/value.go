package siteregistry

import (
	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/registry"
)

// A Script is source that [Registry.Compile] has compiled. A site's {name}
// parameter may be a *Script. It runs on the registry that compiled it and on that
// one's forks, cannot be reached by require, and is freed once Go drops it.
type Script = registry.Script

// A Value is a handle on any Lua value. The zero Value is nil. It crosses both
// ways, wherever a type can stand, and is the same Lua value when it goes back. It
// lives on its VM, and a call that is given one runs there. It has these methods:
//
//	Type() string // as Lua's type
//	Decode(ctx context.Context, into any) error
//	Get(ctx context.Context, key any) (Value, error)
//	Set(ctx context.Context, key, value any) error
//	Entries(ctx context.Context) ([][2]Value, error)
//	Call(ctx context.Context, args ...any) ([]Value, error)
type Value = registry.Value

// An Object is a Go value that Lua reaches into by reflection. Its Value method
// returns what was wrapped. It crosses as a parameter, a result, a field or in
// an any.
type Object = convert.Reflected

// Reflect hands Lua a value that has no generated binding: its exported fields
// and methods, under the usual conversion rules. A pointer goes by reference.
func Reflect(v any) Object { return convert.Reflect(v) }
