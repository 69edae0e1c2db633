package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
	"github.com/luaweave/luaweave/siteregistry/watch"
)

// write saves a version of the scripts in a folder.
func write(t *testing.T, dir string, scripts files) {
	for path, source := range scripts {
		path = filepath.Join(dir, path)
		succeeds(t, os.MkdirAll(filepath.Dir(path), 0o700))
		succeeds(t, os.WriteFile(path, []byte(source), 0o600))
	}
}

// watching serves a folder, and returns the function that waits for a reload.
func watching(t *testing.T, dir string) (reloaded func() error) {
	use(t, siteregistry.Options{Scripts: os.DirFS(dir)})
	reports := make(chan error, 100)
	w, err := watch.Dir(registry, dir, func(err error) { reports <- err })
	succeeds(t, err)
	t.Cleanup(func() { w.Close() })
	got(call()).is(t, []any{1.0, 1.0, 1.0})
	return func() error {
		select {
		case err := <-reports:
			return err
		case <-time.After(30 * time.Second):
			return os.ErrDeadlineExceeded
		}
	}
}

// relink points a symbolic link somewhere else in one step.
func relink(t *testing.T, link, target string) {
	succeeds(t, os.Symlink(target, link+"_tmp"))
	succeeds(t, os.Rename(link+"_tmp", link))
}

func TestWatchFollowsEditors(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, version(1))
	reloaded := watching(t, dir)

	for n := 2; n <= 3; n++ {
		write(t, dir, files{"helper.lua.tmp": fmt.Sprint("return ", n)})
		succeeds(t, os.Rename(filepath.Join(dir, "helper.lua.tmp"), filepath.Join(dir, "helper.lua")))
		succeeds(t, reloaded())
		got(call()).is(t, []any{1.0, float64(n), 1.0})
	}

	write(t, dir, files{"helper.lua": `return (`})
	fails(t, reloaded(), "helper.lua:1:")
	got(call()).is(t, []any{1.0, 3.0, 2.0})

	write(t, dir, files{"new/deep.lua": `return 4`, "helper.lua": `return (require "new.deep")`})
	succeeds(t, reloaded())
	write(t, dir, files{"new/deep.lua": `return 5`})
	succeeds(t, reloaded())
	got(call()).is(t, []any{1.0, 5.0, 1.0})
}

func TestWatchFollowsAConfigMap(t *testing.T) {
	dir := t.TempDir()
	publish := func(n int) {
		write(t, filepath.Join(dir, fmt.Sprint("..v", n)), version(n))
		relink(t, filepath.Join(dir, "..data"), fmt.Sprint("..v", n))
		succeeds(t, os.RemoveAll(filepath.Join(dir, fmt.Sprint("..v", n-1))))
	}
	publish(1)
	for path := range version(1) {
		succeeds(t, os.Symlink(filepath.Join("..data", path), filepath.Join(dir, path)))
	}
	reloaded := watching(t, dir)
	for n := 2; n <= 3; n++ {
		publish(n)
		succeeds(t, reloaded())
		got(call()).is(t, []any{float64(n), float64(n), 1.0})
	}
}

func TestWatchFollowsALinkToTheFolder(t *testing.T) {
	dir := t.TempDir()
	current := filepath.Join(dir, "current")
	write(t, filepath.Join(dir, "one"), version(1))
	write(t, filepath.Join(dir, "two"), version(2))
	relink(t, current, "one")
	reloaded := watching(t, current)
	relink(t, current, "two")
	succeeds(t, reloaded())
	got(call()).is(t, []any{2.0, 2.0, 1.0})
}

func TestWatchFollowsALinkAboveTheFolder(t *testing.T) {
	dir := t.TempDir()
	current := filepath.Join(dir, "current")
	publish := func(n int) {
		write(t, filepath.Join(dir, fmt.Sprint("v", n), "rules"), version(n))
		relink(t, current, fmt.Sprint("v", n))
	}
	publish(1)
	reloaded := watching(t, filepath.Join(current, "rules"))
	for n := 2; n <= 3; n++ {
		publish(n)
		succeeds(t, reloaded())
		got(call()).is(t, []any{float64(n), float64(n), 1.0})
	}
}

func TestWatchFollowsAFolderThatComesBack(t *testing.T) {
	app := filepath.Join(t.TempDir(), "app")
	dir := filepath.Join(app, "rules")
	write(t, dir, version(1))
	reloaded := watching(t, dir)
	succeeds(t, os.RemoveAll(app))
	wraps(t, reloaded(), os.ErrNotExist)
	write(t, filepath.Join(app+".new", "rules"), version(2))
	succeeds(t, os.Rename(app+".new", app))
	succeeds(t, reloaded())
	got(call()).is(t, []any{2.0, 2.0, 1.0})
}

// A signal is a writer that sends at each write.
type signal chan struct{}

func (s signal) Write(p []byte) (int, error) {
	s <- struct{}{}
	return len(p), nil
}

func TestWatchGivesUpAReloadThatNeverEnds(t *testing.T) {
	dir, looping, reports := t.TempDir(), make(signal, 1), make(chan error, 1)
	use(t, siteregistry.Options{Scripts: os.DirFS(dir), Stdout: looping})
	w := got(watch.Dir(registry, dir, func(err error) { reports <- err })).must(t)
	defer w.Close()
	write(t, dir, files{"m.lua": `print() while true do end`})
	<-looping
	write(t, dir, version(2))
	succeeds(t, <-reports)
	got(call()).is(t, []any{2.0, 2.0, 1.0})
}

func TestWatchNeedsTheFolder(t *testing.T) {
	_, err := watch.Dir(registry, filepath.Join(t.TempDir(), "absent"), nil)
	wraps(t, err, os.ErrNotExist)
}
