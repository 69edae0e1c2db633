package outline

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const sample = `local M = {}
function M.join(a) end
function M:leave() end
M.sub.hook = function() end
local function helper() end
local function helper() end
local t = { key = function() end, function() end, function() end, [1] = function() end }
local größe <const> = 0x1p-4 // 2
local file <close> = open "x"
local sum <const> = f(1)
do goto done ::done:: end
local goto = 1 ~ ~2
return M`

func TestNames(t *testing.T) {
	var got []string
	for _, f := range Of([]byte(sample)).Functions[1:] {
		got = append(got, fmt.Sprint(f.First, " ", f.Name, " ", f.Member))
	}
	want := []string{
		"2 M.join .join", "3 M:leave :leave", "4 M.sub.hook .sub.hook", "5 helper ", "6 helper@6 ",
		"7 key ", "7 function@7 ", "7 function@7#2 ", "7 function@7#3 ",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestEachEnginesSyntaxAndEachLineEnding(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r", "\n\r"} {
		got := Of([]byte(strings.ReplaceAll(sample, "\n", ending))).Lines
		if want := []int{1, 7, 9, 10, 12, 13}; !slices.Equal(got, want) {
			t.Errorf("with %q, statements begin on %v, want %v", ending, got, want)
		}
	}
}

func TestSourceThatDoesNotCompileHasAnOutlineWithinItsLines(t *testing.T) {
	sources := []string{strings.Repeat("(", 1e6), strings.Repeat("do ", 1e6), "x = " + strings.Repeat("{", 1e6), `x = "\`, "x = [==[", "end ) until"}
	for i := range sample {
		sources = append(sources, sample[:i], sample[i:])
	}
	for _, source := range sources {
		if o := Of([]byte(source)); o.Next(strings.Count(source, "\n")+2) != 0 {
			t.Errorf("%.60q has statements on %v", source, o.Lines)
		}
	}
}

func TestRequiresAndGlobals(t *testing.T) {
	o := Of([]byte(`local a = require "a"
		local ok = pcall(require, "b")
		if ok then require("c") else x = 1 end
		local d = ok and require "d"
		function f(p) local own; own, p, y, a = require "e", require(p) end
		t.field, z = 1, 2`))
	if got, want := fmt.Sprint(o.Requires, o.Defines, o.Assigns), "[{a false} {b true} {c true} {d true} {e false}] [f x z] [y]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
