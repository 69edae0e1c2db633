package lua51

import (
	"slices"
	"unsafe"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

// A closure is a Lua function.
type closure struct {
	value.Twinned
	proto    *codegen.Proto
	env      *Table
	upvalues []*upvalue
	epoch    uint32
}

// An upvalue is a local variable that closures share. While the variable is in
// scope it is open, and points to a register of the thread that own holds.
type upvalue struct {
	p        *Value
	own      Value
	register int32
	epoch    uint32
}

const (
	closureSize = int(unsafe.Sizeof(closure{}))
	upvalueSize = int(unsafe.Sizeof(upvalue{}))
	pointerSize = int(unsafe.Sizeof(uintptr(0)))
)

func (c *closure) value() Value { return value.Wrap(value.Closure, c) }

type withUpvalues[Array any] struct {
	closure
	array Array
}

// allocateClosure returns a closure with n upvalues, in one block if they are few.
func allocateClosure(n int) *closure {
	switch {
	case n <= 1:
		c := new(withUpvalues[[1]*upvalue])
		c.upvalues = c.array[:n]
		return &c.closure
	case n <= 3:
		c := new(withUpvalues[[3]*upvalue])
		c.upvalues = c.array[:n]
		return &c.closure
	case n <= 7:
		c := new(withUpvalues[[7]*upvalue])
		c.upvalues = c.array[:n]
		return &c.closure
	}
	return &closure{upvalues: make([]*upvalue, n)}
}

// newClosure makes one of the functions inside the running one.
func (t *Thread) newClosure(index int32) Value {
	f := t.frame()
	outer := t.closure(f)
	proto := outer.proto.Protos[index]
	t.vm.heap.Reserve(closureSize + len(proto.Upvalues)*pointerSize)
	c := allocateClosure(len(proto.Upvalues))
	c.proto, c.env = proto, outer.env
	for i := range proto.Upvalues {
		if from := &proto.Upvalues[i]; from.IsLocal {
			c.upvalues[i] = t.upvalue(f.base + int32(from.Index))
		} else {
			c.upvalues[i] = outer.upvalues[from.Index]
		}
	}
	return c.value()
}

// upvalue returns the upvalue of a register of the running function.
func (t *Thread) upvalue(register int32) *upvalue {
	i := len(t.upvalues)
	for i > 0 && t.upvalues[i-1].register >= register {
		i--
	}
	if i < len(t.upvalues) && t.upvalues[i].register == register {
		return t.upvalues[i]
	}
	t.vm.heap.Credit -= int64(upvalueSize)
	u := &upvalue{p: &t.stack[register], own: t.Value(), register: register}
	if i == len(t.upvalues) {
		t.upvalues = append(t.upvalues, u)
	} else {
		t.upvalues = slices.Insert(t.upvalues, i, u)
	}
	return u
}

// closeUpvalues ends the scope of the registers from first on.
func (t *Thread) closeUpvalues(first int) {
	for last := len(t.upvalues) - 1; last >= 0 && int(t.upvalues[last].register) >= first; last-- {
		u := t.upvalues[last]
		u.own, u.p = *u.p, &u.own
		t.upvalues[last], t.upvalues = nil, t.upvalues[:last]
	}
}

// setEnvironment is setfenv for a Lua function.
func (vm *VM) setEnvironment(c *closure, env *Table) {
	if c.Twin != nil {
		value.Share(&vm.heap, env.Value())
		c.Twin.Env = env.Unshared()
	}
	c.env = env
}
