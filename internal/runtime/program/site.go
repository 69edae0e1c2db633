package program

import (
	"reflect"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A Site describes a woven function, or a method of an [Interface].
type Site struct {
	Package  *Package // nil for a method
	Module   string   // empty if each call names one
	Function string

	TakesRegistry bool
	TakesScript   bool // in place of a module's name
	TakesFunction bool
	Arguments     int // if it does: how many Lua gets, or -1 if that varies

	Run     bool
	Config  bool     // a run whose result may be its globals
	Globals []string // of a run with no function: the names of the arguments

	Lower    string // of a method: its other name
	Optional bool

	number atomic.Int32
}

// IsFixed reports whether the source names the site's module and function.
func (s *Site) IsFixed() bool { return s.Module != "" && !s.TakesFunction }

// Number returns a small number that is the site's alone, or 0 before Numbered.
func (s *Site) Number() int { return int(s.number.Load()) }

var siteNumbers atomic.Int32

// Numbered is like Number, but gives the site one if it has none.
func (s *Site) Numbered() int { return contract.Number(&s.number, &siteNumbers) }

// Sites returns those of the packages that r serves.
func Sites(r Registry) (sites []*Site) {
	for _, f := range filesOf(r) {
		sites = append(sites, f.Sites...)
	}
	return sites
}

// An Interface describes a //lua:interface.
type Interface struct {
	Name    string
	Methods []Site
}

// A Loader lets siteregistry.Load and reflection handle an interface type.
type Loader struct {
	Go        reflect.Type
	Adapter   reflect.Type // the generated struct by which a table implements it
	Interface *Interface
	Codec     convert.Codec
}

// FindLoader returns the first loader that is wanted, or nil.
func FindLoader(wanted func(*Loader) bool) *Loader {
	for _, f := range allFiles() {
		for i := range f.Interfaces {
			if wanted(&f.Interfaces[i]) {
				return &f.Interfaces[i]
			}
		}
	}
	return nil
}

// LoaderOf returns that of an interface type, or nil.
func LoaderOf(t reflect.Type) *Loader { return FindLoader(func(l *Loader) bool { return l.Go == t }) }
