package suite

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

//lua:invoke -raise m f
func raising() (*string, error)

func TestRaiseNeverReadsResultsAsAFailure(t *testing.T) {
	function(t, `return nil, "why"`)
	got(raising()).is(t, nil)
	function(t, `return "a", "b"`)
	got(raising()).is(t, new("a"))
	function(t, `error("why")`)
	got(raising()).fails(t, "why")
}

//lua:export -return
func Fetch(name string) (int, error) {
	if name == "" {
		return 0, shop.ErrSoldOut
	}
	return len(name), nil
}

//lua:export -return
func Store(ok bool) error {
	if !ok {
		return errors.New("disk full")
	}
	return nil
}

func TestReturnGivesLuaAnErrorAsAResult(t *testing.T) {
	evaluates(t, `local n, why = Go.suite.Fetch("") return { n == nil, why }`, []any{true, "sold out"})
	evaluates(t, `return assert(Go.suite.Fetch("abc"))`, 3.0)
	evaluates(t, `return { assert(Go.suite.Store(true)), select(2, Go.suite.Store(false)) }`, []any{true, "disk full"})
	raises(t, `Go.suite.Fetch({})`, "argument 1 (name): got table, want string")
	function(t, `return Go.suite.Fetch("")`)
	_, err := call()
	wraps(t, err, shop.ErrSoldOut)
}

//lua:interface
type editorPlugin interface {
	OnJoin(name string) (string, error)
	//lua:optional
	OnSave(ctx context.Context, path string) (int, error)
}

//lua:invoke m f
func toEditorPlugin() (editorPlugin, error)

func TestOptionalMethodMayBeAbsent(t *testing.T) {
	scripts := edit(t, 1, files{"m.lua": complete(`return require "p"`), "p.lua": `return { onJoin = function() end }`, "q.lua": `return { onJoin = print, onSave = 7 }`})
	loaded := got(siteregistry.Load[editorPlugin](t.Context(), registry, "p")).must(t)
	got(loaded.OnSave(t.Context(), "a.txt")).is(t, 0)
	got(got(toEditorPlugin()).must(t).OnSave(t.Context(), "a.txt")).is(t, 0)
	got(siteregistry.Load[editorPlugin](t.Context(), registry, "q")).fails(t, `q.lua has a number as "onSave", where it needs a function`)

	scripts.set(files{"m.lua": complete(``), "p.lua": `return { onJoin = print, onSave = function(_, path) return #path end }`})
	succeeds(t, registry.Reload(t.Context()))
	got(loaded.OnSave(t.Context(), "a.txt")).is(t, 5)
}

func TestModuleOfGlobalsGetsNoSelf(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{"p.lua": `function onJoin(name) return "got " .. name end`}.fs()})
	got(got(siteregistry.Load[editorPlugin](t.Context(), registry.Fork(nil), "p")).must(t).OnJoin("ada")).is(t, "got ada")
}

type settings struct {
	Port     int
	MaxConns int
	Timeout  time.Duration
	Upstream []struct{ HostName string }
}

//lua:config {name}
func loadSettings(name, stage string) (settings, error)

func TestConfig(t *testing.T) {
	load := func(source string) outcome[settings] {
		use(t, siteregistry.Options{Scripts: files{"app.lua": source}.fs(), Globals: map[string]any{"cores": 4}})
		return got(loadSettings("app", "live"))
	}
	want := settings{Port: 80, MaxConns: 8, Timeout: 1500 * time.Millisecond, Upstream: []struct{ HostName string }{{"live.example"}}}
	load("\ufeffport = 80\r\nmax_conns = cores * 2\r\ntimeout = '1.5s'\r\nupstream = { { host_name = string.lower(stage) .. '.example' } }").is(t, want)
	load(`helper = 1 return { Port = 80, maxConns = 8, timeout = "1.5s", upstream = { { hostname = "live.example" } } }`).is(t, want)
	load(``).is(t, settings{})
	load(`prot = 80`).fails(t, `app: the key "prot" matches no field; did you mean "port"?`)
	load(`upstream = { { host_nam = "a" } }`).fails(t, `app: Upstream[1]: the key "host_nam" matches no field; did you mean "host_name"?`)
	load(`timeout = 5`).fails(t, `"5s"`)
	load(`max_conns = 1 MaxConns = 2`).fails(t, "max_conns")
	load("port = 80\nport = port + nil").fails(t, "app.lua:2:")
}

func TestConfigSetsWhateverTheHostHasSet(t *testing.T) {
	const strict = `local function refuse(_, name) error("no global " .. name, 2) end setmetatable(_G, { __index = refuse, __newindex = refuse })`
	for _, prelude := range []string{`port = 80`, strict} {
		use(t, siteregistry.Options{Prelude: "p", Globals: map[string]any{"max_conns": 4}, Scripts: files{
			"p.lua": prelude, "app.lua": `port = 80 max_conns = max_conns or port`, "typo.lua": `port = prot`,
		}.fs()})
		got(loadSettings("app", "live")).is(t, settings{Port: 80, MaxConns: 4})
	}
	got(loadSettings("typo", "live")).fails(t, "typo.lua:1: no global prot")
}
