package debugger

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-dap"

	"github.com/luaweave/luaweave/internal/runtime/inspect"
	"github.com/luaweave/luaweave/internal/script"
)

// A source is what the client names a script by: a path on its own machine, or else
// the reference that it was given.
type source struct {
	given  string // as the client spells it
	path   string // with slashes
	script *inspect.Script
}

func (s *session) sourceFrom(from *dap.Source) source {
	if known := s.references.script(from.SourceReference); known != nil {
		return source{path: known.Path, script: known}
	}
	return source{given: from.Path, path: strings.ReplaceAll(from.Path, `\`, "/")}
}

// textOf returns the Lua of a file, if this machine has it.
func textOf(file string) ([]byte, bool) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(file) {
		return nil, false
	}
	text, err := os.ReadFile(file)
	return script.Source(text), err == nil
}

func (s source) text() ([]byte, bool) {
	if s.script != nil {
		return s.script.Source, true
	}
	return textOf(s.given)
}

// is reports whether the source is a script's. If both are files here, they must be one
// file, or a script's copy elsewhere. Otherwise the script's path must end the source's.
func (s source) is(running *inspect.Script) bool {
	if s.script != nil {
		return s.script.Path == running.Path && bytes.Equal(s.script.Source, running.Source)
	}
	text, local := s.text()
	if _, onDisk := textOf(running.File); local && onDisk {
		a, errA := os.Stat(s.given)
		b, errB := os.Stat(running.File)
		if errA == nil && errB == nil && os.SameFile(a, b) {
			return true
		}
	}
	return strings.HasSuffix("/"+s.path, "/"+running.Path) && (!local || bytes.Equal(text, running.Source))
}

// sourceOf returns a file that the client has with the script's text, or else a
// reference by which it can ask for that.
func (s *session) sourceOf(running *inspect.Script) *dap.Source {
	name, remote := path.Base(running.Path), false
	for _, m := range s.breakpoints.Load().sources {
		text, local := m.text()
		if m.script == nil && m.is(running) && (!local || bytes.Equal(text, running.Source)) {
			return &dap.Source{Name: name, Path: m.given}
		}
		remote = remote || !local && path.Ext(m.path) == ".lua"
	}
	if text, ok := textOf(running.File); ok && !remote && bytes.Equal(text, running.Source) {
		return &dap.Source{Name: name, Path: running.File}
	}
	return &dap.Source{Name: name, SourceReference: s.references.of(running), Origin: "as the program has it"}
}

// references numbers the scripts that the client has no file of, from 1.
type references struct {
	mu      sync.Mutex
	scripts []*inspect.Script
}

func (r *references) of(s *inspect.Script) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.scripts, s) {
		r.scripts = append(r.scripts, s)
	}
	return slices.Index(r.scripts, s) + 1
}

func (r *references) script(reference int) *inspect.Script {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reference < 1 || reference > len(r.scripts) {
		return nil
	}
	return r.scripts[reference-1]
}
