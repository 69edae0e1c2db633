package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

func TestFailedRequireListsWhatWasTried(t *testing.T) {
	function(t, `table.insert(package.searchers or package.loaders, function(name) return (setfenv and "\n\t" or "") .. "no luck with " .. name end) require "a.b"`)
	_, err := call()
	equal(t, luaError(t, err).Message, "m.lua:1: module 'a.b' not found:\n\tno field package.preload['a.b']\n\tno script 'a/b.lua'\n\tno script 'a/b/init.lua'\n\tno luck with a.b")
}

func TestCompilerMayAddASearcher(t *testing.T) {
	evaluates(t, `table.insert(package.searchers or package.loaders, function(name) return (loadstring or load)("return '" .. name:upper() .. "'") end)
		return { (require "lisp"), package.loaded.lisp }`, []any{"LISP", "LISP"})
}

func TestClosedSearchersDoNotReachTheDisk(t *testing.T) {
	dir := t.TempDir()
	succeeds(t, os.WriteFile(filepath.Join(dir, "outside.lua"), []byte(`return "from disk"`), 0o600))
	scripts := files{"m.lua": module(`package.path = v .. "/?.lua" return { type(package.loadlib), type(package.searchpath), (require "outside") }`)}.fs()
	use(t, siteregistry.Options{Scripts: scripts})
	got(call(dir)).fails(t, "module 'outside' not found")
	evaluates(t, `return { type(package.loadlib), type(package.searchpath), #(package.searchers or package.loaders) }`, []any{"nil", "nil", 2.0})
	use(t, siteregistry.Options{Scripts: scripts, Trusted: true})
	equal(t, got(call(dir)).must(t).([]any)[2], "from disk")
}

func TestTracebackHasNoFramesOfLuaweave(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"m.lua": module(`return (require "inner")`), "chunk.lua": `return (require "inner")`, "inner.lua": `return (debug.traceback("here"))`,
	}.fs()})
	for _, o := range []outcome[any]{got(call()), got(run("chunk", nil))} {
		if trace := o.must(t).(string); strings.Contains(trace, "luaweave") || !strings.Contains(trace, "inner.lua:1") {
			t.Errorf("got the traceback\n%s", trace)
		}
	}
}
