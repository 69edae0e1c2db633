// Package emit writes the generated Go of a woven package: a body for each site,
// a server for each export, one codec for each type, and the descriptions of
// what Lua may reach.
//
// Code is written on demand. Asking for the name of a codec, say, queues its
// declaration, so recursive types need no special care and nothing unused is written.
package emit

import (
	"fmt"
	"go/format"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/stubs"
)

// An Emitter writes the files of one package, its own test files included.
type Emitter struct {
	names    namer
	pkgVar   string // the package's bridge.Package, once the first file has declared it
	base     *file  // the first file, whose declarations the others use
	borrowed map[portableKey]string

	hidesPredeclared bool // the package declares a name such as string or any
}

// A Scope holds the names in a package's source. It covers every build, so that
// generated code is the same whichever it is generated in.
type Scope struct {
	Mentioned map[string]bool // every identifier
	Declared  map[string]bool // those declared at package level
}

// New returns an emitter whose code collides with no name in scope.
func New(scope Scope) *Emitter {
	return &Emitter{
		names:            namer{Scope: scope, count: map[string]int{}, given: map[string]bool{}},
		hidesPredeclared: slices.ContainsFunc(types.Universe.Names(), scope.hidesType),
	}
}

// A Group is the declarations whose generated code shares a file. The first
// group of a package must be in every build that any other is in.
type Group struct {
	Package *analysis.Package // as loaded in a build that has the whole group
	Decls   []*analysis.Decl  // its registry and folders of scripts too
	Name    string            // a word that sets a later group's names apart, such as "windows"

	// Linkname is for files to commit: sites get their bodies by go:linkname,
	// hotfix functions have no prologue, and stale code fails to compile.
	Linkname bool
	// InModule reports whether a package is in the same module as this one.
	InModule func(*types.Package) bool
	// Native says that the stubs are written too. If not, a native build fails.
	Native bool
}

// Output is a generated file, and how to weave the source beside it.
type Output struct {
	Source   []byte                    // from the package clause on
	Sites    map[*analysis.Site]string // the function, of the same signature, that a body calls
	Hotfixes map[*analysis.Hotfix]Prologue
	Stubs    []stubs.Signature
}

// A Prologue is `if Guard.Patched() { return Call(receiver, arguments...) }`.
type Prologue struct{ Guard, Call string }

// The sections of a file, in order.
type section int

const (
	packageSection section = iota
	siteSection
	exportSection
	serverSection
	codecSection
	typeSection
	stubSection
	guardSection
	sections
)

// A file is the state of one being written.
type file struct {
	*Emitter
	Group
	Output
	imports *imports
	locals  map[string]string
	scope   []string // the parameters of the function being written, which no local may hide

	text     [sections]strings.Builder
	section  section
	queue    []func()
	declared map[key]string
	stubs    stubSet
	guarded  map[string]bool
}

// File writes a group's file.
func (e *Emitter) File(g Group) (*Output, error) {
	f := &file{
		Emitter:  e,
		Group:    g,
		Output:   Output{Sites: map[*analysis.Site]string{}, Hotfixes: map[*analysis.Hotfix]Prologue{}},
		imports:  newImports(g.Package.Types, &e.names),
		locals:   map[string]string{},
		declared: map[key]string{},
		guarded:  map[string]bool{},
	}
	e.names.suffix = ""
	if e.base == nil {
		e.base = f
	} else {
		e.names.suffix = title(g.Name)
	}
	f.writePackage()
	for i := 0; i < len(f.queue); i++ {
		f.queue[i]()
	}

	var source strings.Builder
	fmt.Fprintf(&source, "package %s\n\n%s\n", g.Package.Types.Name(), f.imports.declaration())
	for i := range f.text {
		source.WriteString(f.text[i].String())
	}
	var err error
	f.Source, err = format.Source([]byte(source.String()))
	if err == nil && unsettled.Match(f.Source) {
		f.Source, err = format.Source(f.Source)
	}
	if err != nil {
		return nil, fmt.Errorf("generated code does not parse: %w", err)
	}
	f.Stubs = f.stubs.list
	return &f.Output, nil
}

// unsettled matches a body that gofmt has left on the last line of a header that
// it broke up, for a struct type in it. A second run moves the body.
var unsettled = regexp.MustCompile(`\n\t*}.* { return `)

// line writes one line. In format, @ stands for the bridge package's qualifier,
// and $name for a local variable. Only the arguments may hold users' text.
func (f *file) line(format string, args ...any) { f.write(format+"\n", args...) }

// write is like line, for a part of one.
func (f *file) write(format string, args ...any) {
	f.text[f.section].WriteString(f.sprintf(format, args...))
}

func (f *file) sprintf(format string, args ...any) string {
	format = placeholder.ReplaceAllStringFunc(format, func(match string) string {
		if match == "@" {
			return f.imports.qualifier(bridgePackage) + "."
		}
		return f.local(match[1:])
	})
	return fmt.Sprintf(format, args...)
}

// later writes to a section once the declaration being written is finished.
func (f *file) later(s section, write func()) {
	f.queue = append(f.queue, func() {
		f.section = s
		f.line("")
		write()
	})
}

// selected returns those of a package's declarations that are in the group.
func selected[T any](in map[*analysis.Decl]bool, all []T, decl func(T) *analysis.Decl) []T {
	return slices.DeleteFunc(slices.Clone(all), func(d T) bool { return !in[decl(d)] })
}
