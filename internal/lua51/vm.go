// Package lua51 runs Lua 5.1 on gopher-lua, and corrects the answers that
// gopher-lua gets wrong.
package lua51

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

type Config struct {
	Stdout  io.Writer
	Trusted bool
}

type VM struct {
	root  *lua.LState
	ctx   context.Context
	array *lua.LTable
	idle  []*lua.LState
}

type Chunk struct{ proto *lua.FunctionProto }

type SyntaxError struct {
	Name         string
	Line, Column int
	Message      string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s:%d: %s", e.Name, e.Line, e.Message) }

type Error struct {
	Value       lua.LValue
	Frames      []Frame
	Interrupted bool
}

type Frame struct {
	File     string
	Line     int
	Function string
}

func New(c Config) *VM {
	L := lua.NewState()
	for _, name := range strings.Fields("dofile loadfile newproxy module require _printregs channel io package") {
		if !c.Trusted {
			L.SetGlobal(name, lua.LNil)
		}
	}
	return &VM{root: L, array: L.NewTable()}
}

func (vm *VM) Close() { vm.root.Close() }

func Parse(source []byte, name string) ([]ast.Stmt, error) {
	block, err := parse.Parse(bytes.NewReader(source), name)
	if e, ok := errors.AsType[*parse.Error](err); ok {
		return nil, &SyntaxError{name, max(e.Pos.Line, 1), e.Pos.Column, e.Message}
	}
	return block, err
}

func Compile(source []byte, name string) (*Chunk, error) {
	block, err := Parse(source, name)
	if err != nil {
		return nil, err
	}
	proto, err := lua.Compile(block, name)
	return &Chunk{proto}, err
}

func (vm *VM) Load(c *Chunk) *lua.LFunction { return vm.root.NewFunctionFromProto(c.proto) }
func (vm *VM) Globals() *lua.LTable         { return vm.root.Env }
func (vm *VM) StringMetatable() *lua.LTable {
	return vm.root.GetMetatable(lua.LString("")).(*lua.LTable)
}
func (vm *VM) SetWorld(globals, stringMetatable *lua.LTable) {
	vm.root.Env, vm.root.G.Global = globals, globals
	vm.root.SetMetatable(lua.LString(""), stringMetatable)
}

type foreign struct{}

func (foreign) String() string       { return "userdata" }
func (foreign) Type() lua.LValueType { return lua.LTUserData }

func (vm *VM) SetForeignMetatable(mt *lua.LTable) { vm.root.SetMetatable(foreign{}, mt) }

func (vm *VM) Thread() *lua.LState {
	if n := len(vm.idle); n > 0 {
		L := vm.idle[n-1]
		vm.idle = vm.idle[:n-1]
		return L
	}
	L, _ := vm.root.NewThread()
	return L
}

func (vm *VM) Call(L *lua.LState, nargs int) *Error {
	L.RemoveContext()
	if vm.ctx != nil {
		L.SetContext(vm.ctx)
	}
	if e, ok := errors.AsType[*lua.ApiError](L.PCall(nargs, lua.MultRet, nil)); ok {
		return &Error{Value: e.Object, Interrupted: vm.ctx != nil && vm.ctx.Err() != nil}
	}
	return nil
}

func (vm *VM) Release(L *lua.LState)          { L.SetTop(0); vm.idle = append(vm.idle, L) }
func (vm *VM) SetContext(ctx context.Context) { vm.ctx = ctx }
func (vm *VM) Number(f float64) lua.LValue    { return lua.LNumber(f) }

func (vm *VM) RawGet(t *lua.LTable, k lua.LValue) lua.LValue             { return t.RawGet(k) }
func (vm *VM) RawSet(t *lua.LTable, k, v lua.LValue)                     { t.RawSet(k, v) }
func (vm *VM) Next(t *lua.LTable, k lua.LValue) (lua.LValue, lua.LValue) { return t.Next(k) }
func (vm *VM) Metatable(t *lua.LTable) *lua.LTable {
	if mt, ok := t.Metatable.(*lua.LTable); ok && mt != vm.array {
		return mt
	}
	return nil
}
func (vm *VM) MarkArray(t *lua.LTable)    { t.Metatable = vm.array }
func (vm *VM) IsArray(t *lua.LTable) bool { return t.Metatable == vm.array }

func FormatNumber(f float64) string { return strconv.FormatFloat(f, 'g', 14, 64) }
