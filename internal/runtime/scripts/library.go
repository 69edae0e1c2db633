package scripts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/luaweave/luaweave/internal/script"
)

// MaxCached bounds the weight of the scripts that are kept only because they were
// run lately, by a name that the program's input may have chosen.
const MaxCached = 8 << 20

// readGrace is how long a read may go on once its caller's context is done, so
// that a late require does not tear a call that would have ended in time.
const readGrace = 20 * time.Millisecond

// Embedded holds the scripts that one Go package embeds.
type Embedded struct {
	Package string
	Files   fs.FS
	Dir     func() string // the folder that they were embedded from, or ""
}

// A Lifetime says how long a library keeps a script.
type Lifetime bool

const (
	Lasting Lifetime = true  // as long as the library lasts
	Cached  Lifetime = false // until others crowd it out
)

// A Library is one version of a registry's scripts: their text at one moment, and
// what has been compiled of it. It keeps nothing about a module that is missing or does
// not compile. It is safe for concurrent use, and no read holds up another.
type Library struct {
	// Number is higher in a library that began to read later.
	Number uint64

	supplied fs.FS
	embedded func() []Embedded

	mu       sync.Mutex
	listing  *listing // nil until it is read
	byModule map[string]*Script
	byPath   map[string]*Script
	cached   Cache[string, *Script]
	reading  map[string]*reading
}

// A reading is the search for one module, which any number of callers may await.
type reading struct {
	done   chan struct{}
	script *Script
	err    error
}

// everything is the module by which the listing is read. No script has that name.
const everything = "\x00"

var libraries atomic.Uint64

// NewLibrary returns a library that searches supplied, which may be nil, before
// the embedded scripts. It reads them when it is first asked for one.
func NewLibrary(supplied fs.FS, embedded func() []Embedded) *Library {
	l := &Library{
		Number: libraries.Add(1), supplied: supplied, embedded: embedded, cached: Cache[string, *Script]{Limit: MaxCached},
		byModule: map[string]*Script{}, byPath: map[string]*Script{}, reading: map[string]*reading{},
	}
	if supplied == nil {
		l.listing = new(listing)
	}
	return l
}

// Read reads the text of the scripts, unless that is done. It gives up with the error of
// ctx, which may be nil.
func (l *Library) Read(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.listing != nil {
		return nil
	}
	return l.read(ctx, everything).err
}

// MayWait reports whether finding a module would read from the supplied scripts.
func (l *Library) MayWait(module string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.supplied != nil && l.known(module) == nil
}

func (l *Library) known(module string) *Script {
	if s := l.byModule[module]; s != nil {
		return s
	}
	s, _ := l.cached.Get(module)
	return s
}

// Find returns a module's script, or nil if there is none. It gives up with the
// error of ctx, which may be nil.
func (l *Library) Find(ctx context.Context, module string, lifetime Lifetime) (*Script, error) {
	if err := l.Read(ctx); err != nil || module == everything {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.known(module)
	if s == nil {
		r := l.read(ctx, module)
		if r.script == nil {
			return nil, r.err
		}
		s = r.script
	}
	if first := l.byPath[s.Path]; first != nil {
		s = first
	}
	if lifetime == Lasting {
		l.byModule[module], l.byPath[s.Path] = s, s
		l.cached.Delete(module)
	}
	return s, nil
}

// read joins or starts the reading of a module. It unlocks l.mu meanwhile.
func (l *Library) read(ctx context.Context, module string) *reading {
	r, joining := l.reading[module]
	if !joining {
		r = &reading{done: make(chan struct{}), err: errors.New("Options.Scripts ended its goroutine")}
		l.reading[module] = r
	}
	l.mu.Unlock()
	defer l.mu.Lock()

	var expired <-chan struct{}
	if ctx != nil && l.supplied != nil {
		expired = ctx.Done()
	}
	if !joining && expired == nil {
		l.fill(r, module)
	} else if !joining {
		go l.fill(r, module) // an fs.FS takes no context
	}
	select {
	case <-r.done:
		return r
	case <-expired:
	}
	select {
	case <-r.done:
		return r
	case <-time.After(readGrace):
		return &reading{err: fmt.Errorf("reading Options.Scripts: %w", ctx.Err())}
	}
}

func (l *Library) fill(r *reading, module string) {
	var listed *listing
	defer func() {
		if p := recover(); p != nil {
			r.err = fmt.Errorf("Options.Scripts: panic: %v", p)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if delete(l.reading, module); r.script != nil {
			l.cached.Put(module, r.script, r.script.Weight())
		} else if listed != nil {
			l.listing = listed
		}
		close(r.done)
	}()
	if module == everything {
		listed, r.err = readListing(l.supplied)
		return
	}
	path, file, dir, err := l.locate(script.Paths(module))
	if r.err = err; path != "" {
		if r.script, r.err = Compile(path, file); r.err == nil {
			r.script.dir = dir
		}
	}
}

// locate reads the first of paths that is supplied, or else embedded from a dir, or else
// supplied since the listing.
func (l *Library) locate(paths []string) (path string, file []byte, dir func() string, err error) {
	asked := slices.ContainsFunc(paths, l.listing.couldMiss)
	for _, path := range paths {
		if text, ok := l.listing.texts[path]; ok {
			return path, []byte(text.Value()), nil, nil
		}
		if l.listing.couldMiss(path) {
			if path, file, err = readFirst(l.supplied, []string{path}); path != "" || err != nil {
				return path, file, nil, err
			}
		}
	}
	var owner string
	for _, e := range l.embedded() {
		p, f, err := readFirst(e.Files, paths)
		switch {
		case err != nil:
			return "", nil, nil, err
		case p == "":
		case path == "":
			path, file, dir, owner = p, f, e.Dir, e.Package
		case e.Package != owner: // a package and its tests may embed the same folder
			return "", nil, nil, fmt.Errorf("module %q is embedded twice, by %s (%s) and by %s (%s); rename one",
				script.Module(path), owner, path, e.Package, p)
		}
	}
	if path == "" && l.supplied != nil && !asked {
		path, file, err = readFirst(l.supplied, paths)
	}
	return path, file, dir, err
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
