package suite

import (
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

const strictPrelude = `
	redis = { call = function(command) return "ran " .. command .. " for " .. tenant end }
	package.preload.kube = function() return { version = 1 } end
	string.rep = nil
	setmetatable(_G, {
		__index = function(_, name) error("no global " .. name, 2) end,
		__newindex = function(_, name) error("cannot set " .. name, 2) end,
	})`

func TestPreludeShapesEveryWorld(t *testing.T) {
	for body, want := range map[string]string{
		`return redis.call("GET")`:                            "ran GET for acme",
		`return "v" .. require("kube").version`:               "v1",
		`return type(string.rep) .. type(("").rep)`:           "nilnil",
		`return type(tostring) .. type(Go)`:                   "functiontable",
		`return select(2, pcall(function() return nope end))`: ":1: no global nope",
		`return select(2, pcall(function() x = 1 end))`:       ":1: cannot set x",
	} {
		use(t, siteregistry.Options{Prelude: "prelude", Globals: map[string]any{"tenant": "acme"}, Scripts: files{
			"prelude.lua": strictPrelude, "m.lua": `local function f() ` + body + ` end return { f = f, a = { f = f, b = { f = f } } }`, "chunk.lua": body,
			"spoil.lua": `redis.call = nil require("kube").version = 2 package.preload.kube = nil string.rep = print setmetatable(_G, nil) tenant = "x"`,
		}.fs()})
		got(run("spoil", nil)).must(t)
		for _, o := range []outcome[any]{got(run("chunk", 1)), got(call()), got(callIn(t.Context(), registry.Fork(nil)))} {
			if text, _ := o.value.(string); o.err != nil || !strings.HasSuffix(text, want) {
				t.Errorf("%s: got %v, %v; want %q", body, o.value, o.err, want)
			}
		}
	}
}

func TestSetUpIsAppliedAgainAfterAReload(t *testing.T) {
	e := new(editable)
	source := func(greeting string) files {
		return files{"prelude.lua": `greeting = "` + greeting + ` " .. who`, "m.lua": complete(`return greeting`)}
	}
	e.set(source("hello"))
	use(t, siteregistry.Options{Scripts: e, Prelude: "prelude", Globals: map[string]any{"who": "ada"}})
	got(call()).is(t, "hello ada")
	e.set(source("bye"))
	succeeds(t, registry.Reload(t.Context()))
	got(call()).is(t, "bye ada")
	e.set(files{"prelude.lua": `error("broken")`, "m.lua": complete(``)})
	fails(t, registry.Reload(t.Context()), "prelude.lua:1: broken")
	got(call()).is(t, "bye ada")
}

func TestPreludeThatFailsFailsEveryCall(t *testing.T) {
	for prelude, want := range map[string]string{"raises": "raises.lua:1: broken", "typo": `Options.Prelude: no script has the module "typo"`, "invalid": "invalid.lua:1:"} {
		use(t, siteregistry.Options{Prelude: prelude, Scripts: files{"raises.lua": `error("broken")`, "invalid.lua": `(`, "m.lua": complete(``), "chunk.lua": ``}.fs()})
		for range 2 {
			got(call()).fails(t, want)
			got(run("chunk", nil)).fails(t, want)
		}
		fails(t, registry.Check(t.Context()), want)
	}
}

func TestGlobalsAreCopiesUnlessTheyAreObjects(t *testing.T) {
	cart := new(shop.Cart)
	use(t, siteregistry.Options{
		Globals: map[string]any{"limits": map[string]int{"max": 1}, "cart": cart, "double": func(n int) int { return 2 * n }},
		Scripts: files{"chunk.lua": `limits.max = double(limits.max) cart.Owner = cart.Owner .. "x" return limits.max`}.fs(),
	})
	got(run("chunk", nil)).is(t, 2.0)
	got(run("chunk", nil)).is(t, 2.0)
	equal(t, cart.Owner, "xx")

	use(t, siteregistry.Options{Globals: map[string]any{"done": make(chan bool)}, Scripts: files{"chunk.lua": ``}.fs()})
	got(run("chunk", nil)).fails(t, "Options.Globals: done: ")
}

func TestAllowOpensOnlyWhatItNames(t *testing.T) {
	t.Setenv("SUITE_COLOUR", "green")
	scripts := files{"m.lua": `local colour, out = os.getenv("SUITE_COLOUR"), io.stdout ` + module(`return { colour, type(out), type(io.open), type(os.execute), type(os.time) }`)}.fs()
	use(t, siteregistry.Options{Scripts: scripts, Allow: []string{"os.getenv", "io.stdout"}})
	got(call()).is(t, []any{"green", "userdata", "nil", "nil", "function"})
	use(t, siteregistry.Options{Scripts: scripts, Allow: []string{"os.getenv", "io"}})
	got(call()).is(t, []any{"green", "userdata", "function", "nil", "function"})
	use(t, siteregistry.Options{Scripts: scripts, Allow: []string{"os.getevn"}})
	got(call()).fails(t, `Options.Allow has "os.getevn", which is not a closed name; did you mean "os.getenv"?`)
}

func TestBitIsOnEveryEngine(t *testing.T) {
	evaluates(t, `local bit = require "bit"
		return { bit.band(12, 10), bit.bor(1, 2, 4), bit.bxor(-1, 1), bit.lshift(1, 31), bit.rshift(-1, 28), bit.arshift(-16, 2), bit.tohex(255, 4), bit.tobit(2^32 + 1) }`,
		[]any{8.0, 7.0, -2.0, -2147483648.0, 15.0, -4.0, "00ff", 1.0})
}

func TestRandomNumbersBelongToTheirWorld(t *testing.T) {
	roll := func() any {
		got(run("seed", nil)).must(t)
		return got(run("roll", nil)).must(t)
	}
	scripts := files{
		"seed.lua": `math.randomseed(7)`, "roll.lua": `return math.random(1e9) .. math.random(1e9)`,
		"both.lua": `math.randomseed(7) return math.random(1e9)`,
	}.fs()
	use(t, siteregistry.Options{Scripts: scripts})
	first, second := roll(), roll()
	got(run("both", nil)).is(t, got(run("both", nil)).must(t))
	use(t, siteregistry.Options{Scripts: scripts})
	if third := roll(); first == second || first == third {
		t.Errorf("three runs drew %v, %v and %v", first, second, third)
	}
}
