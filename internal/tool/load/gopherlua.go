package load

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/types"

	"github.com/luaweave/luaweave/internal/lua51"
)

const (
	gopherLuaPath = "github.com/yuin/gopher-lua"
	enginePath    = "github.com/luaweave/luaweave/internal/runtime/engine/gopher"
)

// checkGopherLua refuses a build whose default engine would refuse every call,
// since its version of gopher-lua has other fields in a table.
func (g *graph) checkGopherLua() error {
	n := g.byID[gopherLuaPath]
	if n == nil || g.byID[enginePath] == nil {
		return nil
	}
	for _, path := range n.files {
		src, _ := g.Overlay.ReadFile(path) // the go command reports a file that cannot be read or parsed
		if !bytes.Contains(src, []byte("LTable struct")) {
			continue
		}
		file, _ := parser.ParseFile(g.fset, path, src, parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == "LTable" {
				return lua51.SupportsTable(fieldsOf(spec.Type))
			}
		}
	}
	return nil
}

// fieldsOf returns the fields of a struct, each as its name and its type.
func fieldsOf(e ast.Expr) (fields []string) {
	if s, ok := e.(*ast.StructType); ok {
		for _, field := range s.Fields.List {
			if len(field.Names) == 0 {
				fields = append(fields, types.ExprString(field.Type))
			}
			for _, name := range field.Names {
				fields = append(fields, name.Name+" "+types.ExprString(field.Type))
			}
		}
	}
	return fields
}
