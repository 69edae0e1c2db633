package native

import (
	"os/exec"
	"strings"
	"testing"
)

func TestBuildsThatCannotWork(t *testing.T) {
	for _, test := range []struct{ cgo, tags, want string }{
		{"0", "luaweave_lua54", "set CGO_ENABLED=1"},
		{"0", "luaweave_luajit", "set CGO_ENABLED=1"},
		{"1", "luaweave_lua54,luaweave_luajit", "build with only one of the tags"},
	} {
		build := exec.Command("go", "build", "-tags", test.tags, "..")
		build.Env = append(build.Environ(), "CGO_ENABLED="+test.cgo)
		if out, err := build.CombinedOutput(); err == nil || !strings.Contains(string(out), test.want) {
			t.Errorf("CGO_ENABLED=%s, -tags %s: want a failure that says %q, got:\n%s", test.cgo, test.tags, test.want, out)
		}
	}
}
