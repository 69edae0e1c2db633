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
	w.ways, w.unreadable = waysTo(w.dir), nil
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
	if err := s.watcher.events.Add(dir); err != nil {
		return &fs.PathError{Op: "watch", Path: dir, Err: err}
	}
	return nil
}

// visit surveys path, which is reached through the real folders in above.
func (s *surveyor) visit(path string, above []string) error {
	info, err := os.Stat(path)
	if err != nil {
		return s.passOver(err, path, above)
	}
	real, err := filepath.EvalSymlinks(path)
	switch {
	case err != nil || slices.Contains(above, real):
		return err
	case info.IsDir():
		return s.visitFolder(path, real, above)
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

func (s *surveyor) visitFolder(path, real string, above []string) error {
	// The watch comes first, so that no change is missed.
	if err := s.watch(real); err != nil {
		return s.passOver(err, path, above)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return s.passOver(err, path, above)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		// An entry may be gone already, or be a link to nothing.
		if err := s.visit(filepath.Join(path, entry.Name()), append(above, real)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// passOver returns err, unless it says that something below the watched folder,
// such as lost+found, is closed to us. No script can be loaded from there either.
func (s *surveyor) passOver(err error, path string, above []string) error {
	if len(above) == 0 || !errors.Is(err, fs.ErrPermission) {
		return err
	}
	parent := above[len(above)-1]
	s.watcher.unreadable = append(s.watcher.unreadable, parent, filepath.Join(parent, filepath.Base(path)))
	return nil
}
