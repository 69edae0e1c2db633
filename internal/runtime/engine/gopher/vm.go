// Package gopher is the default engine: gopher-lua, as package lua51 corrects it.
package gopher

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/lua51/table"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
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
	world *lua.LTable // nil for Boot's function, whose choice of world lasts
}

// A VM implements [contract.VM].
type VM struct {
	lua     *lua51.VM
	serve   func(*contract.Function) *contract.Raise
	objects *lua.LTable
	lasting map[*contract.Function]*lua.LFunction
	layouts []*table.Layout // by the ID of a struct

	*frame // the innermost
	world  *lua.LTable
	spares []*Suspended
	memory atomic.Int64
}

// There is a frame for each level of nesting, which is used again and again.
type frame struct {
	outer, inner *frame

	thread *lua.LState     // own, or the thread that called a Go function
	values []Value         // the arguments or results that Lua gave
	bound  context.Context // of the innermost Call, which reading its results obeys too

	own     *lua.LState
	restore *lua.LTable // the world to enter at End, or nil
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

// newSize is about what the libraries take. Nothing else is counted.
const newSize = 40 << 10

// New returns a VM.
func New(config contract.Config) *VM {
	vm := &VM{
		lua:     lua51.New(lua51.Config{Stdout: config.Stdout, Trusted: config.Trusted, Hidden: contract.Prelude, Grace: lua51.Grace{Instructions: contract.GraceInstructions, Time: contract.GraceTime}}),
		serve:   config.Serve,
		frame:   &frame{},
		objects: table.New(0, 32),
		lasting: map[*contract.Function]*lua.LFunction{},
	}
	vm.lua.SetForeignMetatable(vm.objects)
	vm.world = table.New(2, 0)
	table.SetInt(vm.world, 1, vm.lua.Globals())
	table.SetInt(vm.world, 2, vm.lua.StringMetatable())
	vm.memory.Store(newSize)
	return vm
}

func (vm *VM) Boot(chunk *Chunk) (*Ref, error) { return &Ref{value: vm.lua.Load(chunk)}, nil }

func (vm *VM) Close() {
	vm.lua.Close()
	vm.memory.Store(0)
}

func (vm *VM) Memory() int64 { return vm.memory.Load() }

func (vm *VM) Hold(v Value) *Ref { return &Ref{v, vm.world} }

func (vm *VM) Beside(callee, other *Ref) *Ref { return &Ref{callee.value, other.world} }

func (vm *VM) Release(ref *Ref) { ref.value = lua.LNil }

func (vm *VM) enter(world *lua.LTable) {
	if world != vm.world && world != nil {
		vm.change(world)
	}
}

func (vm *VM) change(world *lua.LTable) {
	vm.world = world
	vm.lua.SetWorld(world.RawGetInt(1).(*lua.LTable), world.RawGetInt(2).(*lua.LTable))
}

// open makes the next level's frame the innermost.
func (vm *VM) open() *frame {
	if vm.inner == nil {
		vm.inner = &frame{outer: vm.frame}
	}
	vm.frame = vm.inner
	return vm.frame
}

func (vm *VM) Begin(callee *Ref) {
	f := vm.open()
	if f.own == nil {
		f.own = vm.lua.NewThread()
	}
	f.thread = f.own
	if callee.world != nil {
		f.restore = vm.world
		vm.enter(callee.world)
	}
	vm.Push(callee.value)
}

func (vm *VM) Push(v Value) { lua51.Push(vm.thread, v) }

func (vm *VM) Call(ctx context.Context, _ *contract.Stub) *contract.Failure[Value] {
	f, outer := vm.frame, vm.lua.SetContext(ctx)
	f.bound = ctx
	defer func() { vm.lua.Bound = outer }()
	if err := lua51.Call(f.thread); err != nil {
		return failureOf(err)
	}
	f.values = lua51.Values(f.thread)
	return nil
}

func failureOf(err *lua51.Error) *contract.Failure[Value] {
	failure := &contract.Failure[Value]{Value: err.Value, Interrupted: err.Interrupted}
	for _, f := range err.Frames {
		failure.Frames = append(failure.Frames, contract.Frame(f))
	}
	return failure
}

func (vm *VM) End() {
	f := vm.frame
	lua51.Reset(f.own)
	vm.enter(f.restore)
	vm.frame, f.values, f.restore, f.bound = f.outer, nil, nil, nil
}

// served returns the Lua function that runs f in a frame of its own.
func (vm *VM) served(f *contract.Function) *lua.LFunction {
	return newFunction(func(L *lua.LState) int {
		frame, args := vm.open(), lua51.Values(L)
		frame.thread, frame.values, frame.bound = L, args, vm.lua.Context()
		defer func() { vm.frame, frame.thread, frame.values, frame.bound = frame.outer, nil, nil, nil }()
		if vm.lua.InGrace() {
			defer vm.lua.Excuse(time.Now())
		}
		raise := vm.serve(f)
		if raise == nil {
			return L.GetTop() - len(args)
		}
		if raise.Stop {
			vm.lua.Stop()
		}
		if raise.Object != nil {
			L.Error(object{raise.Object}, 0)
		}
		L.Error(lua.LString(vm.where()+raise.Message), 0)
		return 0
	})
}

// where returns the position of the innermost script, as a message's prefix.
func (vm *VM) where() (prefix string) {
	for f := vm.frame; prefix == "" && f.outer != nil; f = f.outer {
		prefix = lua51.Where(f.thread)
	}
	return prefix
}
