package lua51

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
)

func TestGoto(t *testing.T) {
	check(t, newVM(t, Config{}), map[string]string{
		`local s = "" for i = 1, 4 do if i % 2 == 0 then goto continue end local x = i; s = s .. x ::continue:: end return s`:                   "13",
		"for i = 1, 3 do for j = 1, 3 do if j == 2 then goto out end end end do return 'no' end ::out:: return 'out'":                           "out",
		"local x = 1; local function f() return x end goto a ::a:: x = 2; return f()":                                                           "2",
		"local fs, i = {}, 1 ::top:: local v = i; fs[i] = function() return v end i = i + 1 if i < 3 then goto top end return fs[1](), fs[2]()": "1 2",
		"local f do local v = 1; f = function() return v end goto out end ::out:: local w = 2; return f()":                                      "1",
		"local f while true do local v = 1 ::a:: if f then break end f = function() return v end goto a end local w = 2; return f()":            "1",
		"do goto l; do return 'skipped' end ::l:: end do ::l:: end return 'both'":                                                               "both",
	})
}

func TestSyntaxErrors(t *testing.T) {
	list := func(format string, n int) string {
		var items []string
		for i := range n {
			items = append(items, fmt.Sprintf(format, i))
		}
		return strings.Join(items, ", ")
	}
	for _, c := range []struct {
		source string
		want   SyntaxError
	}{
		{"x = 1\r\n  y = = 2", SyntaxError{Line: 2, Column: 7, Message: "unexpected symbol near '='"}},
		{"if x then\n\n", SyntaxError{Line: 3, Column: 1, Message: "'end' expected (to close 'if' at line 1) near '<eof>'"}},
		{"\ngoto l", SyntaxError{Line: 2, Message: "no visible label 'l' for <goto> at line 2"}},
		{"::l:: ::l::", SyntaxError{Line: 1, Message: "label 'l' already defined on line 1"}},
		{"goto l; local x ::l:: print(x)", SyntaxError{Line: 1, Message: "<goto l> at line 1 jumps into the scope of local 'x'"}},
		{"repeat goto l; local x ::l:: until x", SyntaxError{Line: 1, Message: "<goto l> at line 1 jumps into the scope of local 'x'"}},
		{"local " + list("v%d", 201), SyntaxError{Line: 1, Message: "main function has more than 200 local variables"}},
		{"f(" + list("%d", 300) + ")", SyntaxError{Line: 1, Message: "function or expression too complex"}},
	} {
		_, err := Compile([]byte(c.source), "a.lua")
		c.want.Name = "a.lua"
		if got, ok := errors.AsType[*SyntaxError](err); !ok || *got != c.want {
			t.Errorf("%.40q: got %#v, want %#v", c.source, err, c.want)
		}
	}
}

func TestDeepSource(t *testing.T) {
	const deep = 100000
	nest := func(opener, core, closer string, n int) string {
		return strings.Repeat(opener, n) + core + strings.Repeat(closer, n)
	}
	for _, source := range []string{
		"x = " + nest("{", "", "}", deep),
		"x = " + nest("(", "1", ")", deep),
		"x = " + nest("not ", "1", "", deep),
		"x = " + nest("f(", "1", ")", deep),
		"x = " + nest("t[", "1", "]", deep),
		"x = " + nest("function() return ", "1", " end", deep),
		"x = " + nest("1 .. ", "1", "", deep),
		"x = " + nest("1 ^ ", "1", "", deep),
		"x = " + nest("x + ", "1", "", deep),
		"x = " + nest("x and ", "1", "", deep),
		"x = " + nest("", "x", ".x", deep),
		"x = " + nest("", "x", ":x()", deep),
		"x = " + nest("(", "x", strings.Repeat("+x", 1000)+")", 100),
		"function " + nest("", "x", ".x", deep) + "() end",
		nest("do ", "", " end", deep),
		"if x then " + nest("elseif x then ", "", "", deep) + "end",
		nest("if x then "+strings.Repeat("elseif x then ", 1000), "", " end", 100),
	} {
		if _, err := Parse([]byte(source), "a.lua"); err == nil || !strings.HasPrefix(err.Error(), "a.lua:1: chunk has too many syntax levels") {
			t.Errorf("%.40q: got %v", source, err)
		}
	}
	check(t, newVM(t, Config{}), map[string]string{
		"return " + nest("(", "1", ")", 190):                                                  "1",
		"local x = 1 return " + nest("x + ", "x", "", 5000):                                   "5001",
		"local t = {} t.x = t return t == " + nest("", "t", ".x", 5000):                       "true",
		"if x then " + nest("elseif x then ", "", "", 5000) + "else return 'last' end":        "last",
		"local x = 1 " + nest("x = x + 1 - 1 ", "return x", "", 20000):                        "1",
		"local x = 0 while x < 1 do " + strings.Repeat("x = x + 1 ", 140000) + "end return x": "140000",
	})
}

// FuzzSource checks that any source is refused or runs, without a Go panic.
func FuzzSource(f *testing.F) {
	f.Add("local a, b = 1, {2, x = ..., f()} a, b.x = b or a and 3, -a .. 's' return #b, b:m()")
	f.Add("for i = 1, 3 do local function f(...) return i, ... end goto c ::c:: end repeat local x until not x")
	f.Add("for k, v in pairs(_G) do pcall(v, k, v) end return coroutine.wrap(function(...) return coroutine.yield(...) end)(1)")
	f.Add("while x do if y then break elseif z then x = [==[\n]==] else --[[c]] x = '\\10' end end return xpcall(error, debug.traceback)")
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := Compile([]byte(source), "case"); err != nil {
			if e, ok := errors.AsType[*SyntaxError](err); !ok || e.Line < 1 {
				t.Fatalf("got %#v", err)
			}
			return
		}
		vm := newVM(t, Config{Stdout: io.Discard, MaxMemory: 16 << 20})
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if got := eval(t, vm.under(ctx), source); strings.Contains(got, "panic: runtime error") || strings.Contains(got, "panic: interface") {
			t.Fatal(got)
		}
	})
}
