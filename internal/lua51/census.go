package lua51

import (
	"unsafe"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// A count is the outcome of a census.
type count struct {
	alive       int64
	throughRefs int64 // the bytes that only Go's references lead to
	doomed      int64 // the bytes that only wait for finalizers
	cleared     int   // entries of weak tables
	weak        bool  // whether there are any weak tables
}

// census finds all that is alive. It clears weak tables, and queues finalizers.
func (vm *VM) census() (n count) {
	vm.memory.epoch++
	c := &value.Census{Epoch: vm.memory.epoch, Kinds: kinds{}, Bytes: int64(unsafe.Sizeof(*vm))}
	vm.addRoots(c)
	c.Drain()
	own := c.Bytes
	vm.refs.addTo(c)
	c.Drain()
	n.throughRefs = c.Bytes - own
	if len(vm.proxies.alive) > 0 {
		n.cleared = c.ClearWeak(false)
		before := c.Bytes
		vm.doom(c)
		c.Drain()
		n.doomed = c.Bytes - before
	}
	n.cleared += c.ClearWeak(true)
	if vm.modules != nil {
		vm.modules.forgetTwins(c)
	}
	n.alive, n.weak = c.Bytes, c.HasWeakTables()
	return n
}

func (vm *VM) addRoots(c *value.Census) {
	for _, t := range append([]*Table{vm.builtins, vm.Objects, vm.Hooks}, vm.typeMeta[:]...) {
		c.Add(t.OrNil())
	}
	vm.calls.addTo(c)
	for _, s := range vm.suspended {
		s.addTo(c)
	}
	if vm.mainHook != nil {
		c.Add(vm.mainHook.function)
	}
	if vm.io != nil {
		c.AddAll([]Value{vm.io.metatable.Value(), vm.io.input, vm.io.output})
	}
	c.AddAll(vm.proxies.doomed)
}

func (calls *calls) addTo(c *value.Census) {
	c.Add(calls.world.Value())
	for e := calls.open; e != nil; e = e.outer {
		c.Add(e.Value())
		c.Add(e.world.OrNil())
	}
}

// kinds tells a census about the values that this package defines.
type kinds struct{}

// epochOf returns where v is marked, or nil for a builtin that every VM has.
func epochOf(v Value) *uint32 {
	switch {
	case v.Is(value.Closure):
		return &value.Unwrap[closure](v).epoch
	case v.Is(value.Thread):
		return &value.Unwrap[Thread](v).epoch
	}
	if b := value.Unwrap[builtinFunction](v); b.size > 0 {
		return &b.epoch
	}
	return nil
}

func (kinds) Marked(c *value.Census, v Value) bool {
	epoch := epochOf(v)
	return epoch == nil || *epoch == c.Epoch
}

func (kinds) Mark(c *value.Census, v Value) bool {
	epoch := epochOf(v)
	if epoch == nil || *epoch == c.Epoch {
		return false
	}
	*epoch = c.Epoch
	return true
}

func (kinds) Scan(c *value.Census, v Value) {
	switch {
	case v.Is(value.Closure):
		value.Unwrap[closure](v).scan(c)
	case v.Is(value.Thread):
		value.Unwrap[Thread](v).scan(c)
	case v.Is(value.Builtin):
		b := value.Unwrap[builtinFunction](v)
		c.Bytes += int64(b.size)
		c.Add(b.held)
	default:
		switch held := value.Unwrap[lua.LUserData](v).Value.(type) {
		case *worldState:
			c.Add(held.registry.OrNil())
		case *file:
			c.Bytes += fileSize
		case lua.LValue:
			c.Add(value.Of(held))
		}
	}
}

func (fn *closure) scan(c *value.Census) {
	c.Bytes += int64(closureSize + len(fn.upvalues)*pointerSize)
	if fn.Twin != nil {
		c.Bytes += twinSize
	}
	c.AddFamily(&fn.proto.Family)
	c.Add(fn.env.Value())
	for _, u := range fn.upvalues {
		if u.epoch != c.Epoch {
			u.epoch = c.Epoch
			c.Bytes += int64(upvalueSize)
			c.Add(u.own) // the value, or the thread whose stack has it
		}
	}
}

// scan adds the values that t can still use, and clears the rest of its stack.
func (t *Thread) scan(c *value.Census) {
	c.Bytes += int64(threadSize + cap(t.upvalues)*pointerSize)
	if cap(t.frames) > len(t.firstFrames) {
		c.Bytes += int64(cap(t.frames) * frameSize)
	}
	if cap(t.stack) > len(t.firstStack) {
		c.Bytes += int64(cap(t.stack) * value.Size)
	}
	c.Add(t.globals.OrNil())
	if t.resumed != nil {
		c.Add(t.resumed.Value())
	}
	if t.hook != nil {
		c.Add(t.hook.function)
	}
	end := t.top
	if f := t.frame(); f.pc != nil && (t.hooking || f.pc.Op != codegen.SetList) {
		end = t.extent()
	}
	clear(t.stack[end:])
	for depth, next := t.depth, end; depth > 0; depth-- {
		f := &t.frames[depth]
		if f.pc == nil {
			c.Bytes += int64(f.extra) * int64(value.Size)
		} else if live := int(f.base) + int(f.pc.Live); live < next && !t.hooking && f.pc.Op != codegen.SetList {
			clear(t.stack[live:next])
		}
		next = int(f.slot)
	}
	c.AddAll(t.stack[:end])
}
