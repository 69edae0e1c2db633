package codegen

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Names holds what error messages call a function and its operands. It is
// stored as the function's last constant.
type Names struct {
	Function string // as declared, or ""
	operands []operand
}

// A Name says where a value came from, such as the "local" named "x".
type Name struct{ Kind, Text string }

type operand struct {
	pc, register int32
	Name
}

// NamesOf returns the names of a function that Compile made.
func NamesOf(p *lua.FunctionProto) *Names { return p.Constants[len(p.Constants)-1].(*Names) }

func (*Names) String() string { return "names" }

// Type makes Names a lua.LValue.
func (*Names) Type() lua.LValueType { return lua.LTUserData }

// Operand returns the name of a register that the instruction at pc reads, or
// the zero Name.
func (n *Names) Operand(pc, register int) Name {
	for _, o := range n.operands {
		if int(o.pc) == pc && int(o.register) == register {
			return o.Name
		}
	}
	return Name{}
}

// note records the name of a register that the next instruction reads.
func (f *function) note(register int, name Name) {
	if name.Kind != "" {
		name.Text = strings.Clone(name.Text)
		f.names.operands = append(f.names.operands, operand{int32(f.pc()), int32(register), name})
	}
}

func (f *function) nameOf(e ast.Expr) Name {
	switch e := e.(type) {
	case *ast.IdentExpr:
		return Name{f.resolve(e.Value).kind, e.Value}
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return Name{"field", key.Value}
		}
		return Name{"field", "?"}
	}
	return Name{}
}
