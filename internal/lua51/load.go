package lua51

import (
	"errors"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

// How much of a chunk's source Lua quotes in its errors.
const (
	runTimeExcerpt = 43
	syntaxExcerpt  = 63
)

// displayName returns what error messages call a chunk that was loaded under
// name: the name itself after "=" or "@", and otherwise the start of the source.
func displayName(name string, excerpt int) string {
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		return name[1:]
	}
	end := min(len(name), excerpt)
	if i := strings.IndexAny(name[:end], "\r\n"); i >= 0 {
		end = i
	}
	if end < len(name) {
		return `[string "` + name[:end] + `..."]`
	}
	return `[string "` + name + `"]`
}

// load compiles source as a function of the thread's globals.
func (t *thread) load(source, name string) (*lua.LFunction, error) {
	if strings.HasPrefix(source, "\x1b") {
		return nil, &SyntaxError{Name: displayName(name, syntaxExcerpt), Line: 1, Message: "attempt to load a binary chunk"}
	}
	chunk, err := compile(source, displayName(name, runTimeExcerpt), t.vm.poll)
	if e, ok := errors.AsType[*SyntaxError](err); ok {
		e.Name = displayName(name, syntaxExcerpt)
		return nil, e
	}
	fn := t.vm.Load(chunk)
	fn.Env = t.currentGlobals()
	return fn, nil
}

// pushLoaded returns as load does.
func (t *thread) pushLoaded(fn *lua.LFunction, err error) int {
	if err != nil {
		return t.push(lua.LNil, lua.LString(err.Error()))
	}
	return t.push(fn)
}

func baseLoadString(t *thread) int {
	source := t.checkString(1)
	return t.pushLoaded(t.load(source, t.optString(2, source)))
}

func baseLoad(t *thread) int {
	name := t.optString(2, "=(load)")
	reader := t.checkFunction(1)
	var source []byte
	for {
		t.push(reader)
		entry := t.checkpoint(0)
		if failure := t.try(0, 1); failure != nil {
			t.vm.poll()
			t.unwind(entry)
			return t.push(lua.LNil, failure.value)
		}
		result := t.L.Get(-1)
		t.L.Pop(1)
		piece, ok := toString(result)
		if !ok && !table.IsNil(result) {
			return t.push(lua.LNil, lua.LString(t.where(1)+"reader function must return a string"))
		}
		if piece == "" {
			return t.pushLoaded(t.load(string(source), name))
		}
		source = t.grow(source, piece)
	}
}

// checkFunctionOrLevel returns the function that the first argument is, or that
// runs at that level.
func (t *thread) checkFunctionOrLevel(optional bool) *lua.LFunction {
	if fn, ok := t.arg(1).(*lua.LFunction); ok {
		return fn
	}
	level := 1
	if !optional || !t.lacks(1) {
		level = t.checkInt(1)
	}
	if level < 0 {
		t.argError(1, "level must be non-negative")
	}
	f, exists := t.level(level)
	if !exists {
		t.argError(1, "invalid level")
	}
	if f == nil {
		t.errorf("no function environment for tail call at level %d", level)
	}
	return f.Fn
}

func baseGetfenv(t *thread) int {
	if fn := t.checkFunctionOrLevel(true); t.vm.isScript(fn) {
		return t.push(fn.Env)
	}
	return t.push(t.currentGlobals())
}

func baseSetfenv(t *thread) int {
	env, fn := t.checkTable(2), t.checkFunctionOrLevel(false)
	if level, ok := toNumber(t.arg(1)); ok && level == 0 {
		t.globals = env
		return 0
	}
	if caller, _ := t.level(1); !t.vm.isScript(fn) && !(isLua(caller) && caller.Fn == fn) {
		t.errorf("'setfenv' cannot change environment of given object")
	}
	fn.Env = env
	return t.push(fn)
}
