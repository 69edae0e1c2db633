package weaver

import (
	"bytes"
	"fmt"
	"go/build/constraint"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/buildtag"
	"github.com/luaweave/luaweave/internal/tool/load"
	"github.com/luaweave/luaweave/stubs"
	"github.com/luaweave/luaweave/weaver/emit"
)

// An output gathers the files of one folder.
type output struct {
	folder    *folder
	native    bool
	committed bool

	files    map[string]File        // by path
	emitters map[bool]*emit.Emitter // by whether it is the external test package's
	stubs    []stubs.Signature
	bases    []buildtag.Expr // the constraint of each emitter's first file
}

func newOutput(f *folder, native, committed bool) *output {
	return &output{folder: f, native: native, committed: committed, files: map[string]File{}, emitters: map[bool]*emit.Emitter{}}
}

// The end of a generated file's name, which implies no platform whatever comes before it.
var suffixes = [...]string{plainPart: "_gen.go", testPart: "_gen_test.go", externalPart: "_gen_external_test.go"}

// emit adds the generated file of a group. The first group of a package must be
// in every build that its others are in.
func (o *output) emit(g *group) (*emit.Output, error) {
	external := g.part == externalPart
	first := o.emitters[external] == nil
	if first {
		o.emitters[external] = emit.New(o.folder.scope(g.unit.Types.Name()))
		o.bases = append(o.bases, g.constraint)
	}
	name := g.name
	if g.part == testPart {
		name += "_test"
	}
	out, err := o.emitters[external].File(emit.Group{
		Package: g.unit.Package, Decls: g.decls, Name: name,
		Linkname: o.committed, InModule: g.unit.InModule, Native: o.native,
	})
	if err != nil {
		return nil, err
	}
	o.stubs = append(o.stubs, out.Stubs...)

	src := []byte(analysis.Header + "\n\n")
	if g.constraint != nil {
		src = fmt.Appendf(src, "//go:build %s\n\n", g.constraint)
	}
	src = append(src, out.Source...)
	if o.committed {
		src = append(src, "\n// What this file was made from, for the analyzer to compare with the source.\n//\n"...)
		for _, d := range g.decls {
			src = append(src, strings.Join(d.Stamps, "\n")+"\n"...)
		}
		if o.native && first {
			src = append(src, analysis.NativeMark+"\n"...)
		}
	}
	o.add(g.name, suffixes[g.part], src)
	return out, nil
}

// add adds a file named luaweave, then _word if there is one, then suffix. If
// that name is in use, "luaweave" gets a number.
func (o *output) add(word, suffix string, src []byte) (path string) {
	if word != "" {
		suffix = "_" + word + suffix
	}
	name := "luaweave" + suffix
	for n := 2; o.folder.occupied[name]; n++ {
		name = "luaweave" + strconv.Itoa(n) + suffix
	}
	o.folder.occupied[name] = true
	path = filepath.Join(o.folder.dir, name)
	o.files[path] = File{Source: src}
	return path
}

// addStubs adds the C of all groups. A test's stubs are among them, because a
// _test file cannot use cgo.
func (o *output) addStubs() {
	if !o.native || len(o.stubs) == 0 {
		return
	}
	cFile, goFile := stubs.Files(o.folder.name, o.stubs)
	if o.folder.path == load.FileList {
		goFile = stubs.Inline(o.folder.name, o.stubs) // such a package has only Go files
	} else {
		o.add("stubs", "_gen.c", o.narrow(cFile))
	}
	path := o.add("stubs", "_gen.go", o.narrow(goFile))

	// Vet's cgocall check opens a cgo file by the name that it claims, and knows
	// nothing of overlays. Any Go file that is on disk satisfies it.
	if i := slices.IndexFunc(o.folder.sources, func(s *source) bool { return s.marked }); i >= 0 && !o.committed {
		o.files[path] = File{Source: o.files[path].Source, Origin: o.folder.sources[i].path}
	}
}

var goBuildLine = regexp.MustCompile(`(?m)^//go:build .*`)

// narrow keeps a file of stubs out of the builds that have no generated Go.
func (o *output) narrow(src []byte) []byte {
	line := goBuildLine.Find(src)
	engines, _ := constraint.Parse(string(line))
	narrowed := "//go:build " + buildtag.String(buildtag.And(engines, buildtag.Or(o.bases...)))
	return bytes.Replace(src, line, []byte(narrowed), 1)
}

var constraintToken = regexp.MustCompile(`!|\|\||[[:alnum:]]+`)

// describe returns a constraint as part of a name, such as "not_linux".
func describe(x buildtag.Expr) string {
	const limit = 6
	words := constraintToken.FindAllString(strings.ToLower(buildtag.String(x)), limit)
	return strings.NewReplacer("!", "not", "||", "or").Replace(strings.Join(words, "_"))
}
