package suite

import (
	"fmt"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:invoke {plugin} {hook}
func fire(plugin, hook string, first, second any) (any, error)

// hooks returns a script whose hooks change each other, as globals or else in a table M.
func hooks(name string, plain bool) string {
	source := strings.ReplaceAll(`local M = {}
		function M.step() M.step = function(a, b) return "NAME runs " .. a .. b end return "NAME starts" end
		function M.welcome() M.welcome = nil return "NAME greets" end
		function M.arm() M.alarm = function() return "NAME rings" end end
		function M.relay(f) f() M.step = function() return "NAME relayed" end end
		return M`, "NAME", name)
	if plain {
		return strings.NewReplacer("M.", "", "return M", "").Replace(source)
	}
	return source
}

func TestHooksFollowTheScript(t *testing.T) {
	variadic := func(plugin, hook string, a, b any) (any, error) { return invokeHook(plugin, hook, a, b) }
	for _, plain := range []bool{false, true} {
		for _, fire := range []func(plugin, hook string, a, b any) (any, error){fire, variadic} {
			for _, plugins := range [][]string{{"a"}, {"a", "b"}} {
				edit(t, 1, files{"m.lua": complete(``), "a.lua": hooks("a", plain), "b.lua": hooks("b", plain)})
				for _, step := range [][2]string{
					{"step", "starts"}, {"step", "runs 12"}, {"welcome", "greets"}, {"welcome"}, {"alarm"}, {"arm", "-"}, {"alarm", "rings"}, {"step", "runs 12"},
				} {
					for _, p := range plugins {
						switch outcome := got(fire(p, step[0], "1", "2")); step[1] {
						case "":
							wraps(t, outcome.err, siteregistry.ErrNotFound)
						case "-":
							outcome.is(t, nil)
						default:
							outcome.is(t, p+" "+step[1])
						}
					}
				}
				got(fire("a", "relay", func() { got(fire("b", "step", "1", "2")).must(t) }, nil)).must(t)
				got(fire("a", "step", "1", "2")).is(t, "a relayed")
				got(fire("b", "step", "1", "2")).is(t, "b runs 12")

				succeeds(t, registry.Reload(t.Context())) // which has no alarm yet
				got(fire("a", "step", "1", "2")).is(t, "a starts")
			}
		}
	}
}

func TestModulesMayDefineTheSameGlobal(t *testing.T) {
	const shared = `handle = require("common").default`
	use(t, siteregistry.Options{Globals: map[string]any{"secret": func() {}}, Scripts: files{
		"a.lua": shared, "b.lua": shared, "common.lua": `return { default = function() return "ok" end }`,
		"none.lua": `local seen = handle`, "broken.lua": `function handle() return "broken" end error("down")`,
	}.fs()})
	for range 2 {
		got(invokeHook("a", "handle")).is(t, "ok")
		got(invokeHook("b", "handle")).is(t, "ok")
		got(invokeHook("broken", "handle")).fails(t, "down")
		for _, hook := range []string{"handle", "secret", "print"} {
			wraps(t, got(invokeHook("none", hook)).err, siteregistry.ErrNotFound)
		}
	}
}

func TestFixedSiteKeepsItsFunctionUntilEval(t *testing.T) {
	for _, source := range []string{`M = {} function M.f() M.f = nil return 1 end return M`, `function f() f = nil return 1 end`} {
		script(t, source)
		got(call()).is(t, 1.0)
		got(call()).is(t, 1.0)
		got(registry.Eval(t.Context(), `(M or _G).f = function() return 2 end`)).must(t)
		got(call()).is(t, 2.0)
	}
}

func TestNoModuleTakesAnothersHook(t *testing.T) {
	const own = `function tick() return "own" end `
	for _, c := range []struct{ other, want string }{
		{`return { act = function() tick = function() return "new" end end }`, ""},
		{`function act() _G["ti" .. "ck"] = function() return "new" end end`, "new"},
		{own + `function act() tick = function() return "new" end error("down") end`, "new"},
	} {
		for _, a := range []string{own, own + `function rest() tick = nil end`} {
			if a != own && !strings.HasPrefix(c.other, own) {
				continue // then a is the only one whose text explains a change
			}
			use(t, siteregistry.Options{Scripts: files{"a.lua": a, "b.lua": c.other}.fs()})
			got(invokeHook("a", "tick")).is(t, "own")
			invokeHook("b", "act")
			got(invokeHook("a", "tick")).is(t, "own")
			if c.want != "" {
				got(invokeHook("b", "tick")).is(t, c.want)
			}
			got(registry.Eval(t.Context(), `function tick() return "console" end`)).must(t)
			got(invokeHook("a", "tick")).is(t, "console")
		}
	}
}

func TestReloadMissesOnlyAHookThatWasThereAtFirst(t *testing.T) {
	const plugin = `local Base, M = {}, { on = { player = {} } } setmetatable(M, { __index = Base })
		function M.arm() Base.late, M.on.player.die = function() end, function() end end return M`
	scripts := edit(t, 1, files{"m.lua": complete(``), "p.lua": plugin})
	for _, hook := range []string{"arm", "late", "on.player.die"} {
		got(invokeHook("p", hook)).must(t)
	}
	scripts.set(files{"m.lua": complete(``), "p.lua": `return {}`})
	err := registry.Reload(t.Context())
	equal(t, fmt.Sprint(err), `p.arm: p.lua has no function "arm"`)
	scripts.set(files{"m.lua": complete(``), "p.lua": plugin})
	succeeds(t, registry.Reload(t.Context()))
}

func TestCompiledScriptsFollowTheirHooksToo(t *testing.T) {
	script(t, ``)
	a, b := compiled(t, hooks("a", true)), compiled(t, hooks("b", true))
	for _, want := range []string{"starts", "runs 12"} {
		got(invokeScript(a, "step", "1", "2")).is(t, "a "+want)
		got(invokeScript(b, "step", "1", "2")).is(t, "b "+want)
	}
}
