package luasource

import (
	"math/big"
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/ast"
)

// An inexact is an integer literal that a double cannot hold.
type inexact Mention

func (inexact) isValue() {}

// Integer returns the value of a decimal or hexadecimal literal, or nil if it has
// a point or an exponent.
func Integer(text string) *big.Int {
	base := 10
	digits, hex := strings.CutPrefix(strings.ToLower(text), "0x")
	if hex {
		base = 16
	}
	n, _ := new(big.Int).SetString(digits, base)
	return n
}

func (r *reader) number(e *ast.NumberExpr) value {
	const exactDigits = 15
	if r.hosting != nil && len(e.Value) > exactDigits {
		if n := Integer(e.Value); n != nil {
			if _, accuracy := n.Float64(); accuracy != big.Exact {
				return inexact{r.chunk.Script, e.Line(), e.Value}
			}
		}
	}
	return literal("number")
}

// A comparison holds the two sides of == or ~=.
type comparison [2]values

func (r *reader) comparison(e *ast.RelationalOpExpr) {
	sides := comparison{r.side(e.Lhs), r.side(e.Rhs)}
	if r.hosting != nil && (e.Operator == "==" || e.Operator == "~=") {
		r.compared[e] = &sides
	}
}

// side reads one side of a comparison. Arithmetic gives a number of the engine's
// own, which is how a script tests its precision.
func (r *reader) side(e ast.Expr) values {
	if minus, ok := e.(*ast.UnaryMinusOpExpr); ok {
		if number, ok := minus.Expr.(*ast.NumberExpr); ok {
			e = number
		}
	}
	vs := r.expr(e)
	if _, ok := e.(*ast.ArithmeticOpExpr); ok {
		return values{literal("number")}
	}
	return vs
}

// rounded returns the inexact literals that are compared with what may be Go's.
func (o *Outline) rounded() []Mention {
	var found []Mention
	for _, sides := range o.compared {
		for i, side := range sides {
			if len(side) != 1 || !slices.Contains(sides[1-i], unknown) {
				continue
			}
			if n, ok := side[0].(inexact); ok {
				found = append(found, Mention(n))
			}
		}
	}
	slices.SortFunc(found, Mention.compare)
	return slices.Compact(found)
}
