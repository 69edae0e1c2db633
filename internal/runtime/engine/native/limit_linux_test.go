// A sanitizer cannot start with so little address space.
//go:build cgo && !asan && !race && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

func TestCallIsRefusedWhenAddressSpaceRunsOut(t *testing.T) {
	const child = "LUAWEAVE_TEST_CHILD"
	if os.Getenv(child) == "" {
		t.Setenv(child, "1")
		script := `ulimit -v 4000000 && exec "$0" -test.run="^$1$"`
		if out, err := exec.Command("sh", "-c", script, os.Args[0], t.Name()).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	l := newLua(t, contract.Config{})
	f, nothing := l.function(`return function(wait) return wait() end`), l.function(`return function() end`)
	var deeper goFunc
	deeper = func(list) (list, *contract.Raise) {
		defer l.Resume(l.Suspend())
		results, failed := l.call(f, &shallow, deeper)
		if failed != nil {
			runtime.KeepAlive(make([]byte, 256<<20))
			return list{failed.value}, nil
		}
		return results, nil
	}
	equal(t, l.must(l.call(f, &shallow, deeper)), list{"too many calls are under way: the process has no room for another C stack"})
	l.must(l.call(nothing, &shallow))
}
