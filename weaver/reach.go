package weaver

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/tool/buildtag"
	"github.com/luaweave/luaweave/internal/tool/load"
)

// An index says where a folder declares each of its package-level names, in all
// builds. The type checker sees only one build, so this works from syntax.
type index map[string][]definition

// A definition is one declaration of a name, or of a method of it that Lua may see.
type definition struct {
	source *source
	uses   []string // the names that its type or constant value is made from
}

func newIndex(f *folder) index {
	x := index{}
	for _, s := range f.sources {
		define := func(name *ast.Ident, parts ...ast.Node) {
			x[name.Name] = append(x[name.Name], definition{s, usedNames(parts)})
		}
		for _, decl := range s.syntax.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Recv == nil {
					define(decl.Name, decl.Type)
				} else if names := usedNames([]ast.Node{decl.Recv}); decl.Name.IsExported() && len(names) > 0 {
					define(ast.NewIdent(names[0]))
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					switch spec := spec.(type) {
					case *ast.TypeSpec:
						define(spec.Name, spec.Type)
					case *ast.ValueSpec:
						parts := []ast.Node{spec.Type}
						for _, value := range spec.Values {
							if decl.Tok == token.CONST || spec.Type == nil {
								parts = append(parts, value)
							}
						}
						for _, name := range spec.Names {
							define(name, parts...)
						}
					}
				}
			}
		}
	}
	return x
}

// usedNames returns the unqualified names in nodes, less those in function
// bodies and in struct fields that Lua cannot see.
func usedNames(nodes []ast.Node) (names []string) {
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			names = append(names, n.Name)
		case *ast.StructType:
			for _, field := range n.Fields.List {
				if field.Names == nil || slices.ContainsFunc(field.Names, (*ast.Ident).IsExported) {
					ast.Inspect(field.Type, visit)
				} else if array, ok := field.Type.(*ast.ArrayType); ok && array.Len != nil {
					ast.Inspect(array.Len, visit) // the check for stale code spells it out
				}
			}
		case *ast.Field:
			ast.Inspect(n.Type, visit)
		case *ast.SelectorExpr, *ast.BlockStmt:
		default:
			return true
		}
		return false
	}
	for _, n := range nodes {
		if n != nil {
			ast.Inspect(n, visit)
		}
	}
	return names
}

// A surveyor finds the build constraints that generated code depends on.
type surveyor struct {
	indexes map[string]index // by folder
	// terms holds the answers for one name, which many declarations may reach.
	terms map[question][]buildtag.Expr
}

type question struct {
	dir, pkg, name string
	tests          bool
}

// dependencies returns the constraints of all the files that could, in one build
// or another, declare what d reaches. In two builds that agree on each of them,
// d has the same generated code.
func (s *surveyor) dependencies(unit *load.Unit, d declaration) ([]buildtag.Expr, error) {
	var terms []buildtag.Expr
	for _, obj := range reached(d) {
		if obj.Pkg() == nil || obj.Pkg() == types.Unsafe || obj.Parent() != obj.Pkg().Scope() {
			continue
		}
		dir, standard := unit.Folder(obj.Pkg())
		if dir == "" { // the catalog's own alias for a type that is reached as well
			continue
		}
		q := question{dir, obj.Pkg().Name(), obj.Name(), d.Test && dir == unit.Dir}
		if _, ok := s.terms[q]; !ok {
			if err := s.answer(q); err != nil {
				return nil, err
			}
		}
		for _, term := range s.terms[q] {
			// The standard library's API is the same under every tag and experiment.
			if !standard || buildtag.OnPlatform(term) {
				terms = append(terms, term)
			}
		}
	}
	return terms, nil
}

func (s *surveyor) answer(q question) error {
	if s.indexes[q.dir] == nil {
		f, err := readFolder(&load.Package{Dir: q.dir}, nil)
		if err != nil {
			return err
		}
		s.indexes[q.dir] = newIndex(f)
	}
	var terms []buildtag.Expr
	seen := map[string]bool{q.name: true}
	for queue := []string{q.name}; len(queue) > 0; queue = queue[1:] {
		for _, def := range s.indexes[q.dir][queue[0]] {
			if def.source.syntax.Name.Name != q.pkg || def.source.isTest() && !q.tests {
				continue
			}
			terms = append(terms, def.source.constraint)
			for _, name := range def.uses {
				if !seen[name] {
					seen[name], queue = true, append(queue, name)
				}
			}
		}
	}
	s.terms[q] = buildtag.Sorted(terms)
	return nil
}

// reached returns d's object, and the names of the types that cross for it.
func reached(d declaration) []types.Object {
	if d.reach == nil {
		return nil
	}
	objects := []types.Object{d.object}
	var add func(types.Type)
	add = func(t types.Type) {
		switch t := t.(type) {
		case *types.Alias:
			objects = append(objects, t.Obj())
			add(t.Rhs())
		case *types.Named:
			objects = append(objects, t.Obj())
		case *types.Map:
			add(t.Key())
			add(t.Elem())
		case interface{ Elem() types.Type }:
			add(t.Elem())
		case *types.Signature:
			for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
				add(v.Type())
			}
		}
	}
	// The catalog looks through aliases, so the declared types are needed as well.
	addMembers := func(fields []*bridgecatalog.Field, methods []*bridgecatalog.Method) {
		for _, field := range fields {
			for _, step := range field.Path {
				add(step.Type())
			}
		}
		for _, method := range methods {
			add(method.Func.Type())
		}
	}

	add(d.object.Type())
	var graph bridgecatalog.Graph
	d.reach(&graph)
	for _, t := range graph.Types {
		add(t.Go)
		addMembers(t.Fields, t.Methods)
	}
	for _, class := range graph.Classes {
		addMembers(class.Fields, class.Methods)
		for _, constant := range class.Constants {
			objects = append(objects, constant)
		}
	}
	return objects
}
