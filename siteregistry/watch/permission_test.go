//go:build unix

package watch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

// asUser makes permissions bind the process, even if root runs the tests, and
// returns a folder with a registry on it.
func asUser(t *testing.T) (string, *siteregistry.Registry) {
	const nobody = 65534
	if os.Geteuid() == 0 {
		must(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
	}
	dir := t.TempDir()
	registry := siteregistry.New(siteregistry.Options{Scripts: os.DirFS(dir)})
	t.Cleanup(func() { registry.Close() })
	return dir, registry
}

func restrict(t *testing.T, path string, mode fs.FileMode) {
	must(t, os.Chmod(path, mode))
	t.Cleanup(func() { must(t, os.Chmod(path, 0o700)) })
}

func TestUnreadableSubfoldersArePassedOver(t *testing.T) {
	dir, registry := asUser(t)
	closed, listed := filepath.Join(dir, "lost+found"), filepath.Join(dir, "listed")
	save(t, filepath.Join(closed, "a.lua"), "")
	save(t, filepath.Join(listed, "a.lua"), "")
	restrict(t, closed, 0)
	restrict(t, listed, 0o400)
	if _, err := os.ReadDir(closed); !errors.Is(err, fs.ErrPermission) {
		t.Fatalf("reading a closed folder: got %v", err)
	}

	reloads := make(chan error, 10)
	w, err := Dir(registry, dir, func(err error) { reloads <- err })
	must(t, err)
	defer w.Close()
	reloaded := func() {
		t.Helper()
		select {
		case err := <-reloads:
			must(t, err)
		case <-time.After(30 * time.Second):
			t.Fatal("no reload")
		}
	}
	save(t, filepath.Join(dir, "rules.lua"), "")
	reloaded()
	for _, folder := range []string{closed, listed} {
		must(t, os.Chmod(folder, 0o700))
		reloaded()
	}
}

func TestErrorsNameThePath(t *testing.T) {
	dir, registry := asUser(t)
	root, script, loop := filepath.Join(dir, "a"), filepath.Join(dir, "b", "sub", "m.lua"), filepath.Join(dir, "c", "loop")
	save(t, filepath.Join(root, "m.lua"), "")
	restrict(t, root, 0)
	save(t, script, "")
	restrict(t, script, 0)
	must(t, os.Mkdir(filepath.Dir(loop), 0o700))
	must(t, os.Symlink("loop", loop))

	for folder, path := range map[string]string{"a": root, "b": script, "c": loop} {
		if _, err := Dir(registry, filepath.Join(dir, folder), nil); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want an error that names %s", err, path)
		}
	}
}
