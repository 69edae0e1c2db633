package core

import (
	"fmt"
	"math"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// This file has what Lua can do to an object as a whole.

// objectText is __tostring. With a second argument it is for `..`, which takes
// only objects that have a text of their own.
func objectText(c *Call) {
	var text string
	printable := true
	switch o := c.lua.AsObject(c.object(0)).(type) {
	case place:
		p := o.load(c)
		if s, ok := p.(fmt.Stringer); ok {
			text = s.String()
		} else if err, ok := p.(error); ok {
			text = err.Error()
		} else {
			text, printable = fmt.Sprintf("%s: %p", o.TypeName(), p), false
		}
	case fmt.Stringer:
		text, printable = o.String(), o != null{}
	}
	if joining, _ := c.ReadBool(c.Argument(1)); joining && !printable {
		c.complainf("attempt to concatenate a %s value", c.typeName(c.Argument(0)))
	}
	c.Push(c.String(text))
}

// compareIDs returns the order of two luaweave.int64 values. Where the engine
// has integers, most such values are integers, so those take part too.
func compareIDs(c *Call) {
	var ids [2]id
	for i := range ids {
		v, ok := c.Argument(i), false
		if c.lua.Kind(v) == contract.KindInteger {
			ids[i] = signedID(c.lua.AsInteger(v))
		} else if ids[i], ok = objectAs[id](c, v); !ok {
			c.complainf("attempt to compare %s with %s", c.typeName(c.Argument(0)), c.typeName(c.Argument(1)))
		}
	}
	c.Push(c.Int(int64(ids[0].compare(ids[1]))))
}

// refuseArithmetic is __add and its kin.
func refuseArithmetic(c *Call) {
	operand := c.Argument(0)
	if c.lua.Kind(operand) != contract.KindObject {
		operand = c.Argument(1)
	}
	c.complainf("attempt to perform arithmetic on a %s value", c.typeName(operand))
}

// makeID is luaweave.int64. Where a large value would come from Go as an
// integer, it gives that, so that the two are equal.
func makeID(c *Call) {
	v := c.Argument(0)
	n, ok := objectAs[id](c, v)
	if text, isText := c.ReadString(v); isText {
		n, ok = parseID(text)
	} else if whole, isWhole := c.ReadInt(v); isWhole {
		n, ok = signedID(whole), true
	}
	if !ok {
		c.failf("%s is not a 64-bit integer; give its digits as a string", c.show(v))
	}
	if engine.HasIntegers && n.fitsInt64() && math.Abs(float64(int64(n.bits))) >= exactLimit {
		c.Push(c.lua.Integer(int64(n.bits)))
	} else {
		c.Push(c.lua.Object(n))
	}
}

// typeOfValue is luaweave.typeof.
func typeOfValue(c *Call) {
	if o, ok := objectAs[place](c, c.Argument(0)); ok {
		c.Push(c.lua.Object(typeObject{o.describe()}))
	} else {
		c.Push(c.String(c.typeName(c.Argument(0))))
	}
}

// checkType is called before an object is, since only a type can be. It returns
// whether that is a struct with no field to set.
func checkType(c *Call) {
	o, ok := objectAs[typeObject](c, c.Argument(0))
	if !ok {
		c.complainf("attempt to call a %s value", c.typeName(c.Argument(0)))
	}
	c.Push(c.Bool(o.typ.Struct && !slices.ContainsFunc(o.typ.Fields, func(f Field) bool { return !f.ReadOnly })))
}
