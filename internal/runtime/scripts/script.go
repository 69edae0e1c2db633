// Package scripts finds scripts, and compiles each one once for any number of VMs.
package scripts

import (
	"errors"
	"strings"
	"sync"

	"github.com/luaweave/luaweave/internal/outline"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/script"
)

// ErrSyntax is behind the failure of a script that does not compile.
var ErrSyntax = errors.New("the script does not compile")

type syntaxError struct{ error }

func (syntaxError) Unwrap() error { return ErrSyntax }

// A Script is compiled source.
type Script struct {
	Path  string
	Chunk *engine.Chunk
	// Words has, between spaces, every global that the script can name without
	// computing the name.
	Words  string
	Source []byte // as compiled

	dir     func() string // see Embedded; nil if it was supplied
	globals func() (defines, assigns string)
}

// Compile compiles the contents of a file, which messages know by path.
func Compile(path string, file []byte) (*Script, error) {
	if err := script.CheckEncoding(path, file); err != nil {
		return nil, syntaxError{err}
	}
	source := script.Source(file)
	chunk, err := engine.Compile(source, path)
	if err != nil {
		return nil, syntaxError{err}
	}
	globals := sync.OnceValues(func() (defines, assigns string) {
		o := outline.Of(source)
		return strings.Join(o.Defines, " "), strings.Join(o.Assigns, " ")
	})
	return &Script{Path: path, Chunk: chunk, Words: words(source), Source: source, globals: globals}, nil
}

// Globals returns, between spaces, those that the script's top level assigns, and those that
// its functions do.
func (s *Script) Globals() (defines, assigns string) { return s.globals() }

// Weight is about how many bytes it takes to keep the script ready to run.
func (s *Script) Weight() int { return 2048 + 4*len(s.Source) }
