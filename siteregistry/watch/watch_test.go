// On Windows, fsnotify answers over channels, which cannot leave a synctest bubble.
//go:build !windows

package watch

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/luaweave/luaweave/siteregistry"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// The test sends the events and owns the clock, so it knows when the watcher has
// done all that it will.
func TestOnlyAChangedScriptReloads(t *testing.T) {
	dir := t.TempDir()
	save(t, filepath.Join(dir, "m.lua"), "return 1")
	system, err := fsnotify.NewWatcher()
	must(t, err)
	defer system.Close()

	synctest.Test(t, func(t *testing.T) {
		events := *system
		events.Events, events.Errors = make(chan fsnotify.Event), nil
		w := &Watcher{dir: dir, events: &events, done: make(chan struct{})}
		seen, err := w.survey()
		must(t, err)
		registry := siteregistry.New(siteregistry.Options{Scripts: os.DirFS(dir)})
		defer registry.Close()
		reloads := make(chan error, 10)
		go w.run(t.Context(), registry, seen, func(err error) { reloads <- err })

		for _, step := range []struct {
			name, text string
			reloads    int // so far
		}{
			{"m.lua", "return 1", 0},
			{".m.lua.swp", "x", 0},
			{".hidden.lua", "x", 0},
			{"notes.txt", "x", 0},
			{"m.lua", "return 2", 1},
			{"m.lua", "return 2", 1},
		} {
			path := filepath.Join(dir, step.name)
			save(t, path, step.text)
			events.Events <- fsnotify.Event{Name: path, Op: fsnotify.Create}
			time.Sleep(2 * quiet)
			synctest.Wait()
			if len(reloads) != step.reloads {
				t.Fatalf("after %+v, got %d reloads", step, len(reloads))
			}
		}
	})
}
