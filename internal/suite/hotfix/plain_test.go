//go:build !woven

package hotfix

import "testing"

func TestPatchSaysHowToBuild(t *testing.T) {
	use(t)("fix", `return { ["hotfix.Tax"] = function() return 0 end }`)
	fails(t, registry.Patch(t.Context(), "fix"), "build with `luaweave build`")
	equal(t, Tax(100), 20)
}
