package lua51

import (
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/format"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

var stringLibrary = library{
	"byte":    stringByte,
	"char":    stringChar,
	"find":    stringFind,
	"format":  stringFormat,
	"gsub":    stringGsub,
	"len":     func(t *Thread) int { return t.Return(value.Int(len(t.checkStringLightly(1)))) },
	"lower":   func(t *Thread) int { return t.flipCase('A') },
	"match":   stringMatch,
	"rep":     stringRep,
	"reverse": stringReverse,
	"sub":     stringSub,
	"upper":   func(t *Thread) int { return t.flipCase('a') },
}

// position resolves an index into s that may count from the end.
func position(s string, i int) int {
	if i < 0 {
		return max(len(s)+i+1, 0)
	}
	return i
}

// bounds returns the offsets of the bytes of s from position first to last.
func bounds(s string, first, last int) (start, end int) {
	end = min(last, len(s))
	return min(max(first, 1)-1, end), end
}

func stringSub(t *Thread) int {
	s := t.checkStringLightly(1)
	start, end := bounds(s, position(s, t.checkInt(2)), position(s, t.optInt(3, -1)))
	return t.Return(t.substring(s, start, end))
}

func stringByte(t *Thread) int {
	s := t.checkStringLightly(1)
	first := position(s, t.optInt(2, 1))
	start, end := bounds(s, first, position(s, t.optInt(3, first)))
	if end-start == 1 {
		return t.Return(value.Int(int(s[start])))
	}
	results := t.results(end-start, "string slice too long")
	for i := range results {
		results[i] = value.Int(int(s[start+i]))
	}
	return len(results)
}

func stringChar(t *Thread) int {
	text := make([]byte, len(t.args()))
	for i := range text {
		code := t.checkInt(i + 1)
		if code < 0 || code > 255 {
			t.argError(i+1, "invalid value")
		}
		text[i] = byte(code)
	}
	if len(text) == 1 {
		return t.Return(value.Char(text[0]))
	}
	return t.Return(t.stringOf(text))
}

// remake returns a string as long as the first argument, whose bytes come from at.
func (t *Thread) remake(at func(s string, i int) byte) int {
	s := t.checkString(1)
	t.reserveString(len(s))
	var built strings.Builder
	built.Grow(len(s))
	for i := range len(s) {
		built.WriteByte(at(s, i))
	}
	return t.Return(value.String(built.String()))
}

// flipCase changes the case of the 26 ASCII letters that begin at first.
func (t *Thread) flipCase(first byte) int {
	return t.remake(func(s string, i int) byte {
		if s[i]-first < 26 {
			return s[i] ^ ('a' - 'A')
		}
		return s[i]
	})
}

func stringReverse(t *Thread) int {
	return t.remake(func(s string, i int) byte { return s[len(s)-1-i] })
}

func stringRep(t *Thread) int {
	s, n := t.checkString(1), t.checkInt(2)
	if s == "" || n <= 0 {
		return t.pushString("")
	}
	if n > maxString/len(s) {
		t.tooLarge()
	}
	t.reserveString(len(s) * n)
	return t.Return(value.String(strings.Repeat(s, n)))
}

func stringFormat(t *Thread) int {
	if slices.ContainsFunc(t.args(), Value.IsObject) {
		if results, ok := t.divert("string.format"); ok {
			return results
		}
	}
	var small [128]byte
	built, rest := small[:0], t.checkString(1)
	for n := 1; ; {
		text, conversion, found := strings.Cut(rest, "%")
		if built = t.grow(built, text); !found {
			return t.Return(t.stringOf(built))
		}
		if rest, found = strings.CutPrefix(conversion, "%"); found {
			built = t.grow(built, "%")
			continue
		}
		if n++; n > len(t.args()) {
			t.argError(n, "no value")
		}
		spec, after, err := format.Parse(conversion)
		if err != nil {
			t.errorf("%v", err)
		}
		if rest = after; spec.TakesString() {
			if v := t.Arg(n); v.Type() == lua.LTUserData { // Lua 5.1 refuses it, but a Go error must print
				shown := t.display(v)
				t.args()[n-1] = shown
			}
			text := t.checkString(n)
			built = spec.AppendString(t.room(built, spec.Size(text)), text)
		} else {
			var digits [64]byte
			built = t.grow(built, string(spec.AppendNumber(digits[:0], t.checkNumber(n))))
		}
	}
}
