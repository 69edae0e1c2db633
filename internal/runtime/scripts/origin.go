package scripts

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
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
	return Origin{s, l.fileOf(s)}, true
}

func (l *Library) fileOf(s *Script) string {
	if s.dir != nil {
		if dir := s.dir(); dir != "" {
			return filepath.Join(dir, filepath.FromSlash(s.Path))
		}
		return ""
	}
	// Any other file system may be slow, or count its reads, so it is not asked again.
	if kind := strings.TrimPrefix(reflect.TypeOf(l.supplied).String(), "*"); !strings.HasPrefix(kind, "os.") && !strings.HasPrefix(kind, "fs.") {
		return ""
	}
	f, err := l.supplied.Open(s.Path)
	if err != nil {
		return ""
	}
	defer f.Close()
	onDisk, ok := f.(*os.File)
	if !ok {
		return ""
	}
	file, _ := filepath.Abs(onDisk.Name())
	return file
}
