// Package private reaches the parts of gopher-lua that it does not export: a
// table's storage, a thread's registers, frames and upvalues, and the handlers
// of its instructions. Nothing here changes gopher-lua for the program's other
// uses of it.
//
// Every field is checked by name and type when the program starts, so a version
// of gopher-lua that differs is refused at once and cannot corrupt memory.
package private

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// A Table is a view of a lua.LTable.
type Table struct {
	Metatable lua.LValue
	Array     []lua.LValue
	Dict      map[lua.LValue]lua.LValue
	StrDict   map[string]lua.LValue
	Keys      []lua.LValue       // of both maps, in order of insertion, removed ones included
	K2I       map[lua.LValue]int // the indexes in Keys
}

// TableOf returns the view of t.
func TableOf(t *lua.LTable) *Table { return (*Table)(unsafe.Pointer(t)) }

// Registers is a view of a thread's stack of values. The slots from Top on may
// hold anything, and are lost when Array grows.
type Registers struct {
	Array   []lua.LValue
	Top     int
	GrowBy  int
	MaxSize int
}

// A Frame is a view of a running call. The bases index Registers.Array.
type Frame struct {
	Idx        int
	Fn         *lua.LFunction
	Parent     *Frame
	Pc         int // of the next instruction
	Base       int
	LocalBase  int
	ReturnBase int
	NArgs      int
	NRet       int
	TailCall   int // the number of frames that tail calls replaced
}

// A Handler executes one instruction of a thread's current frame. It returns 1
// once base has returned or the thread has yielded.
type Handler func(L *lua.LState, instruction uint32, base *Frame) int

//go:linkname jumpTable github.com/yuin/gopher-lua.jumpTable
var jumpTable [lua.OP_NOP + 1]Handler

// Handlers holds gopher-lua's handler for each operation.
var Handlers [64]Handler

var (
	registersField    = field[lua.LState]("reg", reflect.Pointer)
	stackField        = field[lua.LState]("stack", reflect.Interface)
	currentFrameField = field[lua.LState]("currentFrame", reflect.Pointer)
	mainLoopField     = field[lua.LState]("mainLoop", reflect.Func)
	wrappedField      = field[lua.LState]("wrapped", reflect.Bool)

	upvalueRegistersField = field[lua.Upvalue]("reg", reflect.Pointer)
	upvalueIndexField     = field[lua.Upvalue]("index", reflect.Int)
)

func init() {
	checkView[Table](reflect.TypeFor[lua.LTable]())
	checkView[Registers](registersField.Type.Elem())
	checkView[Frame](currentFrameField.Type.Elem())
	require(currentFrameField.Type.Elem().Size() == unsafe.Sizeof(Frame{}), "callFrame")
	require(upvalueRegistersField.Type == registersField.Type, "Upvalue")
	require(mainLoopField.Type.String() == "func(*lua.LState, *lua.callFrame)", "mainLoop")
	require(reflect.TypeOf(newStack((*lua.LState).RemoveCallerFrame)).Implements(stackField.Type), "callFrameStack")
	for op, handler := range jumpTable {
		require(handler != nil, "jumpTable")
		Handlers[op] = handler
	}
}

func require(ok bool, what string) {
	if !ok {
		panic(fmt.Sprintf("luaweave: this version of github.com/yuin/gopher-lua is not supported (its %s differs); use v1.1.2", what))
	}
}

func field[T any](name string, kind reflect.Kind) reflect.StructField {
	f, ok := reflect.TypeFor[T]().FieldByName(name)
	require(ok && f.Type.Kind() == kind, name)
	return f
}

// checkView checks that the fields of View are the first fields of actual.
func checkView[View any](actual reflect.Type) {
	view := reflect.TypeFor[View]()
	require(actual.NumField() >= view.NumField(), actual.Name())
	for i := range view.NumField() {
		v, a := view.Field(i), actual.Field(i)
		sameType := v.Type == a.Type || v.Type == reflect.PointerTo(view) && a.Type == reflect.PointerTo(actual)
		require(sameType && v.Offset == a.Offset && strings.EqualFold(v.Name, a.Name), actual.Name()+"."+a.Name)
	}
}

func at[T, Owner any](owner *Owner, f *reflect.StructField) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(owner), f.Offset))
}

// OpenUpvalue returns an upvalue that stands for a register. gopher-lua does not
// know of it, and so never closes it.
func (r *Registers) OpenUpvalue(register int) *lua.Upvalue {
	u := new(lua.Upvalue)
	*at[*Registers](u, &upvalueRegistersField), *at[int](u, &upvalueIndexField) = r, register
	return u
}

// RegistersOf returns the view of L's stack of values.
func RegistersOf(L *lua.LState) *Registers { return *at[*Registers](L, &registersField) }

// A Thread is a view of a lua.LState.
type Thread struct {
	Registers *Registers
	Frames    *Stack
	Current   **Frame // the innermost frame, or nil
}

// Adopt takes over a new thread, and gives it ctx. Each call that Go makes on it
// then runs loop, which must execute instructions until a Handler returns 1.
// Yielding hands over nothing but the values on the stack.
func Adopt(L *lua.LState, ctx context.Context, loop func(L *lua.LState, base *Frame)) Thread {
	t := Thread{
		Registers: RegistersOf(L),
		Current:   at[*Frame](L, &currentFrameField),
	}
	L.SetContext(ctx)
	*at[func(*lua.LState, *Frame)](L, &mainLoopField) = loop
	*at[bool](L, &wrappedField) = true

	stack := newStack((*lua.LState).RemoveCallerFrame)
	reflect.NewAt(stackField.Type, unsafe.Add(unsafe.Pointer(L), stackField.Offset)).Elem().Set(reflect.ValueOf(stack))
	t.Frames = &stack.Stack
	return t
}
