//go:build !luaweave_lua54

package suite

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

func TestModuleFunctionWorksWithEverySearcher(t *testing.T) {
	const source, bare = `module(..., package.seeall) function name() return tostring(_NAME) end`, `module(...) function name() return _NAME end`
	dir := t.TempDir()
	succeeds(t, os.WriteFile(filepath.Join(dir, "disk.lua"), []byte(bare), 0o600))
	use(t, siteregistry.Options{Trusted: true, Scripts: files{"script.lua": source, "m.lua": module(`
		package.path, package.preload.early = v .. "/?.lua", loadstring(select(2, ...))
		return { require("early").name(), require("script").name(), require("disk").name() }`)}.fs()})
	got(call(dir, bare)).is(t, []any{"early", "script", "disk"})
}

func TestCoroutineKeepsItsEnvironment(t *testing.T) {
	function(t, `
		co = co or coroutine.wrap(function()
			local getfenv, yield = getfenv, coroutine.yield
			setfenv(0, { name = "own" })
			while true do yield(getfenv(0).name) end
		end)
		return { co(), co(), getfenv(0) == _G }`)
	for range 2 {
		got(call()).is(t, []any{"own", "own", true})
	}
}
