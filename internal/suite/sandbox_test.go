package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

func TestLibrariesAreClosedByDefault(t *testing.T) {
	for _, name := range strings.Fields(`io dofile loadfile newproxy jit ffi os.exit os.execute os.getenv os.remove
		os.rename os.tmpname os.setlocale debug.sethook debug.getinfo debug.getregistry package.loadlib string.dump`) {
		evaluates(t, `return `+name+` == nil`, true)
	}
	for _, name := range strings.Fields(`os.time os.date os.clock os.difftime debug.traceback coroutine.wrap math.floor table.sort`) {
		evaluates(t, `return type(`+name+`)`, "function")
	}
	for _, name := range []string{"ffi", "io", "jit", "dkjson"} {
		raises(t, `require "`+name+`"`, "not found:\n\tno field package.preload['"+name+"']\n\tno script '"+name+".lua'")
	}
	evaluates(t, `return (loadstring or load)("\27Lua") == nil and (loadstring or load)("\27LJ") == nil`, true)
}

func TestTrustedOpensTheRest(t *testing.T) {
	dir := t.TempDir()
	succeeds(t, os.WriteFile(filepath.Join(dir, "ondisk.lua"), []byte(`local a, b = 1, 2 a, b = b, a return a .. b`), 0o600))
	t.Setenv("LUAWEAVE_TEST", "set")
	use(t, siteregistry.Options{Trusted: true, Scripts: files{"m.lua": module(`
		package.path = v .. "/?.lua"
		local file = assert(io.open(v .. "/ondisk.lua"))
		local first = file:read(5)
		file:close()
		return { first, os.getenv("LUAWEAVE_TEST"), (require "ondisk"), dofile(v .. "/ondisk.lua"), type(debug.getinfo) }`),
	}.fs()})
	got(call(dir)).is(t, []any{"local", "set", "21", "21", "function"})
}

func TestNoScriptEndsTheProcess(t *testing.T) {
	for _, body := range []string{
		`return #("x"):rep(2^30)`,
		`return #("x"):rep(2^20):rep(2^20)`,
		`local s = ("x"):rep(2^27) while true do s = s .. s end`,
		`local s = ("x"):rep(2^27) return #table.concat({ s, s, s })`,
	} {
		raises(t, body, "resulting string too large")
	}
	raises(t, `return ("%999999999d"):format(1)`, "invalid")
	raises(t, `return `+strings.Repeat("{", 100_000)+strings.Repeat("}", 100_000), "m.f: ")
	raises(t, `return assert((loadstring or load)("return " .. ("("):rep(100000) .. "1" .. (")"):rep(100000)))`, "m.f: ")
	raises(t, `local t = setmetatable({}, { __index = function(t, k) return t[k] + 1 end }) return t.x`, "overflow")
}
