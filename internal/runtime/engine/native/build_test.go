package native

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestBuildsThatCannotWork(t *testing.T) {
	// There, the name "lua" leads to LuaJIT.
	wrong := t.TempDir()
	if err := os.WriteFile(filepath.Join(wrong, "lua.pc"), []byte("Name: lua\nDescription: lua\nVersion: 5.1\nRequires: luajit\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ cgo, tags, want string }{
		{"0", "luaweave_lua54", "set CGO_ENABLED=1"},
		{"0", "luaweave_luajit", "set CGO_ENABLED=1"},
		{"1", "luaweave_lua54,luaweave_luajit", "build with only one of the tags"},
		{"1", "luaweave_lua54,luaweave_pkg_lua", "needs Lua 5.4"},
	} {
		build := exec.Command("go", "build", "-tags", test.tags, "..")
		build.Env = append(build.Environ(), "CGO_ENABLED="+test.cgo, "PKG_CONFIG_PATH="+wrong)
		if out, err := build.CombinedOutput(); err == nil || !strings.Contains(string(out), test.want) {
			t.Errorf("CGO_ENABLED=%s, -tags %s: want a failure that says %q, got:\n%s", test.cgo, test.tags, test.want, out)
		}
	}
}
