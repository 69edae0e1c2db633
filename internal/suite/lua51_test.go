//go:build !luaweave_lua54 && !luaweave_luajit

package suite

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

// The prelude stands between a site and the engine, and must change no answer.
func TestSitesGiveTheAnswersOfLua51(t *testing.T) {
	data, err := os.ReadFile("../../testdata/lua51-cases.json")
	succeeds(t, err)
	var cases []struct{ Name, Lua, Want string }
	succeeds(t, json.Unmarshal(data, &cases))
	equal(t, len(cases), 113)

	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			body := "return tostring((function(...) " + c.Lua + "\nend)())"
			use(t, siteregistry.Options{Scripts: files{"case.lua": body, "m.lua": module(body)}.fs()})
			got(run("case", nil)).is(t, c.Want)
			got(call()).is(t, c.Want)
		})
	}
}

func TestModuleNameConflict(t *testing.T) {
	raises(t, `taken = 1 module("taken.part")`, "name conflict for module 'taken.part'")
}
