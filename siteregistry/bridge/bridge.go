// Package bridge is what generated code calls. Programs use package
// siteregistry instead: nothing here is promised to stay as it is, except that
// generated code that it has outgrown fails to compile.
package bridge

import (
	"context"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/hotfix"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/registry"
	"github.com/luaweave/luaweave/siteregistry"
)

// Each generated file assigns a message to a variable of these types. When one
// is not a string, the compiler refuses the file and quotes the message.
type (
	// Format1 and Format2 are those of files that must be generated again.
	Format1 = struct{}
	Format2 = struct{}
	// Format3 is a string for as long as files of the third format work.
	Format3 = string
	// WithoutStubs is a string on an engine that needs no C stubs.
	WithoutStubs = engine.WithoutStubs
)

// The static descriptions of a package's declarations.
type (
	Package      = program.Package
	Folder       = program.Folder
	Variable     = program.Variable
	Registry     = registry.Registry
	AnyRegistry  = program.Registry
	Declarations = program.Declarations
	Site         = program.Site
	Interface    = program.Interface
	Loader       = program.Loader
	Export       = program.Export
	Signature    = convert.Signature
	Struct       = convert.Struct
	Stub         = convert.Stub
	Names        = []string
)

// What calls and codecs work with.
type (
	Cursor         = convert.Cursor
	Value          = convert.Value
	Function       = convert.Function
	Reflected      = convert.Reflected
	Script         = call.Script
	Callback       = convert.Callback
	Target         = call.Target
	Implementation = call.Implementation
)

// The flags of directives.
const (
	Async         = convert.Async
	ReturnsErrors = convert.ReturnsErrors
	Strict        = convert.Strict
	AsJSON        = convert.AsJSON
	Config        = convert.Strict | convert.Config
)

// What patches work with.
type (
	Hotfix    = hotfix.Target
	Hotfixes  = hotfix.Declarations
	Body      = hotfix.Body
	Variables = hotfix.Variables
)

// DeclareHotfixes makes a file's targets known.
func DeclareHotfixes(d Hotfixes) struct{} { return hotfix.Declare(d) }

// NoContext is the context of a function that takes none. Unlike
// context.Background, it lets a nested call have that of the call around it.
var NoContext context.Context

// Begin opens the call of a site that needs at most a registry from its parameters.
func Begin(ctx context.Context, s *Site, parameter *siteregistry.Registry) (*call.Invocation, error) {
	return registry.Begin(ctx, s, (*Registry)(parameter))
}

// Route gives the target of any other site its registry, which may be a parameter.
func Route(to *Target, parameter *siteregistry.Registry) *Target {
	return registry.Route(to, (*Registry)(parameter))
}

// Must follows Begin in a function that has no error result. It returns nil if the
// function is to do nothing.
func Must(begun *call.Invocation, err error) *call.Invocation {
	if err != nil {
		convert.Must(err)
	}
	return begun
}

// Name returns a parameter that names a module or a function.
func Name[S ~string](name S) string { return string(name) }

// To returns the target for a Lua function that Go holds.
func To(f *Callback) *Target { return call.To(f) }

// ValuesHeld reports whether an argument could have a siteregistry.Value in it.
func ValuesHeld() bool { return call.ValuesHeld() }

// GoCall returns the call from Lua that a cursor is for.
func GoCall(c *Cursor) *call.GoCall { return call.Of(c) }

// Caller returns the registry whose script is calling.
func Caller(from *call.GoCall) *siteregistry.Registry {
	return (*siteregistry.Registry)(from.Owner().(*Registry))
}

// NewFunction returns an exported function or method.
func NewFunction(name string, stub *Stub, run func(*Cursor), params ...string) *Function {
	return convert.NewFunction(name, stub, run, params...)
}

// NewMethod returns the function for a method of one value of an interface. Lua
// calls it with a table as self.
func NewMethod(name string, stub *Stub, run func(*Cursor)) *Function {
	return convert.NewTransient(name, stub, func(c *Cursor) {
		c.Next()
		c.Uncount()
		run(c)
	})
}

// PushRest pushes variadic arguments.
func PushRest[T any](c *Cursor, rest []T, encode Encoder[T]) {
	for i := range rest {
		c.Push(encode(c, &rest[i]))
	}
}

// Rest reads the arguments that remain.
func Rest[T any](c *Cursor, decode Decoder[T]) []T {
	if c.Remaining() == 0 {
		return nil
	}
	rest := make([]T, c.Remaining())
	for i := range rest {
		decode(c, c.Next(), &rest[i])
	}
	return rest
}

// Succeeded makes the result of a -return function that has only an error, when that is nil.
func Succeeded(c *Cursor) Value { return c.Bool(true) }
