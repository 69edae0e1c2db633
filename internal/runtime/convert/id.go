package convert

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// An id is a luaweave.int64: any value of int64 or uint64.
type id struct {
	bits     uint64
	negative bool
}

func signedID(n int64) id { return id{uint64(n), n < 0} }

func parseID(text string) (id, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return signedID(n), true
	}
	n, err := strconv.ParseUint(text, 10, 64)
	return id{bits: n}, err == nil
}

func (id) TypeName() string { return "luaweave.int64" }

func (n id) fitsInt64() bool { return n.negative || n.bits <= math.MaxInt64 }

func (n id) String() string {
	if n.negative {
		return strconv.FormatInt(int64(n.bits), 10)
	}
	return strconv.FormatUint(n.bits, 10)
}

func (n id) big() *big.Int {
	if n.negative {
		return big.NewInt(int64(n.bits))
	}
	return new(big.Int).SetUint64(n.bits)
}

// integer makes the value that Go would send for n, so that equal ones are equal in Lua.
func (c *Cursor) integer(n id) Value {
	if n.negative {
		return c.Int(int64(n.bits))
	}
	return c.Uint(n.bits)
}

// makeID is luaweave.int64.
func makeID(c *Cursor) {
	v := c.Next()
	n, ok := ObjectAs[id](c, v)
	if text, isText := c.ReadString(v); isText {
		n, ok = parseID(text)
	} else if whole, isWhole := c.ReadInt(v); isWhole {
		n, ok = signedID(whole), true
	}
	if !ok {
		c.Failf("%s is not a 64-bit integer; give its digits as a string", c.Show(v))
	}
	c.Push(c.integer(n))
}

// operand returns the exact value of a number that meets a luaweave.int64, or nil
// if v is no number.
func (c *Cursor) operand(v Value) *big.Float {
	if n, ok := ObjectAs[id](c, v); ok {
		return new(big.Float).SetInt(n.big())
	}
	switch c.lua.Kind(v) {
	case contract.KindInteger:
		return new(big.Float).SetInt64(c.lua.AsInteger(v))
	case contract.KindFloat:
		f := c.lua.AsFloat(v)
		if math.IsNaN(f) {
			c.Complainf("attempt to use nan with a luaweave.int64")
		}
		if math.Abs(f) >= exactLimit && !math.IsInf(f, 0) {
			c.Complainf("%s may have been rounded, so it cannot meet a luaweave.int64; write luaweave.int64(\"digits\")", c.Show(v))
		}
		return big.NewFloat(f)
	}
	return nil
}

// compareIDs returns the order of two values of which one is a luaweave.int64, if
// the other is one too, or a number.
func (c *Cursor) compareIDs(a, b Value) (order int, ok bool) {
	_, first := ObjectAs[id](c, a)
	if _, second := ObjectAs[id](c, b); !first && !second {
		return 0, false
	}
	x, y := c.operand(a), c.operand(b)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

// calculate makes the exact result of an operator of which an operand is a luaweave.int64.
func (c *Cursor) calculate(operator string, a, b Value) Value {
	var operands [2]*big.Int
	for i, v := range []Value{a, b} {
		f := c.operand(v)
		if f == nil {
			c.Complainf("attempt to perform arithmetic on a %s value", c.TypeName(v))
		}
		if !f.IsInt() {
			c.Complainf("%s is not a whole number, as arithmetic on a luaweave.int64 needs", c.Show(v))
		}
		operands[i], _ = f.Int(nil)
	}
	x, y, z := operands[0], operands[1], new(big.Int)
	switch operator {
	case "add":
		z.Add(x, y)
	case "sub":
		z.Sub(x, y)
	case "mul":
		z.Mul(x, y)
	case "unm":
		z.Neg(x)
	case "pow":
		if y.Sign() < 0 || y.Cmp(big.NewInt(64)) > 0 {
			c.Complainf("%s ^ %s is not a 64-bit integer", x, y)
		}
		z.Exp(x, y, nil)
	default:
		z = c.divide(operator, x, y)
	}
	n, ok := parseID(z.String())
	if !ok {
		c.Complainf("the result %s overflows luaweave.int64", z)
	}
	return c.integer(n)
}

// divide rounds towards minus infinity, as Lua does.
func (c *Cursor) divide(operator string, x, y *big.Int) *big.Int {
	if y.Sign() == 0 {
		c.Complainf("attempt to divide a luaweave.int64 by zero")
	}
	quotient, remainder := new(big.Int).QuoRem(x, y, new(big.Int))
	if remainder.Sign() != 0 && remainder.Sign() != y.Sign() {
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, y)
	}
	if operator == "mod" {
		return remainder
	}
	if operator == "div" && remainder.Sign() != 0 {
		c.Complainf("%s / %s is not a whole number; write (a - a %% b) / b to round down", x, y)
	}
	return quotient
}

// formatID takes a conversion of string.format, such as "%020d", and a value. It
// returns the text, or nothing if the value is no luaweave.int64.
func formatID(c *Cursor) {
	conversion, _ := c.ReadString(c.Next())
	n, ok := ObjectAs[id](c, c.Next())
	if !ok {
		return
	}
	flags, verb := conversion[:len(conversion)-1], conversion[len(conversion)-1:]
	switch verb {
	case "d", "i", "u":
		c.Push(c.String(fmt.Sprintf(flags+"d", n.big())))
	case "x", "X", "o":
		c.Push(c.String(fmt.Sprintf(flags+verb, n.bits)))
	}
}
