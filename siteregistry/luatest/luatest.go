// Package luatest runs tests that are written in Lua, as Go subtests.
//
//	func TestLua(t *testing.T) { luatest.Run(t, registry) }
//
// A file whose name ends in _test.lua returns a table of functions, and each is a test:
//
//	local pricing = require "pricing"
//	local tests = {}
//
//	function tests.bulk_discount(t)
//	  t:equal(pricing.discount { cents = 1000, count = 10 }, { cents = 900 })
//	end
//
//	return tests
//
// No build embeds such a file. docs/testing.md lists the methods of t.
package luatest

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/luaweave/luaweave/internal/outline"
	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/registry"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
	"github.com/luaweave/luaweave/internal/script"
	"github.com/luaweave/luaweave/siteregistry"
)

// Run runs each test of each *_test.lua file as a subtest, such as
// TestLua/pricing/bulk_discount.
//
// A test has a new fork of r, in which its file is run afresh. So it has r's scripts,
// exports and options, and no state from another test. If r is nil, it is the registry of
// the package that calls Run, which need not have a //lua:registry.
//
// The paths are files, or folders to search. The default is the package's folder, less
// testdata and other Go packages.
func Run(t *testing.T, r *siteregistry.Registry, paths ...string) {
	t.Helper()
	parent, err := (*registry.Registry)(r), error(nil)
	if r == nil {
		_, caller, _, _ := runtime.Caller(1)
		parent, err = registry.OfFolder(filepath.Dir(caller))
	}
	if err == nil {
		_, err = parent.Runner()
	}
	var files []string
	if err == nil {
		files, err = find(paths)
	}
	if err != nil {
		t.Fatal("luatest:", err)
	}
	for _, path := range files {
		t.Run(strings.TrimSuffix(filepath.ToSlash(path), script.TestSuffix), func(t *testing.T) { runFile(t, (*siteregistry.Registry)(parent), path) })
	}
}

//go:embed luatest.lua
var harnessSource []byte

// The harness has the prelude's name, which keeps it out of stacks, steps and profiles.
var harness = sync.OnceValues(func() (*scripts.Script, error) { return scripts.Compile(contract.Prelude, harnessSource) })

// A file is one of tests.
type file struct {
	scripts.Origin
	parent *siteregistry.Registry
	lines  map[string]int // on which the tests are declared, where that is known
}

func runFile(t *testing.T, parent *siteregistry.Registry, path string) {
	f, err := readFile(path)
	if err != nil {
		fail(t, err.Error())
	}
	f.parent = parent
	var names []string
	f.call(t, "", "list", &names)
	if len(names) == 0 {
		fail(t, f.Path+": the file has no tests; it must return a table of functions")
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(f.lines[a]-f.lines[b], strings.Compare(a, b)) })
	for _, name := range names {
		t.Run(name, func(t *testing.T) { f.call(t, name, "run", nil) })
	}
}

func readFile(path string) (*file, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &file{lines: map[string]int{}}
	if f.Script, err = scripts.Compile(filepath.ToSlash(path), text); err != nil {
		return nil, err
	}
	for _, function := range outline.Of(f.Source).Functions {
		if function.Member != "" {
			f.lines[function.Member[1:]] = function.First
		} else if f.lines[function.Name] == 0 {
			f.lines[function.Name] = function.First
		}
	}
	f.File, err = filepath.Abs(path)
	return f, err
}

// call runs the file in a new fork, and then a function of the harness, whose result it
// decodes unless into is nil.
func (f *file) call(t *testing.T, test, function string, into any) {
	output := t.Output()
	fork := f.parent.Fork(func(o *siteregistry.Options) {
		o.VMs, o.Stdout = 1, output
		o.OnError = func(err error) {
			fmt.Fprintf(output, "%+v\n", err)
			t.Fail()
		}
	})
	defer fork.Close()
	if err := f.callIn(t.Context(), fork, test, function, into); err != nil {
		f.report(t, test, err)
	}
}

func (f *file) callIn(ctx context.Context, fork *siteregistry.Registry, test, function string, into any) error {
	compiled, err := harness()
	if err != nil {
		return err
	}
	own, err := runIn(ctx, (*registry.Registry)(fork), scripts.Origin{Script: compiled})
	if err != nil {
		return err
	}
	callee, err := own[0].Get(ctx, function)
	if err != nil {
		return err
	}
	tests, err := runIn(ctx, (*registry.Registry)(fork), f.Origin)
	if err != nil {
		return err
	}
	results, err := callee.Call(ctx, append(tests, siteregistry.Value{})[0], test)
	if err != nil || into == nil {
		return err
	}
	return results[0].Decode(ctx, into)
}

func runIn(ctx context.Context, r *registry.Registry, file scripts.Origin) (results []siteregistry.Value, err error) {
	runner, err := r.Runner()
	if err == nil {
		err = runner.RunFile(ctx, r, file, func(c *convert.Cursor) { results = call.ReadValues[siteregistry.Value](c) })
	}
	return results, err
}

// report ends a test that has raised an error.
func (f *file) report(t *testing.T, test string, err error) {
	failure, ok := errors.AsType[*siteregistry.Error](err)
	if !ok {
		fail(t, err.Error())
	}
	at := fmt.Sprintf("%s:%d: ", f.Path, max(f.lines[test], 1))
	if i := slices.IndexFunc(failure.Frames, func(frame siteregistry.Frame) bool { return frame.File == f.Path }); i >= 0 {
		at = fmt.Sprintf("%s:%d: ", f.Path, failure.Frames[i].Line)
	}
	message := at + strings.TrimPrefix(failure.Message, at)
	if raised, _ := failure.Value.(map[string]any); raised["luatest"] == "skip" {
		fmt.Fprintln(t.Output(), message)
		t.SkipNow()
	}
	if frames := failure.Frames; len(frames) > 1 {
		for i, frame := range frames {
			if i == len(frames)-1 { // which Lua has no name for
				frame.Function = test
			}
			if message += fmt.Sprintf("\n\t%s:%d", frame.File, frame.Line); frame.Function != "" {
				message += ": in " + frame.Function
			}
		}
	}
	fail(t, message)
}

// fail is t.Fatal without a position in Go.
func fail(t *testing.T, message string) {
	fmt.Fprintln(t.Output(), message)
	t.FailNow()
}
