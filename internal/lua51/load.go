package lua51

import (
	"errors"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

// The room that Lua has for a chunk's name in its errors.
const (
	runTimeWidth = 60
	syntaxWidth  = 80
)

// displayName returns what Lua calls a chunk that was loaded under name: the name
// itself after "=" or "@", and otherwise the start of the source.
func displayName(name string, width int) string {
	if text, ok := strings.CutPrefix(name, "="); ok {
		return text[:min(len(text), width-1)]
	}
	if path, ok := strings.CutPrefix(name, "@"); ok {
		if room := width - 8; len(path) > room {
			return "..." + path[len(path)-room:]
		}
		return path
	}
	end := min(len(name), width-17)
	if i := strings.IndexAny(name[:end], "\r\n"); i >= 0 {
		end = i
	}
	if end < len(name) {
		return `[string "` + name[:end] + `..."]`
	}
	return `[string "` + name + `"]`
}

// fileName is displayName for errors, which keep the whole of a path.
func fileName(name string, width int) string {
	const maxPath = 4096
	if strings.HasPrefix(name, "@") {
		width = maxPath
	}
	return displayName(name, width)
}

// load compiles text as a function of the thread's globals.
func (t *Thread) load(text, name string) (Value, error) {
	const tokenSize = 120 // about what a token or an instruction takes while compiling
	if strings.HasPrefix(text, "\x1b") {
		return value.Nil, &SyntaxError{Name: fileName(name, syntaxWidth), Line: 1, Message: "attempt to load a binary chunk"}
	}
	t.hold(len(text))
	source := &codegen.Source{File: fileName(name, runTimeWidth), Origin: name}
	source.Family.Counted = true
	chunk, err := compile(text, source, func() {
		t.hold(tokenSize)
		if t.vm.budget--; t.vm.budget < 0 {
			t.vm.budget = tickInterval
			t.vm.look()
		}
	})
	if e, ok := errors.AsType[*SyntaxError](err); ok {
		e.Name = fileName(name, syntaxWidth)
		return value.Nil, e
	}
	return t.vm.Load(chunk, t.currentGlobals()), nil
}

// pushLoaded returns as load does.
func (t *Thread) pushLoaded(fn Value, err error) int {
	if err != nil {
		return t.push(value.Nil, t.newString(err.Error()))
	}
	return t.Return(fn)
}

func baseLoadString(t *Thread) int {
	source := t.checkString(1)
	return t.pushLoaded(t.load(source, t.optString(2, source)))
}

func baseLoad(t *Thread) int {
	name := t.optString(2, "=(load)")
	reader, depth, top := t.checkFunction(1), t.depth, t.top
	var source []byte
	for {
		var result Value
		t.vm.step()
		if failure := t.try(func() { result = t.call(reader) }); failure != nil {
			t.vm.checkStopped()
			t.unwind(depth, top)
			return t.push(value.Nil, failure.value)
		}
		piece, ok := toString(result)
		if !ok && !result.IsNil() {
			return t.push(value.Nil, t.join(t.where(1), "reader function must return a string"))
		}
		if piece == "" {
			return t.pushLoaded(t.load(t.stringOf(source).Text(), name))
		}
		source = t.grow(source, piece)
	}
}

// checkFunctionOrLevel returns the function that the first argument is, or that
// runs at that level. It is nil for the Go code that made the call.
func (t *Thread) checkFunctionOrLevel(optional bool) Value {
	if fn := t.Arg(1); fn.IsFunction() {
		return fn
	}
	level := 1
	if !optional || !t.lacks(1) {
		level = t.checkInt(1)
	}
	if level < 0 {
		t.argError(1, "level must be non-negative")
	}
	depth, exists := t.level(level)
	if !exists {
		if _, isNext := t.level(level - 1); isNext && t.status == notCoroutine {
			return value.Nil
		}
		t.argError(1, "invalid level")
	}
	if depth == lost {
		t.errorf("no function environment for tail call at level %d", level)
	}
	return t.function(&t.frames[depth])
}

// environment returns what getfenv does for a function.
func (t *Thread) environment(fn Value) *Table {
	if c := scriptOf(fn); c != nil {
		return c.env
	}
	return t.currentGlobals()
}

func baseGetfenv(t *Thread) int { return t.Return(t.environment(t.checkFunctionOrLevel(true)).Value()) }

func baseSetfenv(t *Thread) int {
	env, fn := t.CheckTable(2), t.checkFunctionOrLevel(false)
	if level, ok := t.toNumber(t.Arg(1)); ok && level == 0 {
		t.globals = env
		return 0
	}
	caller := &t.frames[t.depth-1]
	if scriptOf(fn) == nil && (caller.pc == nil || t.function(caller) != fn) { // hidden Lua may change its own
		t.errorf("'setfenv' cannot change environment of given object")
	}
	t.vm.setEnvironment(value.Unwrap[closure](fn), env)
	return t.Return(fn)
}
