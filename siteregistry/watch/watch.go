// Package watch reloads a registry when the scripts in a folder change.
//
// It is a package of its own so that only programs that use it link fsnotify.
package watch

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
	core "github.com/luaweave/luaweave/internal/runtime/registry"
	"github.com/luaweave/luaweave/siteregistry"
)

// quiet is how long the folder must be left alone before it is read, since a
// save is several steps, between which a file may be missing or half written.
const quiet = 100 * time.Millisecond

// A Watcher reloads a registry until it is closed.
type Watcher struct {
	dir        string
	ways       []string // the entries that would put another folder there, if they were replaced
	unreadable []string // the entries whose permissions, if they changed, could show more scripts
	events     *fsnotify.Watcher
	stop       context.CancelFunc
	done       chan struct{}
}

// Dir watches the .lua files at or below dir, which should be the folder behind
// the registry's Options.Scripts, and calls Reload when their contents change.
// It follows editors that save by renaming, and symbolic links that are swapped,
// as a Kubernetes ConfigMap's are. It passes over a subfolder that it cannot read.
//
// After each reload, report gets its result, one call at a time. A failed reload
// leaves the old scripts serving, so report is the only place where it shows. One
// that is still running at the next change is given up, and not reported.
func Dir(registry *siteregistry.Registry, dir string, report func(error)) (*Watcher, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	w := &Watcher{dir: dir, events: events, done: make(chan struct{})}
	seen, err := w.survey()
	if err != nil {
		events.Close()
		return nil, err
	}
	// A registry that has yet to read its scripts would otherwise take a broken change as its first.
	if runner, _ := (*core.Registry)(registry).Runner(); runner != nil {
		if current := runner.Current(); current != nil {
			_ = current.Library.Read(context.Background()) // its calls report a failure
		}
	}
	if report == nil {
		report = func(error) {}
	}
	var ctx context.Context
	ctx, w.stop = context.WithCancel(context.Background())
	go w.run(ctx, registry, seen, report)
	return w, nil
}

func (w *Watcher) run(ctx context.Context, registry *siteregistry.Registry, seen digest, report func(error)) {
	defer close(w.done)
	giveUp := func() {}
	defer func() { giveUp() }()
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-w.events.Events:
			if w.matters(event) {
				settled = time.After(quiet)
			}
		case <-w.events.Errors: // events were lost, so look anyway
			settled = time.After(quiet)
		case <-settled:
			now, err := w.survey()
			if err == nil && now == seen {
				continue // a reload would only lose the modules' state
			}
			seen = now
			giveUp() // or a script that loops as it loads could never be mended
			giveUp = spawn(ctx, func(ctx context.Context) {
				if err == nil {
					err = registry.Reload(ctx)
				}
				if ctx.Err() == nil {
					report(err)
				}
			})
		}
	}
}

// spawn runs work, and returns the function that cancels it and waits for it.
func spawn(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// matters leaves out what could keep the folder from ever being quiet: its
// neighbours, and writes to files that are not scripts.
func (w *Watcher) matters(event fsnotify.Event) bool {
	switch {
	case strings.HasSuffix(event.Name, ".lua") || slices.Contains(w.ways, event.Name) || slices.Contains(w.unreadable, event.Name):
		return true
	case slices.ContainsFunc(w.ways, func(way string) bool { return filepath.Dir(way) == filepath.Dir(event.Name) }):
		return false
	}
	return event.Has(fsnotify.Create | fsnotify.Rename | fsnotify.Remove)
}

// Close stops the watcher, and waits for it. It must not be called from report.
func (w *Watcher) Close() error {
	w.stop()
	<-w.done
	return w.events.Close()
}
