// Package gopher is the default engine: package lua51, which runs gopher-lua's modules.
package gopher

import (
	"context"

	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/lua51/value"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

type (
	// A Value is a Lua value.
	Value = value.Value
	// A Chunk is a compiled script.
	Chunk = lua51.Chunk
	// A Ref is a Lua value and the world that it belongs to. Boot's function has no
	// world, so its choice of one lasts.
	Ref = lua51.Ref
	// Suspended is a set of frames that has been set aside.
	Suspended = lua51.Suspended
)

// A VM implements [contract.VM].
type VM struct {
	lua   *lua51.VM
	serve func(*contract.Function) *contract.Raise
	setup lua51.Builtin // or nil

	inspect func(*contract.Event)
	event   contract.Event
}

// Supports reports the first setting that the engine cannot honour. It honours all,
// unless the program has a version of gopher-lua that it cannot work with.
func Supports(contract.Config) error { return lua51.Supported() }

// Compile compiles a script.
func Compile(source []byte, name string) (*Chunk, error) {
	if name == contract.Prelude {
		return lua51.CompileHidden(source, name)
	}
	return lua51.Compile(source, name)
}

// New returns a VM.
func New(config contract.Config) (*VM, error) {
	if err := Supports(config); err != nil {
		return nil, err
	}
	vm := &VM{serve: config.Serve, inspect: config.Inspect}
	if setup := config.Setup; setup != nil {
		vm.setup = func(t *lua51.Thread) int {
			t.Setup(setup)
			return 0
		}
	}
	vm.lua = lua51.New(lua51.Config{
		Stdout: config.Stdout, Trusted: config.Trusted, Allow: config.Allow, MaxMemory: config.MaxMemory, Serve: vm.served,
		Grace: lua51.Grace{Instructions: contract.GraceInstructions, Time: contract.GraceTime}, Watcher: (*watcher)(vm),
	})
	return vm, nil
}

func (vm *VM) Boot(chunk *Chunk) (*Ref, error) {
	return &Ref{Value: vm.lua.Load(chunk, vm.lua.Builtins())}, nil
}

func (vm *VM) Close()                         { vm.lua.Close() }
func (vm *VM) Memory() int64                  { return vm.lua.Memory() }
func (vm *VM) Hold(v Value) *Ref              { return vm.lua.Hold(v) }
func (vm *VM) Beside(callee, other *Ref) *Ref { return &Ref{Value: callee.Value, World: other.World} }
func (vm *VM) Release(ref *Ref)               { *ref = Ref{} }
func (vm *VM) Begin(callee *Ref)              { vm.lua.Begin(callee.Value, callee.World) }
func (vm *VM) Push(v Value)                   { vm.lua.Current.Push(v) }
func (vm *VM) End()                           { vm.lua.End() }
func (vm *VM) CanSuspend() bool               { return vm.lua.CanSuspend() }
func (vm *VM) Suspend() *Suspended            { return vm.lua.Suspend() }
func (vm *VM) Resume(s *Suspended)            { vm.lua.Resume(s) }

func (vm *VM) Call(ctx context.Context, _ *contract.Stub) *contract.Failure[Value] {
	return failureOf(vm.lua.Call(ctx))
}

func failureOf(err *lua51.Error) *contract.Failure[Value] {
	if err == nil {
		return nil
	}
	failure := &contract.Failure[Value]{Value: err.Value, Interrupted: err.Interrupted}
	for _, f := range err.Frames {
		failure.Frames = append(failure.Frames, contract.Frame(f))
	}
	return failure
}

// served runs a Go function that Lua called.
func (vm *VM) served(function Value) {
	switch raise := vm.serve(value.Unwrap[contract.Function](function)); {
	case raise == nil:
	case raise.Stop:
		vm.lua.Stop()
	case raise.Object != nil:
		vm.lua.Raise(vm.Object(raise.Object))
	default:
		vm.lua.Raise(vm.String(vm.lua.Current.Where() + raise.Message))
	}
}
