package emit

import (
	"fmt"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"
)

var (
	bridgePackage = types.NewPackage("github.com/luaweave/luaweave/siteregistry/bridge", "bridge")
	embedPackage  = types.NewPackage("embed", "embed")
)

// imports are those of one file.
type imports struct {
	own      *types.Package
	names    *namer
	chosen   map[string]string // by path
	paths    map[string]string // by chosen name
	reserved map[string]bool   // the names of local variables
}

func newImports(own *types.Package, names *namer) *imports {
	return &imports{own, names, map[string]string{}, map[string]string{}, map[string]bool{}}
}

// runtimePath has the types behind siteregistry's aliases. Package bridge has them by the same names.
const runtimePath = "github.com/luaweave/luaweave/internal/runtime/"

// qualifier imports a package, and returns its name in this file.
func (im *imports) qualifier(pkg *types.Package) string {
	if pkg.Path() == im.own.Path() {
		return ""
	}
	if strings.HasPrefix(pkg.Path(), runtimePath) { // which users cannot import
		pkg = bridgePackage
	}
	name := im.chosen[pkg.Path()]
	if name == "" || name == "_" {
		name = pkg.Name()
		if im.names.Declared[name] || name == "init" || im.paths[name] != "" || im.reserved[name] || types.Universe.Lookup(name) != nil {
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
