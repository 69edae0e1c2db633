// Package bridge is what generated code calls. Programs use package
// siteregistry instead: nothing here is promised to stay as it is, except that
// generated code that it has outgrown fails to compile.
package bridge

import (
	"context"

	"github.com/luaweave/luaweave/internal/core"
	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// Each generated file assigns a message to a variable of these types. When one
// is not a string, the compiler refuses the file and quotes the message.
type (
	// Format1 is a string for as long as files of the first format work.
	Format1 = string
	// WithoutStubs is a string on an engine that needs no C stubs.
	WithoutStubs = engine.WithoutStubs
)

// The static descriptions of a package's declarations.
type (
	Package      = core.Package
	Folder       = core.Folder
	Variable     = core.Variable
	Registry     = core.Registry
	Declarations = core.Declarations
	Site         = core.Site
	Interface    = core.Interface
	Loader       = core.Loader
	Export       = core.Export
	Hotfix       = core.Hotfix
	Struct       = core.Struct
	Stub         = core.Stub
	Names        = []string
)

// What bridges and codecs work with.
type (
	Call           = core.Call
	Value          = core.Value
	Target         = core.Target
	Function       = core.Function
	Implementation = core.Implementation
)

// NoContext is the context of a function that takes none. Unlike
// context.Background, it lets a nested call have that of the call around it.
var NoContext context.Context

// Begin opens a call, which the bridge ends by deferring its End.
func Begin(ctx context.Context, target Target) (*Call, error) { return core.Begin(ctx, target) }

// MustBegin is Begin for a function that has no error result.
func MustBegin(ctx context.Context, target Target) *Call {
	c, err := core.Begin(ctx, target)
	if err != nil {
		panic(err)
	}
	return c
}

// In returns a site as it is for the module that a parameter names.
func In[S ~string](site *Site, module S) Target { return site.In(string(module)) }

// NewFunction returns an exported function or method.
func NewFunction(name string, stub *Stub, run func(*Call), params ...string) *Function {
	return core.NewFunction(name, stub, run, params...)
}

// NewCallback returns the function for a func value.
func NewCallback(name string, stub *Stub, run func(*Call)) *Function {
	return core.NewCallback(name, stub, run)
}

// PushRest pushes variadic arguments.
func PushRest[T any](c *Call, rest []T, encode Encoder[T]) {
	for i := range rest {
		c.Push(encode(c, &rest[i]))
	}
}

// Rest reads the arguments from the given one on.
func Rest[T any](c *Call, from int, decode Decoder[T]) []T {
	if c.Arguments() <= from {
		return nil
	}
	rest := make([]T, c.Arguments()-from)
	for i := range rest {
		decode(c, c.Argument(from+i), &rest[i])
	}
	return rest
}
