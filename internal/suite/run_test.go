package suite

import (
	"context"
	"fmt"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:run {name}
func run(name string, obj any) (any, error)

//lua:run {name} check
func runCheck(ctx context.Context, name string, n int) (int, error)

//lua:run m f
func runFixed() (string, error)

func TestRunForms(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"chunk.lua":    `hs = {} hs.status = obj.phase .. tostring(name) return hs`,
		"function.lua": `calls = (calls or 0) + 1 function check(n) return n + calls end`,
		"typo.lua":     `function chek() end`,
		"m.lua":        `function f() return "fixed" end`,
	}.fs()})
	got(run("chunk", map[string]any{"phase": "Up"})).is(t, map[string]any{"status": "Upnil"})
	got(runCheck(t.Context(), "function", 1)).is(t, 2)
	got(runCheck(t.Context(), "function.lua", 1)).is(t, 2)
	got(runFixed()).is(t, "fixed")
	got(run("chunk", nil)).fails(t, "chunk: chunk.lua:1: attempt to index")
	_, err := runCheck(t.Context(), "typo", 1)
	wraps(t, err, siteregistry.ErrNotFound)
	fails(t, err, `typo.lua has no function "check"; did you mean "chek"?`)
}

func TestRunsLeaveNoTrace(t *testing.T) {
	const pristine = `
		assert(leak == nil and type(error) == "function" and math.leak == nil and table.insert and string.leak == nil)
		assert(("a"):upper() == "A" and ("a").leak == nil and require("helper").leak == nil and require("luaweave").null)
		assert(getmetatable("").__call == nil and getmetatable(_G) == nil and package.loaded.leak == nil)
		return "clean"`
	for i, vandal := range []string{
		`leak = 1 error = nil type = 5 return error == nil`,
		`_G.leak = 1 rawset(_G, "error", nil) return leak == 1 and error == nil`,
		`math.leak = 1 table.insert = nil return math.leak == 1`,
		`string.upper = string.lower function string.leak() return true end return ("A"):upper() == "a" and ("").leak()`,
		`getmetatable("").__index.leak = true getmetatable("").__call = print return string.leak`,
		`getmetatable("").__index = { leak = true } return ("").leak`,
		`require("helper").leak = true require("luaweave").null = nil return require("helper").leak`,
		`require("math").leak = true return math.leak`,
		`require "vandal" return leak == 1 and ("").leak`,
		`error = nil require "helper" return error == nil`,
		`package.loaded.leak = 1 package.loaded.string.leak = true return ("").leak`,
		`setmetatable(_G, { __index = function() return true end }) return anything`,
		`(loadstring or load)("leak = 1 string.leak = 1")() return leak == 1`,
		`coroutine.wrap(function() (loadstring or load)("leak = 1")() end)() return leak == 1`,
		`if getfenv then getfenv(0).leak = 1 getfenv(print).math.leak = 1 else leak = 1 end return leak == 1`,
		`local n = 0 for _ in pairs(_G) do n = n + 1 end return n > 20`,
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			use(t, siteregistry.Options{Scripts: files{
				"run.lua": vandal, "vandal.lua": `leak = 1 string.leak = true`, "helper.lua": `local _ = error return {}`,
				"pristine.lua": pristine, "bare.lua": `return ("a"):upper() .. tostring(("").leak)`, "m.lua": module(pristine),
			}.fs()})
			got(run("run", nil)).is(t, true)
			got(run("pristine", nil)).is(t, "clean")
			got(run("bare", nil)).is(t, "Anil")
			got(call()).is(t, "clean")
		})
	}
}

func TestTrustedRunsLeaveNoTrace(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, files{"disk.lua": `leak = 1 string.leak = 1 return {}`})
	const pristine = `return leak or ("").leak or io.leak or os.leak or package.loaded.disk or (pcall(require, "disk"))`
	use(t, siteregistry.Options{Trusted: true, Scripts: files{
		"run.lua":      `package.path = obj .. "/?.lua" require "disk" io.leak, os.leak = 1, 1 return leak + ("").leak`,
		"pristine.lua": pristine, "bare.lua": `return (pcall(require, "disk"))`, "m.lua": module(pristine),
	}.fs()})
	for _, next := range []string{"pristine", "bare"} {
		got(run("run", dir)).is(t, 2.0)
		got(run(next, nil)).is(t, false)
	}
	got(call()).is(t, false)
}

func TestRunsAndInvokeSitesNestWithoutMeeting(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"m.lua":   module(`string.owner, shared = "invoke", 1 return ("").owner`),
		"run.lua": `assert(shared == nil and ("").owner == nil) string.owner = "run" return obj() .. " " .. ("").owner`,
	}.fs()})
	for range 2 {
		got(run("run", func() (any, error) { return call() })).is(t, "invoke run")
	}
}

//lua:run {name}
func runPlugin(name string) (plugin, error)

func TestTablesFromARunStayInItsWorld(t *testing.T) {
	const careless = `function string.loud(s) return s .. "!" end
		local function text() (loadstring or load)("leak = 1")() return ("run"):loud() end `
	use(t, siteregistry.Options{Scripts: files{
		"m.lua":      module(`return v and v() or leak`),
		"plugin.lua": careless + `return { name = text, urlFor = text }`,
		"raise.lua":  careless + `error(setmetatable({}, { __tostring = text }))`,
		"refuse.lua": careless + `return nil, setmetatable({}, { __tostring = text })`,
	}.fs()})
	runAll := func() {
		equal(t, got(runPlugin("plugin")).must(t).Name(), "run!")
		got(run("raise", nil)).fails(t, "raise: run!")
		got(run("refuse", nil)).fails(t, "refuse: run!")
	}
	runAll()
	got(call(runAll)).is(t, nil) // nested in an invoke site, which then looks for the leak
}

func TestMissingNamesGrowNoCache(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{"m.lua": module(`return (pcall(require, v))`)}.fs()})
	i := 0
	staysFlat(t, 10_000, func() {
		i++
		name := fmt.Sprintf("%01000d", i)
		got(run(name, nil)).fails(t, "no script has the module")
		got(invokeIn(name)).fails(t, "no script has the module")
		got(call(name)).is(t, false)
	})
}

func TestRunsLeaveMemoryFlat(t *testing.T) {
	script(t, `local s = ("x"):rep(1000) function f() return s end`)
	staysFlat(t, 50_000, func() { got(runFixed()).must(t) })
}
