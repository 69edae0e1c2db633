package lua51

import (
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/pattern"
	lua "github.com/yuin/gopher-lua"
)

// The bounds of a VM's cache of compiled patterns.
const (
	maxCachedPatterns      = 256
	maxCachedPatternLength = 256
)

type patternKey struct {
	source    string
	mayAnchor bool
}

func (vm *VM) pattern(source string, mayAnchor bool) *pattern.Pattern {
	p, ok := vm.patterns[patternKey{source, mayAnchor}]
	if ok {
		return p
	}
	if len(source) > maxCachedPatternLength {
		return pattern.Compile(source, mayAnchor)
	}
	if len(vm.patterns) == maxCachedPatterns {
		clear(vm.patterns)
	}
	p = pattern.Compile(source, mayAnchor)
	vm.patterns[patternKey{source, mayAnchor}] = p
	return p
}

// find leaves its match in the VM's matcher, until any other Lua code runs.
func (t *thread) find(p *pattern.Pattern, s string, from int) bool {
	found, err := t.vm.matcher.Find(p, s, from)
	if err != nil {
		t.errorf("%v", err)
	}
	return found
}

func (t *thread) captureBounds(n int) (start, end int) {
	start, end, err := t.vm.matcher.Capture(n)
	if err != nil {
		t.errorf("%v", err)
	}
	return start, end
}

func (t *thread) capture(s string, n int) lua.LValue {
	start, end := t.captureBounds(n)
	if end < 0 {
		return t.integer(start + 1)
	}
	return substring(s, start, end)
}

func (t *thread) pushCaptures(s string, count int) int {
	for n := range count {
		t.L.Push(t.capture(s, n))
	}
	return count
}

// searchArgs returns the arguments that find and match share.
func (t *thread) searchArgs() (s, source string, from int) {
	s, source = t.checkString(1), t.checkString(2)
	from, _ = bounds(s, position(s, t.optInt(3, 1)), len(s))
	return s, source, from
}

func stringFind(t *thread) int {
	s, source, from := t.searchArgs()
	if lua.LVAsBool(t.arg(4)) || pattern.IsPlain(source) {
		if i := strings.Index(s[from:], source); i >= 0 {
			return t.push(t.integer(from+i+1), t.integer(from+i+len(source)))
		}
	} else if p := t.vm.pattern(source, true); t.find(p, s, from) {
		return t.push(t.integer(t.vm.matcher.Start+1), t.integer(t.vm.matcher.End)) + t.pushCaptures(s, p.Captures())
	}
	return t.push(lua.LNil)
}

func stringMatch(t *thread) int {
	s, source, from := t.searchArgs()
	if p := t.vm.pattern(source, true); t.find(p, s, from) {
		return t.pushCaptures(s, max(p.Captures(), 1))
	}
	return t.push(lua.LNil)
}

// afterMatch returns where the search goes on: past an empty match, one further.
func (vm *VM) afterMatch() int { return max(vm.matcher.End, vm.matcher.Start+1) }

func stringGmatch(t *thread) int {
	s, p, from := t.checkString(1), t.vm.pattern(t.checkString(2), false), 0
	return t.push(t.vm.function(func(t *thread) int {
		if !t.find(p, s, from) {
			return 0
		}
		from = t.vm.afterMatch()
		return t.pushCaptures(s, max(p.Captures(), 1))
	}))
}

func stringGsub(t *thread) int {
	s, p := t.checkString(1), t.vm.pattern(t.checkString(2), true)
	limit, replacement := t.optInt(4, len(s)+1), t.arg(3)
	template, isTemplate := toString(replacement)
	if !isTemplate && replacement.Type() != lua.LTFunction && replacement.Type() != lua.LTTable {
		t.argError(3, "string/function/table expected")
	}
	if p.Anchored() {
		limit = min(limit, 1)
	}
	var small [128]byte
	built := small[:0]
	count, copied := 0, 0
	for from := 0; count < limit && t.find(p, s, from); count++ {
		t.vm.poll()
		built = t.grow(built, s[copied:t.vm.matcher.Start])
		copied, from = t.vm.matcher.End, t.vm.afterMatch()
		if isTemplate {
			built = t.expand(built, template, s)
		} else {
			built = t.grow(built, t.lookUpReplacement(replacement, p, s))
		}
	}
	if count == 0 {
		return t.push(lua.LString(s), t.integer(0))
	}
	return t.push(lua.LString(t.grow(built, s[copied:])), t.integer(count))
}

// expand appends a replacement string, with the last match's captures in it.
func (t *thread) expand(built []byte, template, s string) []byte {
	for {
		text, rest, found := strings.Cut(template, "%")
		if built = t.grow(built, text); !found {
			return built
		}
		if rest == "" {
			return append(built, 0) // Lua 5.1 reads the string's terminator
		}
		switch c := rest[0]; {
		case c == '0':
			text = s[t.vm.matcher.Start:t.vm.matcher.End]
		case c < '0' || c > '9':
			text = rest[:1]
		default:
			if start, end := t.captureBounds(int(c - '1')); end >= 0 {
				text = s[start:end]
			} else {
				text = strconv.Itoa(start + 1)
			}
		}
		built, template = t.grow(built, text), rest[1:]
	}
}

// lookUpReplacement asks a function or a table what replaces the last match.
func (t *thread) lookUpReplacement(replacement lua.LValue, p *pattern.Pattern, s string) string {
	match := s[t.vm.matcher.Start:t.vm.matcher.End]
	var v lua.LValue
	if replacement.Type() == lua.LTTable {
		v = t.index(replacement, t.capture(s, 0), noRegister)
	} else {
		t.L.Push(replacement)
		v = t.callPushed(t.pushCaptures(s, max(p.Captures(), 1)))
	}
	if lua.LVIsFalse(v) {
		return match
	}
	text, ok := toString(v)
	if !ok {
		t.errorf("invalid replacement value (a %s)", v.Type())
	}
	return text
}
