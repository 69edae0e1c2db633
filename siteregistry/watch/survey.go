package watch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A digest stands for the names and contents of the scripts.
type digest [sha256.Size]byte

// survey reads the folder, and watches exactly the places where a change to it
// would show: fsnotify follows neither subfolders nor links.
func (w *Watcher) survey() (digest, error) {
	s := surveyor{watcher: w, sum: sha256.New(), watched: map[string]bool{}}
	w.ways = waysTo(w.dir)
	for _, way := range w.ways {
		_ = s.watch(filepath.Dir(way)) // if we may read it
	}
	if err := s.visit(w.dir, nil); err != nil {
		return digest{}, fmt.Errorf("watching scripts: %w", err)
	}
	for _, dir := range w.events.WatchList() {
		if !s.watched[dir] {
			_ = w.events.Remove(dir) // it fails only if the folder is gone
		}
	}
	return digest(s.sum.Sum(nil)), nil
}

// waysTo returns the entries on the path to dir that a deployment may replace: its
// own, the symbolic links, and those that are missing. Each is named by the real
// folder that it is in, as its events are.
func waysTo(dir string) (ways []string) {
	for path := dir; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Lstat(path); path != dir && err == nil && info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		if parent, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			ways = append(ways, filepath.Join(parent, filepath.Base(path)))
		}
	}
	return ways
}

type surveyor struct {
	watcher *Watcher
	sum     hash.Hash
	watched map[string]bool
}

func (s *surveyor) watch(dir string) error {
	s.watched[dir] = true
	return s.watcher.events.Add(dir)
}

// visit surveys path, which is reached through the real folders in above.
func (s *surveyor) visit(path string, above []string) error {
	real, err := filepath.EvalSymlinks(path)
	if err != nil || slices.Contains(above, real) {
		return err
	}
	info, err := os.Stat(real)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return s.visitFolder(path, append(above, real))
	case !strings.HasSuffix(path, ".lua"):
		return nil
	}
	if err := s.watch(filepath.Dir(real)); err != nil {
		return err
	}
	text, err := os.ReadFile(real)
	fmt.Fprintf(s.sum, "%q %d\n%s", path, len(text), text)
	return err
}

func (s *surveyor) visitFolder(path string, reals []string) error {
	if err := s.watch(reals[len(reals)-1]); err != nil {
		return err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		// An entry may be gone already, or be a link to nothing.
		if err := s.visit(filepath.Join(path, entry.Name()), reals); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return err
}
