package lua51

import (
	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// call calls fn, unprotected, and returns its first result.
func (t *thread) call(fn lua.LValue, args ...lua.LValue) lua.LValue {
	t.push(fn)
	return t.callPushed(t.push(args...))
}

// callPushed is call for a function and arguments that are on the stack.
func (t *thread) callPushed(nargs int) lua.LValue {
	t.invoke(nargs, 1)
	r := t.Registers
	result := r.Array[r.Top-1]
	t.setTop(r.Top - 1)
	return result
}

// invoke replaces a function and its arguments with its results, unprotected.
func (t *thread) invoke(nargs, nresults int) {
	base := t.Registers.Top - nargs - 1
	if f := t.enter(base, nargs, nresults); f != nil {
		t.run(t.L, f)
		return
	}
	t.checkCallable(t.Registers.Array[base], noRegister)
	t.L.Call(nargs, nresults)
}

// run is the thread's main loop, which gopher-lua enters for each call from Go.
func (t *thread) run(_ *lua.LState, base *private.Frame) {
	vm := t.vm
	if vm.nesting++; vm.nesting > maxNesting {
		t.faultf("stack overflow (more than %d nested calls through Go)", maxNesting)
	}
	vm.poll()
	if f := t.frame(); f.Fn.IsG {
		t.callGo(f)
	} else {
		t.execute(base)
	}
	vm.nesting--
}

// enter makes the frame for a call of the register base, if it is a plain one.
// It returns nil to leave the call to gopher-lua: one that needs __call,
// variable arguments, or a larger stack.
func (t *thread) enter(base, nargs, nresults int) *private.Frame {
	r := t.Registers
	r.GrowBy = len(r.Array) // a fixed step would make deep recursion quadratic
	fn, ok := r.Array[base].(*lua.LFunction)
	if !ok {
		return nil
	}
	top, params := base+1+nargs, 0
	if !fn.IsG {
		p := fn.Proto
		top, params = base+1+int(p.NumUsedRegisters), int(p.NumParameters)
		if p.IsVarArg != 0 || top > len(r.Array) {
			return nil
		}
	}
	f := t.Frames.Add()
	if f == nil {
		return nil
	}
	for i := nargs; i < params; i++ {
		r.Array[base+1+i] = lua.LNil
	}
	r.Top = top
	f.Fn, f.Parent, f.Pc, f.TailCall = fn, t.frame(), 0, 0
	f.Base, f.LocalBase, f.ReturnBase, f.NArgs, f.NRet = base, base+1, base, nargs, nresults
	*t.Current = f
	return f
}

// callGo runs the Go function of the current frame, and reports whether it
// returned rather than yielded.
func (t *thread) callGo(f *private.Frame) bool {
	n := f.Fn.GFunction(t.L)
	if n < 0 {
		f.NRet = 0 // the results come with the next resume
	}
	t.leave(f, t.Registers.Top-n, n)
	return n >= 0
}

// leave ends the current frame, whose n results begin at the register first.
func (t *thread) leave(f *private.Frame, first, n int) {
	r, wanted := t.Registers, f.NRet
	if wanted == lua.MultRet {
		wanted = n
	}
	for f.ReturnBase+wanted > len(r.Array) { // only Go can want more than its frame holds
		t.push(lua.LNil)
	}
	for i := range wanted {
		if i < n {
			r.Array[f.ReturnBase+i] = r.Array[first+i]
		} else {
			r.Array[f.ReturnBase+i] = lua.LNil
		}
	}
	t.setTop(f.ReturnBase + wanted)
	t.Frames.Depth--
	*t.Current = f.Parent
}
