package lua51

import (
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/pattern"
	"github.com/luaweave/luaweave/internal/lua51/value"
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

// patternSize returns the most that a compiled pattern takes.
func patternSize(source string) int { return 64 + 64*min(len(source), 20000) + len(source) }

func (t *Thread) pattern(source string, mayAnchor bool) *pattern.Pattern {
	vm := t.vm
	p, ok := vm.patterns[patternKey{source, mayAnchor}]
	if ok {
		return p
	}
	if len(source) > maxCachedPatternLength {
		t.hold(patternSize(source))
		return pattern.Compile(source, mayAnchor)
	}
	if vm.patterns == nil || len(vm.patterns) == maxCachedPatterns {
		vm.patterns = map[patternKey]*pattern.Pattern{}
	}
	p = pattern.Compile(source, mayAnchor)
	vm.patterns[patternKey{source, mayAnchor}] = p
	return p
}

// find leaves its match in the VM's matcher, until any other Lua code runs.
func (t *Thread) find(p *pattern.Pattern, s string, from int) bool {
	found, err := t.vm.matcher.Find(p, s, from)
	if err != nil {
		t.errorf("%v", err)
	}
	return found
}

func (t *Thread) captureBounds(n int) (start, end int) {
	start, end, err := t.vm.matcher.Capture(n)
	if err != nil {
		t.errorf("%v", err)
	}
	return start, end
}

func (t *Thread) capture(s string, n int) Value {
	start, end := t.captureBounds(n)
	if end < 0 {
		return value.Int(start + 1)
	}
	return t.substring(s, start, end)
}

func (t *Thread) pushCaptures(s string, count int) int {
	for n := range count {
		t.Push(t.capture(s, n))
	}
	return count
}

// searchArgs returns the arguments that find and match share.
func (t *Thread) searchArgs() (s, source string, from int) {
	s, source = t.checkString(1), t.checkString(2)
	from, _ = bounds(s, position(s, t.optInt(3, 1)), len(s))
	return s, source, from
}

func stringFind(t *Thread) int {
	s, source, from := t.searchArgs()
	if t.Arg(4).Truth() || pattern.IsPlain(source) {
		if i := strings.Index(s[from:], source); i >= 0 {
			return t.push(value.Int(from+i+1), value.Int(from+i+len(source)))
		}
	} else if p := t.pattern(source, true); t.find(p, s, from) {
		return t.push(value.Int(t.vm.matcher.Start+1), value.Int(t.vm.matcher.End)) + t.pushCaptures(s, p.Captures())
	}
	return t.push(value.Nil)
}

func stringMatch(t *Thread) int {
	s, source, from := t.searchArgs()
	if p := t.pattern(source, true); t.find(p, s, from) {
		return t.pushCaptures(s, max(p.Captures(), 1))
	}
	return t.push(value.Nil)
}

// afterMatch returns where the search goes on: past an empty match, one further.
func (vm *VM) afterMatch() int { return max(vm.matcher.End, vm.matcher.Start+1) }

func stringGmatch(t *Thread) int {
	s, source, from := t.checkString(1), t.checkString(2), 0
	p := t.pattern(source, false)
	return t.Return(t.NewBuiltin(func(t *Thread) int {
		if !t.find(p, s, from) {
			return 0
		}
		from = t.vm.afterMatch()
		return t.pushCaptures(s, max(p.Captures(), 1))
	}, value.String(s), patternSize(source)))
}

func stringGsub(t *Thread) int {
	s, p := t.checkString(1), t.pattern(t.checkString(2), true)
	limit, replacement := t.optInt(4, len(s)+1), t.Arg(3)
	template, isTemplate := toString(replacement)
	if !isTemplate && !replacement.IsFunction() && !replacement.IsTable() {
		t.argError(3, "string/function/table expected")
	}
	if p.Anchored() {
		limit = min(limit, 1)
	}
	var small [128]byte
	built := small[:0]
	count, copied := 0, 0
	for from := 0; count < limit && t.find(p, s, from); count++ {
		built = t.grow(built, s[copied:t.vm.matcher.Start])
		copied, from = t.vm.matcher.End, t.vm.afterMatch()
		if isTemplate {
			t.vm.work(len(template))
			built = t.expand(built, template, s)
		} else {
			built = t.grow(built, t.lookUpReplacement(replacement, p, s))
		}
		t.vm.step()
	}
	if count == 0 {
		return t.push(value.String(s), value.Int(0))
	}
	return t.push(t.stringOf(t.grow(built, s[copied:])), value.Int(count))
}

// expand appends a replacement string, with the last match's captures in it.
func (t *Thread) expand(built []byte, template, s string) []byte {
	for {
		text, rest, found := strings.Cut(template, "%")
		if built = t.grow(built, text); !found {
			return built
		}
		if rest == "" {
			return t.grow(built, "\x00") // Lua 5.1 reads the string's terminator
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
func (t *Thread) lookUpReplacement(replacement Value, p *pattern.Pattern, s string) string {
	match := s[t.vm.matcher.Start:t.vm.matcher.End]
	var v Value
	if replacement.IsTable() {
		v = t.index(replacement, t.capture(s, 0), noRegister)
	} else {
		slot := t.pushFunction(replacement)
		t.pushCaptures(s, max(p.Captures(), 1))
		v = t.callPushed(slot)
	}
	if !v.Truth() {
		return match
	}
	text, ok := toString(v)
	if !ok {
		t.errorf("invalid replacement value (a %s)", v.Type())
	}
	return text
}
