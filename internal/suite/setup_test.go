//go:build !luaweave_lua54 && !luaweave_luajit

package suite

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
	"github.com/yuin/gluamapper"
	lua "github.com/yuin/gopher-lua"
	gopherjson "layeh.com/gopher-json"
)

type mappedServer struct {
	Name     string
	MaxConns int
	Backends []struct{ Host string }
}

type setupKey struct{}

// gopherSetup is set-up code as a program on plain gopher-lua has it.
func gopherSetup(L *lua.LState) {
	gopherjson.Preload(L)
	L.SetGlobal("region", lua.LString("eu"))
	L.RegisterModule("servers", map[string]lua.LGFunction{"describe": func(L *lua.LState) int {
		var server mappedServer
		if err := gluamapper.Map(L.CheckTable(1), &server); err != nil {
			L.RaiseError("bad server")
		}
		L.Push(lua.LString(fmt.Sprint(server)))
		return 1
	}})
	counter := L.NewTypeMetatable("counter")
	L.SetField(counter, "__index", L.SetFuncs(L.NewTable(), map[string]lua.LGFunction{"next": func(L *lua.LState) int {
		n := L.CheckUserData(1).Value.(*int)
		*n++
		L.Push(lua.LNumber(*n))
		return 1
	}}))
	shared := L.NewUserData()
	shared.Value = new(int)
	L.SetMetatable(shared, counter)
	L.SetGlobal("counter", shared)
	L.Register("user", func(L *lua.LState) int {
		L.Push(lua.LString(fmt.Sprint(L.Context().Value(setupKey{}))))
		return 1
	})
	L.Register("try", func(L *lua.LState) int {
		L.Push(lua.LBool(L.CallByParam(lua.P{Fn: L.Get(1), Protect: true}) == nil))
		return 1
	})
	if err := L.DoString(`function shout(v) return require("json").encode(v):upper() end`); err != nil {
		panic(err)
	}
}

func useSetup(t *testing.T, options siteregistry.Options, scripts files) {
	options.Setup, options.Scripts = gopherSetup, scripts.fs()
	use(t, options)
}

func TestSetupLoadsGopherLuasModules(t *testing.T) {
	for body, want := range map[string]string{
		`return require("json").encode{list = {1, 2.5, "x"}, nested = {a = {b = true}}}`:                 `{"list":[1,2.5,"x"],"nested":{"a":{"b":true}}}`,
		`local t = require("json").decode('{"a":[1,2]}') table.insert(t.a, 1, t.b or 0) return shout(t)`: `{"A":[0,1,2]}`,
		`return require("json").encode(v)`:                                                               `{"from":["Go"]}`,
		`local t = {} t[3], t[2], t[1] = 3, 2, 1 return require("json").encode(t)`:                       `[1,2,3]`,
		`local t = {} t.t = t return select(2, require("json").encode(t)):match("recursively nested")`:   "recursively nested",
		`return servers.describe{name = region, max_conns = 8, backends = {{host = "a"}, {host = "b"}}}`: "{eu 8 [{a} {b}]}",
		`return tostring(require("servers") == servers) .. counter:next() .. counter:next()`:             "true12",
		`return select(2, pcall(function() servers.describe{max_conns = {1}} end))`:                      "m.lua:1: bad server",
		`return select(2, pcall(function() servers.describe(1) end))`:                                    "m.lua:1: bad argument #1 to describe (table expected, got number)",
	} {
		useSetup(t, siteregistry.Options{}, files{"m.lua": module(body)})
		got(call(map[string]any{"from": []string{"Go"}})).is(t, want)
	}
}

func TestAModulesTablesCrossToGo(t *testing.T) {
	useSetup(t, siteregistry.Options{}, files{"m.lua": module(`return require("json").decode('{"a":[true,"x"]}')`)})
	equal(t, fmt.Sprint(got(call()).must(t)), "map[a:[true x]]")
}

func TestSetupRunsForEachSetOfGlobals(t *testing.T) {
	const body = `local before = region .. counter:next() .. tostring(require("json").mark)
		region, require("json").mark = "changed", true
		return before`
	useSetup(t, siteregistry.Options{}, files{"m.lua": module(body), "fresh.lua": body})
	got(call()).is(t, "eu1nil")
	for range 2 {
		got(run("fresh", nil)).is(t, "eu1nil")
	}
	got(call()).is(t, "changed2true")
	fork := registry.Fork(nil)
	defer fork.Close()
	registry = fork
	got(call()).is(t, "eu1nil")
}

func TestModulesHaveTheCallsContextAndLimits(t *testing.T) {
	useSetup(t, siteregistry.Options{MaxMemory: 8 << 20}, files{
		"who.lua":   `function check() return #user() end`,
		"spin.lua":  `function check() while true do try(function() while true do end end) end end`,
		"hoard.lua": `function check() local t, text = {}, "[" .. ("1,"):rep(9999) .. "1]" while true do t[#t + 1] = require("json").decode(text) end end`,
	})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := runCheck(ctx, "spin", 0); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	got(runCheck(t.Context(), "hoard", 0)).fails(t, "not enough memory")
	got(runCheck(context.WithValue(t.Context(), setupKey{}, "ada"), "who", 0)).is(t, 3)
}

func TestAFailedSetupFailsTheCall(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{"m.lua": module("")}.fs(), Setup: func(*lua.LState) { panic("no database") }})
	got(call()).fails(t, "no database")
}
