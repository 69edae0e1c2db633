package script

import (
	"slices"
	"testing"
)

func TestPaths(t *testing.T) {
	for module, want := range map[string][]string{
		"game.rules":   {"game/rules.lua", "game/rules/init.lua"},
		"v1.2/a.lua":   {"v1.2/a.lua"},
		"./a.lua":      {"a.lua"},
		"":             nil,
		".":            nil,
		"..":           nil,
		"a..b":         nil,
		"../a.lua":     nil,
		"a/../../.lua": nil,
		"/etc/a.lua":   nil,
		`..\a.lua`:     nil,
	} {
		if got := Paths(module); !slices.Equal(got, want) {
			t.Errorf("Paths(%q) = %q, want %q", module, got, want)
		}
	}
}

func TestModule(t *testing.T) {
	for path, want := range map[string]string{
		"a.lua": "a", "a/b.lua": "a.b", "a/init.lua": "a", "init.lua": "init", "v1.2/a.lua": "v1.2/a.lua",
	} {
		if got := Module(path); got != want {
			t.Errorf("Module(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestSource(t *testing.T) {
	for file, want := range map[string]string{
		"x":                     "x",
		"\uFEFFx":               "x",
		"\uFEFF#!/bin/lua\r\nx": "\r\nx",
		"#!/bin/lua":            "",
	} {
		if got := string(Source([]byte(file))); got != want {
			t.Errorf("Source(%q) = %q, want %q", file, got, want)
		}
	}
}

func TestParseMethod(t *testing.T) {
	for name, want := range map[string]Method{
		"f":     {Path: []string{"f"}},
		"a.b.f": {Path: []string{"a", "b", "f"}},
		":f":    {Path: []string{"f"}, Self: true},
		"a.b:f": {Path: []string{"a", "b", "f"}, Self: true},
	} {
		got, ok := ParseMethod(name)
		if !ok || got.Self != want.Self || !slices.Equal(got.Path, want.Path) {
			t.Errorf("ParseMethod(%q) = %v, %v, want %v", name, got, ok, want)
		}
	}
	for _, name := range []string{"", ":", "a.", ".a", "a:b.c", "a::b", "a.:b"} {
		if _, ok := ParseMethod(name); ok {
			t.Errorf("ParseMethod(%q) succeeded", name)
		}
	}
}
