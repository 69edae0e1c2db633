package suite

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:run {s}
func runScript(ctx context.Context, in *siteregistry.Registry, s *siteregistry.Script, obj any) (any, error)

//lua:invoke {s} {hook}
func invokeScript(s *siteregistry.Script, hook string, args ...any) (any, error)

//lua:invoke {plugin} {hook}
func invokeHook(plugin, hook string, args ...any) (any, error)

func compiled(t *testing.T, source string) *siteregistry.Script {
	t.Helper()
	return got(registry.Compile("rule.lua", source)).must(t)
}

func TestScriptRunsOnItsRegistryAndItsForks(t *testing.T) {
	use(t, siteregistry.Options{})
	s := compiled(t, "\ufeffruns = (runs or 0) + obj\r\nreturn runs + Go.shop.MaxItems")
	fork := registry.Fork(nil)
	for _, r := range []*siteregistry.Registry{registry, registry, fork} {
		got(runScript(t.Context(), r, s, 1)).is(t, 4.0)
	}
	got(runScript(t.Context(), registry, compiled(t, "\nerror('no')"), nil)).fails(t, "rule.lua:2: no")
	got(runScript(t.Context(), registry, compiled(t, `return require "rule"`), nil)).fails(t, "module 'rule' not found")
	got(runScript(t.Context(), registry, got(fork.Compile("own", "")).must(t), nil)).fails(t, "the Script is of another registry")
	got(runScript(t.Context(), registry, nil, nil)).fails(t, "the Script is nil")

	first := registry
	use(t, siteregistry.Options{})
	got(runScript(t.Context(), registry, s, 1)).fails(t, "the Script is of another registry")
	first.Close()
	_, err := runScript(t.Context(), registry, s, 1)
	wraps(t, err, siteregistry.ErrClosed)
}

func TestScriptIsAModuleToAnInvokeSite(t *testing.T) {
	script(t, complete(``))
	const counter = `local n = 0 return { add = function(by) n = n + by return n end }`
	a, b := compiled(t, counter), compiled(t, counter)
	got(invokeScript(a, "add", 1)).is(t, 1.0)
	got(invokeScript(a, "add", 1)).is(t, 2.0)
	got(invokeScript(b, "add", 5)).is(t, 5.0)
	got(invokeScript(a, "ad")).fails(t, `rule.lua has no function "ad"; did you mean "add"?`)
	succeeds(t, registry.Reload(t.Context()))
	got(invokeScript(a, "add", 1)).is(t, 1.0)
}

func TestParameterMayNameTheFunction(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{"p.lua": `return { name = "p", on = { save = function(x) return x end }, who = function(self) return self.name end }`}.fs()})
	got(invokeHook("p", "on.save", "file")).is(t, "file")
	got(invokeHook("p", ":who")).is(t, "p")
	for hook, want := range map[string]string{"": "the name of the function is empty", "a..b": "is not the name of a function", "on.open": `has no function "on.open"`} {
		_, err := invokeHook("p", hook)
		fails(t, err, want)
		wraps(t, err, siteregistry.ErrNotFound)
	}
}

func TestCompileRefusesBadInput(t *testing.T) {
	use(t, siteregistry.Options{})
	_, err := registry.Compile("rule.lua", "return 1\n+")
	wraps(t, err, siteregistry.ErrSyntax)
	equal(t, strings.HasPrefix(err.Error(), "rule.lua:2:"), true)
	got(registry.Compile("bytecode", "\x1bLua")).fails(t, "bytecode")
	got(registry.Compile("big", strings.Repeat(" ", 16<<20+1))).fails(t, "more than the limit of 16 MiB")
	got(registry.Compile("", "")).fails(t, "cannot name a script")
	_, err = registry.Eval(t.Context(), "return (")
	wraps(t, err, siteregistry.ErrSyntax)
}

func TestEvalHasTheGlobalsOfTheInvokeSites(t *testing.T) {
	function(t, `return level`)
	results := got(registry.Eval(t.Context(), `level = 3 return nil, "why", { 1 }`)).must(t)
	equal(t, []string{results[0].Type(), results[1].Type(), results[2].Type()}, []string{"nil", "string", "table"})
	got(call()).is(t, 3.0)
	got(registry.Eval(t.Context(), `error("no")`)).fails(t, "eval:1: no")
	_, err := registry.Eval(soon(t), `while true do end`)
	wraps(t, err, context.DeadlineExceeded)
	got(registry.Fork(func(o *siteregistry.Options) { o.VMs = 2 }).Eval(t.Context(), "")).fails(t, "one VM")
}

var distinctScripts = flag.Int("scripts", 10_000, "how many distinct scripts must leave memory flat")

func TestDistinctScriptsLeaveMemoryFlat(t *testing.T) {
	for name, use := range map[string]func(source string) error{
		"run": func(source string) error {
			_, err := runScript(t.Context(), registry, compiled(t, source), nil)
			return err
		},
		"invoke": func(source string) error {
			_, err := invokeScript(compiled(t, "return { f = function() "+source+" end }"), "f")
			return err
		},
		"eval": func(source string) error { _, err := registry.Eval(t.Context(), source); return err },
	} {
		t.Run(name, func(t *testing.T) {
			script(t, ``)
			i := 0
			staysFlat(t, *distinctScripts, func() { i++; succeeds(t, use(fmt.Sprint("return ", i))) })
		})
	}
}

// A numberedFS has a script for every number, which returns it.
type numberedFS struct{}

func (numberedFS) Open(name string) (fs.File, error) {
	return files{name: "return " + strings.TrimSuffix(name, ".lua")}.fs().Open(name)
}

func TestScriptsThatHaveRunDoNotFillMaxMemory(t *testing.T) {
	use(t, siteregistry.Options{Scripts: numberedFS{}, MaxMemory: 1 << 20})
	for i := range 4000 {
		got(run(fmt.Sprint(i), nil)).is(t, float64(i))
		got(runScript(t.Context(), registry, compiled(t, fmt.Sprint("return ", i)), nil)).is(t, float64(i))
		got(registry.Eval(t.Context(), fmt.Sprint("return ", i))).must(t)
	}
}
