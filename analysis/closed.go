package analysis

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/tool/luasource"
)

// openNames holds what some engine has in each library while it is closed.
var openNames = map[string]string{
	"string": "byte char find format gfind gmatch gsub len lower match pack packsize rep reverse sub unpack upper",
	"table":  "concat foreach foreachi getn insert maxn move pack remove setn sort unpack",
	"math": "abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp huge ldexp log log10 max maxinteger min " +
		"mininteger mod modf pi pow rad random randomseed sin sinh sqrt tan tanh tointeger type ult",
	"coroutine": "close create isyieldable resume running status wrap yield",
	"os":        "clock date difftime time",
	"debug":     "traceback",
}

// closedNames holds what only an option opens.
var closedNames = strings.Fields(`io dofile loadfile jit newproxy string.dump
	os.execute os.exit os.getenv os.remove os.rename os.setenv os.setlocale os.tmpname
	debug.debug debug.getfenv debug.gethook debug.getinfo debug.getlocal debug.getmetatable debug.getregistry
	debug.getupvalue debug.getuservalue debug.setcstacklimit debug.setfenv debug.sethook debug.setlocal
	debug.setmetatable debug.setupvalue debug.setuservalue debug.upvalueid debug.upvaluejoin`)

// openingOptions are those that can open or define a name.
var openingOptions = []string{"Trusted", "Allow", "Setup", "Globals", "Prelude"}

const libraryMember = "member"

func closedMessage(name string) string {
	return name + " is closed to scripts; to open it, give the package a //lua:registry with Options.Allow or Options.Trusted"
}

func (h *host) addLibraries() {
	for library, names := range openNames {
		shape := h.record(description{name: library, member: libraryMember})
		for name := range strings.FieldsSeq(names) {
			shape.Fields[name] = nil
		}
		h.Globals[library] = append(h.Globals[library], shape)
	}
	h.Lacks = slices.DeleteFunc(slices.Clone(closedNames), func(name string) bool { return !luasource.IsName(name) })
}

// isClosed reports whether the scripts surely run with the closed libraries alone:
// every registry that can run them is in sight, and has no option that adds a name.
func (h *host) isClosed() bool {
	if slices.ContainsFunc(openingOptions, h.otherFiles.mention) {
		return false
	}
	if h.result.Registry == nil {
		return !h.wantsRegistry()
	}
	v := h.result.Registry.Var
	if v.Exported() && h.Pkg.Name() != "main" || !h.isMadeClosed(v) {
		return false
	}
	for c := range inspector.New(h.result.Files).Root().Preorder((*ast.Ident)(nil)) {
		if h.TypesInfo.Uses[c.Node().(*ast.Ident)] != v {
			continue
		}
		switch parent := c.Parent().Node(); c.ParentEdgeKind() {
		case edge.SelectorExpr_X:
			if parent.(*ast.SelectorExpr).Sel.Name == "Fork" {
				return false
			}
		case edge.CallExpr_Args:
			if !isRunTime(typeutil.Callee(h.TypesInfo, parent.(*ast.CallExpr))) {
				return false
			}
		default:
			return false
		}
	}
	// An export that gets the calling registry may fork it.
	return !slices.ContainsFunc(h.result.Exports, func(e *Export) bool {
		f, ok := e.Object.(*types.Func)
		return ok && slices.ContainsFunc(slices.Collect(f.Signature().Params().Variables()), func(p *types.Var) bool { return bridgecatalog.IsRegistry(p.Type()) })
	})
}

// isMadeClosed reports whether v starts as siteregistry.New of a literal that sets
// none of the openingOptions.
func (h *host) isMadeClosed(v *types.Var) bool {
	i := slices.IndexFunc(h.TypesInfo.InitOrder, func(init *types.Initializer) bool { return init.Lhs[0] == v })
	if i < 0 {
		return false
	}
	call, ok := h.TypesInfo.InitOrder[i].Rhs.(*ast.CallExpr)
	if !ok || len(call.Args) != 1 || !isRunTime(typeutil.Callee(h.TypesInfo, call)) {
		return false
	}
	options, ok := call.Args[0].(*ast.CompositeLit)
	return ok && !slices.ContainsFunc(options.Elts, func(e ast.Expr) bool {
		pair, ok := e.(*ast.KeyValueExpr)
		return !ok || slices.Contains(openingOptions, types.ExprString(pair.Key))
	})
}

func isRunTime(obj types.Object) bool {
	return obj != nil && obj.Pkg() != nil && strings.HasPrefix(obj.Pkg().Path(), "github.com/luaweave/luaweave/siteregistry")
}
