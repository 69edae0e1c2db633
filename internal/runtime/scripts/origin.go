package scripts

import (
	"io/fs"
	"os"
	"path/filepath"
)

// An Origin is a script and where it was read from.
type Origin struct {
	*Script
	// File is its path on disk, or "" if that is not known. That of an embedded script
	// is as Go's own stack traces would give it, so -trimpath makes it relative.
	File string
}

// Origin returns that of a script which the library has, by its path.
func (l *Library) Origin(path string) (Origin, bool) {
	l.mu.Lock()
	s := l.byPath[path]
	for _, cached := range l.cached.All() {
		if s == nil && cached.Path == path {
			s = cached
		}
	}
	l.mu.Unlock()
	if s == nil {
		return Origin{}, false
	}
	return Origin{s, l.fileOf(path)}, true
}

func (l *Library) fileOf(path string) string {
	if l.supplied != nil {
		if f, err := l.supplied.Open(path); err == nil {
			defer f.Close()
			if onDisk, ok := f.(*os.File); ok {
				file, _ := filepath.Abs(onDisk.Name())
				return file
			}
			return ""
		}
	}
	for _, e := range l.embedded() {
		if _, err := fs.Stat(e.Files, path); err == nil && e.Dir() != "" {
			return filepath.Join(e.Dir(), filepath.FromSlash(path))
		}
	}
	return ""
}
