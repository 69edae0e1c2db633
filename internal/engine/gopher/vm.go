// Package gopher is the default engine: gopher-lua, as package lua51 corrects it.
package gopher

import (
	"context"
	"errors"

	"github.com/luaweave/luaweave/internal/engine/contract"
	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

type (
	// A Value is a Lua value.
	Value = lua.LValue
	// A Chunk is a compiled script.
	Chunk = lua51.Chunk
)

// A Ref is a Lua value and the world that it belongs to. Go's collector is
// Lua's too, so there is nothing to release.
type Ref struct {
	value Value
	world *lua.LTable
}

// A VM implements [contract.VM].
type VM struct {
	lua     *lua51.VM
	serve   func(*contract.Function) *contract.Raise
	objects *lua.LTable
	lasting map[*contract.Function]*lua.LFunction
	layouts []*table.Layout // by the ID of a struct

	frame
	outer []outerFrame
	world *lua.LTable
	ctx   context.Context
}

// A frame's values are the first count on its thread's stack.
type frame struct {
	thread *lua.LState
	count  int
	bound  context.Context // of the innermost Call, which reading its results obeys too
}

// An outerFrame is what End restores.
type outerFrame struct {
	frame
	world *lua.LTable
}

// Supports reports the first setting that the engine cannot honour.
func Supports(config contract.Config) error {
	if config.MaxMemory != 0 {
		return errors.New("the default engine cannot enforce Options.MaxMemory; build with -native=lua54 or -native=luajit, or leave it 0")
	}
	return nil
}

// Compile compiles a script.
func Compile(source []byte, name string) (*Chunk, error) { return lua51.Compile(source, name) }

// New returns a VM.
func New(config contract.Config) *VM {
	vm := &VM{
		lua:     lua51.New(lua51.Config{Stdout: config.Stdout, Trusted: config.Trusted, Hidden: contract.Prelude}),
		serve:   config.Serve,
		objects: table.New(0, 32),
		lasting: map[*contract.Function]*lua.LFunction{},
	}
	vm.lua.SetForeignMetatable(vm.objects)
	vm.world = table.New(2, 0)
	table.SetInt(vm.world, 1, vm.lua.Globals())
	table.SetInt(vm.world, 2, vm.lua.StringMetatable())
	return vm
}

func (vm *VM) Boot(chunk *Chunk) (*Ref, error) { return vm.Hold(vm.lua.Load(chunk)), nil }

func (vm *VM) Close() { vm.lua.Close() }

func (vm *VM) Hold(v Value) *Ref { return &Ref{v, vm.world} }

func (vm *VM) Release(ref *Ref) { ref.value = lua.LNil }

func (vm *VM) enter(world *lua.LTable) {
	if world != vm.world {
		vm.world = world
		vm.lua.SetWorld(world.RawGetInt(1).(*lua.LTable), world.RawGetInt(2).(*lua.LTable))
	}
}

func (vm *VM) Begin(callee *Ref) {
	vm.outer = append(vm.outer, outerFrame{vm.frame, vm.world})
	vm.enter(callee.world)
	vm.frame = frame{thread: vm.lua.Thread()}
	vm.Push(callee.value)
}

func (vm *VM) Push(v Value) { lua51.Push(vm.thread, v) }

func (vm *VM) Call(ctx context.Context, _ *contract.Stub) *contract.Failure[Value] {
	L, outer := vm.thread, vm.ctx
	if ctx != nil || outer != nil {
		vm.bound = ctx
		vm.setContext(ctx)
		defer vm.setContext(outer)
	}
	if err := vm.lua.Call(L, L.GetTop()-1); err != nil {
		return failureOf(err)
	}
	vm.count = L.GetTop()
	return nil
}

func (vm *VM) setContext(ctx context.Context) {
	vm.ctx = ctx
	vm.lua.SetContext(ctx)
}

func failureOf(err *lua51.Error) *contract.Failure[Value] {
	failure := &contract.Failure[Value]{Value: err.Value, Interrupted: err.Interrupted}
	for _, f := range err.Frames {
		failure.Frames = append(failure.Frames, contract.Frame(f))
	}
	return failure
}

func (vm *VM) End() {
	vm.lua.Release(vm.thread)
	last := &vm.outer[len(vm.outer)-1]
	vm.frame = last.frame
	vm.enter(last.world)
	*last = outerFrame{}
	vm.outer = vm.outer[:len(vm.outer)-1]
}

// served returns the Lua function that runs f in a frame of its own.
func (vm *VM) served(f *contract.Function) *lua.LFunction {
	return newFunction(func(L *lua.LState) int {
		outer, count := vm.frame, L.GetTop()
		vm.frame = frame{L, count, vm.ctx}
		raise := vm.serve(f)
		vm.frame = outer
		if raise == nil {
			return L.GetTop() - count
		}
		if raise.Object != nil {
			L.Error(object{raise.Object}, 0)
		}
		L.Error(lua.LString(vm.where(L)+raise.Message), 0)
		return 0
	})
}

// where returns the position of the innermost script, as a message's prefix.
func (vm *VM) where(L *lua.LState) string {
	prefix := lua51.Where(L)
	for i := len(vm.outer) - 1; prefix == "" && i >= 0 && vm.outer[i].thread != nil; i-- {
		prefix = lua51.Where(vm.outer[i].thread)
	}
	return prefix
}
