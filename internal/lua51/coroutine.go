package lua51

import lua "github.com/yuin/gopher-lua"

type status uint8

const (
	notCoroutine status = iota
	created
	suspended
	running
	normal // it has resumed another
	dead
)

var statusNames = [...]string{
	notCoroutine: "normal", created: "suspended", suspended: "suspended", running: "running", normal: "normal", dead: "dead",
}

// A coroutine is the state of a thread that Lua resumes. It needs no goroutine:
// yielding returns from the main loop and leaves the frames in place.
type coroutine struct {
	status  status
	resumer *thread
	nesting int // the VM's, at which the coroutine can yield
	wanted  int // the number of results that the pending yield must give
}

// SetAside makes the coroutine L, if it is one, pass for one that has resumed
// another, or undoes that.
func SetAside(L *lua.LState, aside bool) {
	switch c := &threadOf(L).coroutine; {
	case aside && c.status == running:
		c.status = normal
	case !aside && c.status == normal:
		c.status = running
	}
}

func (vm *VM) openCoroutine() {
	vm.open("coroutine", library{
		"create":  func(t *thread) int { return t.push(t.newCoroutine().L) },
		"resume":  coroutineResume,
		"running": coroutineRunning,
		"status":  func(t *thread) int { return t.pushString(statusNames[t.checkCoroutine().coroutine.status]) },
		"wrap":    coroutineWrap,
		"yield":   coroutineYield,
	})
}

func (t *thread) newCoroutine() *thread {
	fn, ok := t.arg(1).(*lua.LFunction)
	if !ok {
		t.argError(1, "Lua function expected")
	}
	co := t.vm.newThread()
	co.globals, co.coroutine.status = t.globals, created
	co.push(fn)
	return co
}

func (t *thread) checkCoroutine() *thread {
	L, ok := t.arg(1).(*lua.LState)
	if !ok {
		t.argError(1, "coroutine expected")
	}
	return threadOf(L)
}

func coroutineRunning(t *thread) int {
	if t.coroutine.status == notCoroutine {
		return t.push(lua.LNil)
	}
	return t.push(t.L)
}

func coroutineResume(t *thread) int {
	if failure := t.resumeArgument(); failure != nil {
		return t.push(lua.LFalse, failure.value)
	}
	return len(t.args())
}

// Resume is a Lua function like coroutine.resume, except that an error in the
// coroutine goes on unchanged, with the coroutine's frames.
func Resume(L *lua.LState) int {
	t := threadOf(L)
	if failure := t.resumeArgument(); failure != nil {
		panic(failure)
	}
	return len(t.args())
}

// resumeArgument resumes the first argument, and replaces it with true.
func (t *thread) resumeArgument() *failure {
	co := t.checkCoroutine()
	t.args()[0] = lua.LTrue
	return t.resume(co, 1)
}

func coroutineWrap(t *thread) int {
	co := t.newCoroutine()
	return t.push(t.vm.function(func(t *thread) int {
		if failure := t.resume(co, 0); failure != nil {
			if message, ok := toString(failure.value); ok {
				failure.value = t.join(t.where(1), message)
			}
			panic(failure)
		}
		return len(t.args())
	}))
}

// resume runs co. It passes the arguments after the first skip, and replaces
// them with what co yields or returns.
func (t *thread) resume(co *thread, skip int) *failure {
	c := &co.coroutine
	if c.status != created && c.status != suspended {
		return &failure{value: lua.LString("cannot resume " + statusNames[c.status] + " coroutine")}
	}
	own := t.coroutine.status
	if own == running {
		t.coroutine.status = normal
	}
	failure := co.advance(t, skip)
	t.coroutine.status, c.resumer, co.L.Parent = own, nil, nil
	if failure != nil {
		c.status = dead
		co.closeUpvalues(0)
		failure.frames = co.trace(failure.frames)
		if t.vm.interrupted() {
			panic(failure)
		}
	}
	return failure
}

// advance is the part of resume that runs on the coroutine t.
func (t *thread) advance(resumer *thread, skip int) (caught *failure) {
	defer func(nesting int) {
		if recovered := recover(); recovered != nil {
			caught, t.vm.nesting = failureOf(recovered), nesting
		}
	}(t.vm.nesting)
	c, args := &t.coroutine, resumer.args()[skip:]
	starting := c.status == created
	c.status, c.resumer, c.nesting = running, resumer, t.vm.nesting+1
	if starting || c.wanted == lua.MultRet {
		t.push(args...)
	} else {
		for n := range c.wanted {
			t.L.Push(resumer.arg(skip + n + 1))
		}
	}
	resumer.setTop(resumer.Registers.Top - len(args))

	switch {
	case starting:
		t.invoke(len(args), lua.MultRet)
	case t.frame() != nil: // there is none after a tail call of yield by the body
		t.run(t.L, nil)
	}
	if c.status == running {
		c.status = dead
		resumer.push(t.Registers.Array[:t.Registers.Top]...)
		t.setTop(0)
	}
	return nil
}

func coroutineYield(t *thread) int {
	c := &t.coroutine
	if c.status != running || c.nesting != t.vm.nesting {
		t.faultf("attempt to yield across metamethod/C-call boundary")
	}
	c.resumer.push(t.args()...)
	t.setTop(t.frame().LocalBase)
	c.status, c.wanted = suspended, t.frame().NRet
	t.L.Parent = c.resumer.L // without one, gopher-lua refuses to yield in a tail call
	return -1
}
