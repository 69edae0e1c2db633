package suite

import (
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/luaweave/luaweave/siteregistry"
)

// An editable is a set of scripts that can be replaced while it is being read.
type editable struct{ current atomic.Pointer[fstest.MapFS] }

func (e *editable) Open(name string) (fs.File, error) { return e.current.Load().Open(name) }

func (e *editable) set(scripts files) { e.current.Store(new(scripts.fs())) }

func edit(t *testing.T, vms int, scripts files) *editable {
	e := &editable{}
	e.set(scripts)
	use(t, siteregistry.Options{Scripts: e, VMs: vms})
	return e
}

// version returns scripts whose function tells its own version and its helper's.
func version(n int) files {
	return files{
		"m.lua":      complete(fmt.Sprintf(`calls = (calls or 0) + 1 if v then v() end return { %d, (require "helper"), calls }`, n)),
		"helper.lua": fmt.Sprintf(`return %d`, n),
		"chunk.lua":  fmt.Sprintf(`return %d`, n),
	}
}

func TestReloadSwitchesEveryScriptInUse(t *testing.T) {
	scripts := edit(t, 1, version(1))
	got(call()).is(t, []any{1.0, 1.0, 1.0})
	got(run("chunk", nil)).is(t, 1.0)
	scripts.set(version(2))
	got(call()).is(t, []any{1.0, 1.0, 2.0})
	succeeds(t, registry.Reload(t.Context()))
	scripts.set(version(3)) // too late: everything in use was read by the reload
	got(call()).is(t, []any{2.0, 2.0, 1.0})
	got(run("chunk", nil)).is(t, 2.0)
}

func TestFailedReloadKeepsTheOldVersion(t *testing.T) {
	scripts := edit(t, 2, version(1))
	got(call()).must(t)
	got(run("chunk", nil)).must(t)
	for path, broken := range map[string]struct{ source, why string }{
		"helper.lua": {`return (`, "helper.lua:1:"},
		"chunk.lua":  {`return )`, "chunk.lua:1:"},
		"m.lua":      {`return {}`, `m.lua has no function "f"`},
	} {
		next := version(2)
		next[path] = broken.source
		scripts.set(next)
		fails(t, registry.Reload(t.Context()), broken.why)
		equal(t, got(call()).must(t).([]any)[:2], []any{1.0, 1.0})
	}
}

func TestDeletedScriptMattersOnlyIfASiteNamesIt(t *testing.T) {
	scripts := edit(t, 1, version(1))
	got(run("chunk", nil)).must(t)
	scripts.set(files{"m.lua": complete(``)})
	succeeds(t, registry.Reload(t.Context()))
	_, err := run("chunk", nil)
	wraps(t, err, siteregistry.ErrNotFound)
	scripts.set(files{})
	wraps(t, registry.Reload(t.Context()), siteregistry.ErrNotFound)
}

func TestCallInFlightFinishesOnItsVersion(t *testing.T) {
	scripts := edit(t, 1, version(1))
	got(call()).must(t)
	got(call(func() {
		scripts.set(version(2))
		succeeds(t, registry.Reload(t.Context()))
		got(call()).is(t, []any{1.0, 1.0, 3.0}) // it is part of the call in flight
		inParallel(1, func(int) { got(call()).is(t, []any{2.0, 2.0, 1.0}) })
	})).is(t, []any{1.0, 1.0, 3.0})
	got(call()).is(t, []any{2.0, 2.0, 2.0})
}

func TestReloadUnderLoad(t *testing.T) {
	scripts := edit(t, 3, version(0))
	got(call()).must(t)
	var published atomic.Int64
	var callers sync.WaitGroup
	const last = 20
	for range 8 {
		callers.Go(func() {
			for least := int64(0); least < last; {
				least = published.Load()
				result, err := call()
				if versions, _ := result.([]any); err != nil || versions[0] != versions[1] || versions[0].(float64) < float64(least) {
					t.Errorf("got %v, %v, after version %d", result, err, least)
					return
				}
			}
		})
	}
	for n := 1; n <= last; n++ {
		scripts.set(version(n))
		if err := registry.Reload(t.Context()); err != nil {
			t.Error(err)
		}
		published.Store(int64(n))
	}
	callers.Wait()
}

func TestReloadsLeaveMemoryFlat(t *testing.T) {
	edit(t, 1, version(1))
	staysFlat(t, 1000, func() {
		succeeds(t, registry.Reload(t.Context()))
		got(call()).must(t)
	})
}
