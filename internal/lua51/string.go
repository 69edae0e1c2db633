package lua51

import (
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/format"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openString() {
	functions := vm.open("string", library{
		"byte":    stringByte,
		"char":    stringChar,
		"find":    stringFind,
		"format":  stringFormat,
		"gmatch":  stringGmatch,
		"gsub":    stringGsub,
		"len":     func(t *thread) int { return t.push(t.integer(len(t.checkString(1)))) },
		"lower":   func(t *thread) int { return t.pushString(flipCase(t.checkString(1), 'A')) },
		"match":   stringMatch,
		"rep":     stringRep,
		"reverse": stringReverse,
		"sub":     stringSub,
		"upper":   func(t *thread) int { return t.pushString(flipCase(t.checkString(1), 'a')) },
	})
	table.SetString(functions, "gfind", functions.RawGetString("gmatch"))
	table.SetString(vm.stringMeta, "__index", functions)
}

// grow appends text to a string that is being built.
func (t *thread) grow(built []byte, text string) []byte {
	if size := t.checkSize(len(built) + len(text)); size > cap(built) {
		built = slices.Grow(built, min(2*size, maxString)-len(built)) // append would copy large ones more often
	}
	return append(built, text...)
}

// oneByte holds the strings of one byte, which loops over a string ask for.
var oneByte = func() (values [256]lua.LValue) {
	for i := range values {
		values[i] = lua.LString([]byte{byte(i)})
	}
	return values
}()

// substring returns s[start:end]. It copies a small part of a large string,
// which would otherwise keep all of it alive.
func substring(s string, start, end int) lua.LValue {
	switch part := s[start:end]; {
	case len(part) == 1:
		return oneByte[part[0]]
	case len(s) > 256 && len(part) < len(s)/4:
		return lua.LString(strings.Clone(part))
	default:
		return lua.LString(part)
	}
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

func stringSub(t *thread) int {
	s := t.checkString(1)
	start, end := bounds(s, position(s, t.checkInt(2)), position(s, t.optInt(3, -1)))
	return t.push(substring(s, start, end))
}

func stringByte(t *thread) int {
	s := t.checkString(1)
	first := position(s, t.optInt(2, 1))
	start, end := bounds(s, first, position(s, t.optInt(3, first)))
	t.reserveResults(end-start, "string slice too long")
	for i := start; i < end; i++ {
		t.L.Push(t.integer(int(s[i])))
	}
	return end - start
}

func stringChar(t *thread) int {
	text := make([]byte, len(t.args()))
	for i := range text {
		code := t.checkInt(i + 1)
		if code < 0 || code > 255 {
			t.argError(i+1, "invalid value")
		}
		text[i] = byte(code)
	}
	return t.push(substring(string(text), 0, len(text)))
}

// flipCase changes the case of the 26 ASCII letters that begin at first.
func flipCase(s string, first byte) string {
	text := []byte(s)
	for i, c := range text {
		if c-first < 26 {
			text[i] ^= 'a' - 'A'
		}
	}
	return string(text)
}

func stringReverse(t *thread) int {
	text := []byte(t.checkString(1))
	slices.Reverse(text)
	return t.pushString(string(text))
}

func stringRep(t *thread) int {
	s, n := t.checkString(1), t.checkInt(2)
	if s == "" || n <= 0 {
		return t.pushString("")
	}
	if n > maxString/len(s) {
		t.tooLarge()
	}
	return t.pushString(strings.Repeat(s, n))
}

func stringFormat(t *thread) int {
	var small [128]byte
	built, rest := small[:0], t.checkString(1)
	for n := 1; ; {
		text, conversion, found := strings.Cut(rest, "%")
		if built = t.grow(built, text); !found {
			return t.pushString(string(built))
		}
		if rest, found = strings.CutPrefix(conversion, "%"); found {
			built = append(built, '%')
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
			if v := t.arg(n); v.Type() == lua.LTUserData { // Lua 5.1 refuses it, but a Go error must print
				shown := t.display(v)
				t.args()[n-1] = shown
			}
			text := t.checkString(n)
			t.checkSize(len(built) + spec.Size(text))
			built = spec.AppendString(built, text)
		} else {
			built = spec.AppendNumber(built, t.checkNumber(n))
		}
	}
}
