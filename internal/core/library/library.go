// Package library finds scripts, and compiles each one once for any number of VMs.
package library

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"syscall"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/script"
)

// A Script is a compiled file.
type Script struct {
	Path   string
	Source []byte
	Chunk  *engine.Chunk
}

// A Shelf holds the scripts that one Go package embeds.
type Shelf struct {
	Package string
	Files   fs.FS
}

// A Library is one version of a registry's scripts: once found, a module stays
// as it was. It keeps nothing about a module that is missing or does not
// compile. It is safe for concurrent use.
type Library struct {
	supplied fs.FS
	embedded func() []Shelf

	mu       sync.Mutex
	byModule map[string]*Script
	byPath   map[string]*Script
}

// New returns a library that searches supplied, which may be nil, before the
// embedded scripts.
func New(supplied fs.FS, embedded func() []Shelf) *Library {
	return &Library{supplied: supplied, embedded: embedded, byModule: map[string]*Script{}, byPath: map[string]*Script{}}
}

// Modules returns the names that have been found, sorted.
func (l *Library) Modules() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.byModule))
}

// Find returns a module's script, or nil if there is none.
func (l *Library) Find(module string) (*Script, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.byModule[module]; s != nil {
		return s, nil
	}
	path, file, err := l.locate(script.Paths(module))
	if path == "" || err != nil {
		return nil, err
	}
	s := l.byPath[path]
	if s == nil {
		s = &Script{Path: path, Source: script.Source(file)}
		if s.Chunk, err = engine.Compile(s.Source, path); err != nil {
			return nil, err
		}
		l.byPath[path] = s
	}
	l.byModule[module] = s
	return s, nil
}

// locate reads the first of paths that is supplied, or else embedded.
func (l *Library) locate(paths []string) (path string, file []byte, err error) {
	if l.supplied != nil {
		if path, file, err = readFirst(l.supplied, paths); path != "" || err != nil {
			return path, file, err
		}
	}
	var owner string
	for _, shelf := range l.embedded() {
		p, f, err := readFirst(shelf.Files, paths)
		switch {
		case err != nil:
			return "", nil, err
		case p == "":
		case path == "":
			path, file, owner = p, f, shelf.Package
		case shelf.Package != owner: // a package and its tests may embed the same folder
			return "", nil, fmt.Errorf("module %q is embedded twice, by %s (%s) and by %s (%s); rename one",
				script.Module(path), owner, path, shelf.Package, p)
		}
	}
	return path, file, nil
}

func readFirst(files fs.FS, paths []string) (path string, file []byte, err error) {
	for _, path := range paths {
		file, err := fs.ReadFile(files, path)
		if err == nil {
			return path, file, nil
		}
		if !slices.ContainsFunc(absences, func(absence error) bool { return errors.Is(err, absence) }) {
			return "", nil, err
		}
	}
	return "", nil, nil
}

// absences are the ways in which a file system says that a name is not a file.
var absences = []error{fs.ErrNotExist, fs.ErrInvalid, syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG}
