package analysis

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// checkInitializers reports package-level initializers that call a site before
// the registry and the exports are sure to be ready. Go orders initializers by
// what they mention, and a bodiless function mentions nothing.
func (c *checker) checkInitializers() {
	if len(c.result.Sites) == 0 || c.result.Registry == nil && len(c.result.Exports) == 0 {
		return
	}
	g := &callGraph{info: c.TypesInfo, sites: map[types.Object]bool{}, bodies: map[types.Object]ast.Node{}, globals: map[types.Object]ast.Expr{}}
	for _, s := range c.result.Sites {
		g.sites[s.Func] = true
	}
	var specs []*ast.ValueSpec
	for _, file := range c.result.Files {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Body != nil {
					g.bodies[c.TypesInfo.Defs[decl.Name]] = decl.Body
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if spec, ok := spec.(*ast.ValueSpec); ok {
						specs = append(specs, spec)
					}
				}
			}
		}
	}
	for _, spec := range specs {
		for i, value := range spec.Values[:min(len(spec.Values), len(spec.Names))] {
			g.globals[c.TypesInfo.Defs[spec.Names[i]]] = value
		}
	}
	for _, spec := range specs {
		for i, value := range spec.Values[:min(len(spec.Values), len(spec.Names))] {
			if chain := g.search(value); chain != nil {
				c.errorf(spec.Names[i], "%s: its initializer calls %s, but Go cannot order that after the package's registry and exports; assign it in func init, or use sync.OnceValue",
					spec.Names[i].Name, strings.Join(chain, ", which calls "))
			}
		}
	}
}

// A callGraph follows the calls within one package. A function that is only
// stored, as a handler is, does not count as called.
type callGraph struct {
	info    *types.Info
	sites   map[types.Object]bool
	bodies  map[types.Object]ast.Node
	globals map[types.Object]ast.Expr

	// These belong to one search.
	values  map[types.Object][]ast.Expr // what locals and parameters may hold
	visited map[ast.Node]bool
	grew    bool
}

// search returns the names of the functions by which evaluating e calls a site, or nil.
func (g *callGraph) search(e ast.Expr) []string {
	g.values = map[types.Object][]ast.Expr{}
	for g.grew = true; g.grew; {
		g.visited, g.grew = map[ast.Node]bool{}, false
		if chain := g.execute(e); chain != nil {
			return chain
		}
	}
	return nil
}

func (g *callGraph) bind(v types.Object, value ast.Expr) {
	if v != nil && isFunc(v.Type()) && !slices.Contains(g.values[v], value) {
		g.values[v], g.grew = append(g.values[v], value), true
	}
}

func (g *callGraph) execute(code ast.Node) (chain []string) {
	if code == nil || g.visited[code] {
		return nil
	}
	g.visited[code] = true
	ast.Inspect(code, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ValueSpec:
			for i, value := range n.Values[:min(len(n.Values), len(n.Names))] {
				g.bind(g.info.Defs[n.Names[i]], value)
			}
		case *ast.AssignStmt:
			for i, value := range n.Rhs[:min(len(n.Rhs), len(n.Lhs))] {
				if name, ok := n.Lhs[i].(*ast.Ident); ok {
					g.bind(g.info.ObjectOf(name), value)
				}
			}
		case *ast.CallExpr:
			if chain == nil {
				chain = g.call(n.Fun, n.Args, map[types.Object]bool{})
			}
		}
		return chain == nil
	})
	return chain
}

// call follows a call of fun. The variables in resolving are those that led to fun.
func (g *callGraph) call(fun ast.Expr, args []ast.Expr, resolving map[types.Object]bool) []string {
	enter := func(t types.Type, body ast.Node) []string {
		if sig, ok := t.(*types.Signature); ok {
			for i, arg := range args[:min(len(args), sig.Params().Len())] {
				g.bind(sig.Params().At(i), arg)
			}
		}
		return g.execute(body)
	}
	switch fun := ast.Unparen(fun).(type) {
	case *ast.FuncLit:
		return enter(g.info.TypeOf(fun), fun.Body)
	case *ast.SelectorExpr:
		return g.call(fun.Sel, args, resolving)
	case *ast.IndexExpr:
		return g.call(fun.X, args, resolving)
	case *ast.IndexListExpr:
		return g.call(fun.X, args, resolving)
	case *ast.CallExpr:
		// The result of a wrapper such as sync.OnceValue calls what it wraps.
		for _, wrapped := range fun.Args {
			if t := g.info.TypeOf(wrapped); t != nil && isFunc(t) {
				if chain := g.call(wrapped, nil, resolving); chain != nil {
					return chain
				}
			}
		}
	case *ast.Ident:
		switch obj := g.info.Uses[fun].(type) {
		case *types.Func:
			if obj = obj.Origin(); g.sites[obj] {
				return []string{obj.Name()}
			}
			if chain := enter(obj.Type(), g.bodies[obj]); chain != nil {
				return append([]string{obj.Name()}, chain...)
			}
		case *types.Var:
			if resolving[obj] {
				return nil
			}
			resolving[obj] = true
			for _, value := range append(slices.Clip(g.values[obj]), g.globals[obj]) {
				if chain := g.call(value, args, resolving); chain != nil {
					return chain
				}
			}
		}
	}
	return nil
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}
