package lua51

import (
	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

// A coroutine needs no goroutine: yielding returns from execute, and leaves the
// frames in place.

type status uint8

const (
	notCoroutine status = iota
	created
	suspended
	running // or it has resumed another, or called Go
	dead
)

var coroutineLibrary = library{
	"create":  func(t *Thread) int { return t.Return(t.newCoroutine().Value()) },
	"resume":  coroutineResume,
	"running": coroutineRunning,
	"status":  func(t *Thread) int { return t.Return(value.String(t.statusOf(t.CheckThread(1)))) },
	"wrap":    coroutineWrap,
	"yield":   (*Thread).yield,
}

func (t *Thread) statusOf(co *Thread) string {
	switch {
	case co == t:
		return "running"
	case co.status == dead:
		return "dead"
	case co.status == created || co.status == suspended:
		return "suspended"
	}
	return "normal"
}

func (t *Thread) newCoroutine() *Thread {
	if !t.Arg(1).IsFunction() {
		t.argError(1, "Lua function expected")
	}
	t.vm.heap.Reserve(0)
	co := &Thread{globals: t.globals, status: created}
	co.init(t.vm)
	co.stack = co.stack[:cap(co.stack)]
	co.Push(t.Arg(1))
	return co
}

// CheckThread returns argument n, which must be a thread.
func (t *Thread) CheckThread(n int) *Thread {
	if !t.Arg(n).Is(value.Thread) {
		t.argError(n, "coroutine expected")
	}
	return value.Unwrap[Thread](t.Arg(n))
}

func coroutineRunning(t *Thread) int {
	if t.status == notCoroutine {
		return t.Return(value.Nil)
	}
	return t.Return(t.Value())
}

func coroutineResume(t *Thread) int {
	if failure := t.resumeArgument(); failure != nil {
		return t.push(value.False, failure.value)
	}
	return len(t.args())
}

// Resume is a builtin like coroutine.resume that has three results. An error in
// the coroutine goes on unchanged, with the coroutine's frames.
func Resume(t *Thread) int {
	if failure := t.resumeArgument(); failure != nil {
		panic(failure)
	}
	return t.push(t.Arg(1), t.Arg(2), t.Arg(3))
}

// resumeArgument resumes the first argument, and replaces it with true.
func (t *Thread) resumeArgument() *failure {
	co := t.CheckThread(1)
	t.args()[0] = value.True
	return t.resume(co, 1)
}

func coroutineWrap(t *Thread) int {
	return t.Return(t.NewBuiltin(resumeWrapped, t.newCoroutine().Value(), 0))
}

func resumeWrapped(t *Thread) int {
	if failure := t.resume(value.Unwrap[Thread](t.held()), 0); failure != nil {
		if message, ok := toString(failure.value); ok && failure.value != notEnoughMemory {
			failure.value = t.join(t.where(1), message)
		}
		panic(failure)
	}
	return len(t.args())
}

// resume runs co. It passes the arguments after the first skip, and replaces
// them with what co yields or returns.
func (t *Thread) resume(co *Thread, skip int) *failure {
	if co.status != created && co.status != suspended {
		return &failure{value: t.join("cannot resume "+t.statusOf(co), " coroutine")}
	}
	args := t.args()[skip:]
	t.vm.work(len(args) * value.Size)
	failure := co.advance(t, args)
	t.top -= len(args)
	switch {
	case failure != nil:
		co.closeUpvalues(0)
		failure.frames = co.trace(failure.frames, 0)
		if t.vm.bound.stopped() {
			panic(failure)
		}
	case co.status == suspended:
		t.push(co.args()...)
		co.top = int(co.frame().base)
	default:
		t.push(co.stack[:co.top]...)
		co.stack, co.frames, co.top = co.firstStack[:], co.firstFrames[:], 0
		clear(co.stack)
	}
	return failure
}

// advance is the part of resume that runs on the coroutine t.
func (t *Thread) advance(resumer *Thread, args []Value) (failure *failure) {
	starting, hasYielded := t.status == created, false
	t.status, t.resumer, resumer.resumed = running, resumer, t
	defer func() { // even for runtime.Goexit
		if t.status, t.resumer, resumer.resumed = dead, nil, nil; hasYielded {
			t.status = suspended
		}
	}()
	if t.vm.alert.Load() != 0 {
		t.attend()
	}
	failure = t.try(func() {
		if t.push(args...); starting {
			hasYielded = t.invokeYielding(0, codegen.All)
		} else {
			hasYielded = t.proceed(len(args))
		}
	})
	for failure != nil && !t.vm.bound.stopped() {
		depth, caught := t.depth, failure
		for depth > 0 && t.frames[depth].kind < pcallFrame {
			depth--
		}
		if depth == 0 {
			break
		}
		failure = t.try(func() { hasYielded = t.proceed(t.protectedFailure(depth, caught)) })
	}
	if failure != nil {
		t.report(failure)
	}
	return failure
}

// proceed returns n values from the Go function that is the innermost frame, and
// runs on. It stands in for the protected calls that a yield has returned through.
// It reports whether the thread has yielded again.
func (t *Thread) proceed(n int) (hasYielded bool) {
	t.nest()
	for {
		t.leave(t.top-n, n)
		if hasYielded = t.frame().pc != nil && t.run() == yielded; hasYielded || t.depth == 0 {
			t.vm.nesting--
			return hasYielded
		}
		n = t.protectedResults()
	}
}

// yield yields the values of the running Go function.
func (t *Thread) yield() int {
	if t.status != running || t.blocked > 0 {
		t.faultf("attempt to yield across metamethod/C-call boundary")
	}
	return yielding
}
