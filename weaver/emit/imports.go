package emit

import (
	"fmt"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/analysis"
)

var (
	bridgePackage = types.NewPackage("github.com/luaweave/luaweave/siteregistry/bridge", "bridge")
	embedPackage  = types.NewPackage("embed", "embed")
)

// imports are those of one file.
type imports struct {
	own      *types.Package
	names    *namer
	plain    map[string]bool   // paths that the user's files import under their own names
	chosen   map[string]string // by path
	paths    map[string]string // by chosen name
	reserved map[string]bool   // the names of local variables
}

func newImports(pkg *analysis.Package, names *namer) *imports {
	im := &imports{pkg.Types, names, map[string]bool{}, map[string]string{}, map[string]string{}, map[string]bool{}}
	for _, file := range pkg.Files {
		for _, spec := range file.Imports {
			if path, err := strconv.Unquote(spec.Path.Value); err == nil && spec.Name == nil {
				im.plain[path] = true
			}
		}
	}
	return im
}

// qualifier imports a package, and returns its name in this file.
func (im *imports) qualifier(pkg *types.Package) string {
	if pkg.Path() == im.own.Path() {
		return ""
	}
	name, ok := im.chosen[pkg.Path()]
	if !ok {
		name = pkg.Name()
		if im.names.taken(name) && !im.plain[pkg.Path()] || im.paths[name] != "" || im.reserved[name] || types.Universe.Lookup(name) != nil {
			name = im.names.fresh("Import", title(name))
		}
		im.chosen[pkg.Path()], im.paths[name] = name, pkg.Path()
	}
	return name
}

// blank imports a package for its effect alone.
func (im *imports) blank(path string) {
	if _, ok := im.chosen[path]; !ok {
		im.chosen[path] = "_"
	}
}

// declaration lists the standard library's packages first.
func (im *imports) declaration() string {
	var standard, others strings.Builder
	for _, p := range slices.Sorted(maps.Keys(im.chosen)) {
		list := &standard
		if first, _, _ := strings.Cut(p, "/"); strings.Contains(first, ".") {
			list = &others
		}
		if name := im.chosen[p]; name != path.Base(p) {
			list.WriteString(name + " ")
		}
		fmt.Fprintf(list, "%q\n", p)
	}
	return "import (\n" + standard.String() + "\n" + others.String() + ")\n"
}
