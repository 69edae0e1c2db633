package codegen

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// A Name says where a value came from, such as the "local" named "x".
type Name struct{ Kind, Text string }

type operand struct {
	pc, register int32
	Name
}

// Operand returns the name of a register that the instruction at pc reads, or
// the zero Name.
func (p *Proto) Operand(pc, register int) Name {
	first, _ := slices.BinarySearchFunc(p.operands, pc, func(o operand, pc int) int { return int(o.pc) - pc })
	for _, o := range p.operands[first:] {
		if int(o.pc) != pc {
			break
		}
		if int(o.register) == register {
			return o.Name
		}
	}
	return Name{}
}

// note records the name of a register that the next instruction reads.
func (f *function) note(register int, name Name) {
	if name.Kind != "" {
		name.Text = f.text(name.Text).Text()
		f.proto.operands = append(f.proto.operands, operand{int32(f.pc()), int32(register), name})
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
