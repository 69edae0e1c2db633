package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:scripts testdata

func Example() {
	main()
	// Output:
	// saved ["buy milk" "call the bank" "water the plants"]
	// 8 words, of which 3 are new
	// words is unloaded
}

func install(t *testing.T, editor *Editor, name string, limits Limits) *Editor {
	t.Helper()
	if err := editor.Install(t.Context(), name, limits); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(editor.Close)
	return editor
}

func TestAnUnrulyPluginSpoilsNothingForTheNext(t *testing.T) {
	editor := install(t, &Editor{}, "unruly", Limits{Timeout: time.Second})
	install(t, editor, "trim", Limits{})
	buffer := &Buffer{Lines: []string{"a ", ""}}
	err := editor.Tell(t.Context(), Hooks.OnSave, buffer)
	if failure, _ := errors.AsType[*siteregistry.Error](err); !errors.Is(err, context.DeadlineExceeded) || failure.Module != "unruly" {
		t.Errorf("got %v, want the deadline of unruly", err)
	}
	if !slices.Equal(buffer.Lines, []string{"a"}) {
		t.Errorf("trim left %q", buffer.Lines)
	}
}

func TestEachPluginHasItsOwnLimits(t *testing.T) {
	t.Setenv("EDITOR_USER", "ada")
	tight := install(t, &Editor{}, "unruly", Limits{Memory: 4 << 20})
	loose := install(t, &Editor{}, "unruly", Limits{Memory: 64 << 20, Allow: []string{"os.getenv"}})
	for _, test := range []struct {
		editor        *Editor
		command, want string
	}{
		{tight, "hoard", "not enough memory"},
		{loose, "hoard", "8388608 bytes"},
		{tight, "pry", "closed"},
		{loose, "pry", "ada"},
		{loose, "horad", `did you mean "hoard"?`},
	} {
		got, err := test.editor.Run(t.Context(), "unruly", test.command, &Buffer{})
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.command, got, test.want)
		}
	}
}

func TestPluginsThatAreRefused(t *testing.T) {
	for name, want := range map[string]string{
		"absent":   `no script has the module "absent"`,
		"misspelt": `misspelt.lua has the function "on_save", which must be named "OnSave" or "onSave" to be called`,
		"flag":     `flag.lua has a boolean as "onOpen", where it needs a function`,
	} {
		if err := new(Editor).Install(t.Context(), name, Limits{}); !errors.Is(err, siteregistry.ErrNotFound) || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want ErrNotFound: %s", err, want)
		}
	}
}
