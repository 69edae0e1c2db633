package defs

import (
	"fmt"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/tool/luasource"
)

// A flavor is one of the ways in which packages can show the same Go type.
type flavor uint8

const (
	tableFlavor flavor = iota
	objectFlavor
)

type flavored struct {
	goType string // with import paths
	flavor flavor
	patch  bool
}

var punctuation = regexp.MustCompile(`[^\pL\d_.]+`)

func sanitize(name string) string { return strings.Trim(punctuation.ReplaceAllString(name, "_"), "_") }

// claim returns the first of the names that is free, or else the last with a number.
func (w *writer) claim(names ...string) string {
	last := names[len(names)-1]
	for i := 0; ; i++ {
		name := fmt.Sprintf("%s%d", last, i-len(names)+2)
		if i < len(names) {
			name = names[i]
		}
		if !w.taken[name] {
			w.taken[name] = true
			return name
		}
	}
}

// prefix returns what the names of a package's definitions start with, which is
// also the name of its file: the package's name, if no other has it.
func (w *writer) prefix(pkg *types.Package) string {
	if w.prefixes[pkg.Path()] == "" {
		folder := path.Dir(pkg.Path())
		if pkg.Name() == "main" {
			folder = pkg.Path()
		}
		longer := strings.ReplaceAll(sanitize(path.Base(folder)), ".", "_") + "_" + pkg.Name()
		w.prefixes[pkg.Path()] = w.claim(pkg.Name(), longer)
	}
	return w.prefixes[pkg.Path()]
}

// name returns the name of the class for a Go type.
func (w *writer) name(named *types.Named, f flavor, patch bool) string {
	key := flavored{types.TypeString(named, nil), f, patch}
	if w.names[key] == "" {
		name := sanitize(types.TypeString(named, w.prefix))
		if patch {
			name += ".patched"
		}
		w.names[key] = w.claim(name)
	}
	return w.names[key]
}

// key returns a field's name as an annotation has it.
func key(name string, optional bool) string {
	if !luasource.IsName(name) || slices.Contains([]string{"public", "private", "protected", "package"}, name) {
		name = "[" + quote(name) + "]"
	}
	if optional {
		name += "?"
	}
	return name
}

// quote returns s as a Lua string that stays on its line.
func quote(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if c < ' ' || c == '"' || c == '\\' {
			fmt.Fprintf(&b, `\%03d`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}

func field(doc, name string, optional bool, typ string) string {
	return comment(doc) + "---@field " + key(name, optional) + " " + typ + "\n"
}

// comment returns text as a doc comment in which nothing is an annotation.
func comment(text string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", " ")) {
		line = strings.TrimRight(line, " \n")
		if rest := strings.TrimLeft(line, " \t"); rest != "" && strings.ContainsRune("@|", rune(rest[0])) {
			line = line[:len(line)-len(rest)] + `\` + rest
		}
		b.WriteString("---" + line + "\n")
	}
	return b.String()
}
