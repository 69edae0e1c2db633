package convert

import (
	"fmt"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// This file has what Lua can do to an object as a whole.

// objectText is __tostring. With a second argument it is for `..`, which takes
// only objects that have a text of their own.
func objectText(c *Cursor) {
	target := c.nextObject()
	text, printable := "", true
	switch o := target.(type) {
	case object:
		p := o.load(c)
		if s, ok := p.(fmt.Stringer); ok {
			text = s.String()
		} else if err, ok := p.(error); ok {
			text = err.Error()
		} else if isBytes(elemOf(p).Type()) {
			text = string(elemOf(p).Bytes())
		} else {
			text, printable = fmt.Sprintf("%s: %p", o.TypeName(), p), false
		}
	case fmt.Stringer:
		text, printable = o.String(), o != null{}
	default:
		text, printable = o.TypeName(), false
	}
	if joining, _ := c.ReadBool(c.Next()); joining && !printable {
		c.Complainf("attempt to concatenate a %s value", target.TypeName())
	}
	c.Push(c.String(text))
}

// methodOfOperator names the method that each of Lua's operators calls.
var methodOfOperator = map[string]string{
	"add": "Add", "sub": "Sub", "mul": "Mul", "div": "Div", "unm": "Neg", "eq": "Equal", "compare": "Compare",
}

// findOperators returns the value methods that have the shape of an operator.
func (t *Type) findOperators() map[string]*Function {
	operators := map[string]*Function{}
	for operator, name := range methodOfOperator {
		i, ok := t.members[name]
		if !ok || i >= 0 {
			continue
		}
		m, ok := t.goType.MethodByName(name)
		operands, result := 2, t.goType
		switch operator {
		case "unm":
			operands = 1
		case "eq":
			result = reflect.TypeFor[bool]()
		case "compare":
			result = reflect.TypeFor[int]()
		}
		if ok && m.Type.NumIn() == operands && m.Type.NumOut() == 1 && m.Type.Out(0) == result {
			operators[operator] = t.Methods[^i]
		}
	}
	return operators
}

// operatorOf returns the method of v's type for an operator, or nil.
func (c *Cursor) operatorOf(v Value, operator string) *Function {
	if o, ok := ObjectAs[object](c, v); ok && len(o.describe().Methods) > 0 {
		return o.describe().operators()[operator]
	}
	return nil
}

// pushMethod answers the prelude's operate: it is to call f with the operands.
func (c *Cursor) pushMethod(f *Function, swapped bool) {
	c.Push(c.lua.Nil())
	c.Push(c.Function(f))
	c.Push(c.Bool(swapped))
}

// operate takes an operator and its operands. It returns the result; or nil, the
// method that gives it, and whether that takes the operands the other way round.
func operate(c *Cursor) {
	operator, _ := c.ReadString(c.Next())
	a, b := c.Next(), c.Next()
	_, firstIsID := ObjectAs[id](c, a)
	_, secondIsID := ObjectAs[id](c, b)
	switch method := c.operatorOf(a, operator); {
	case operator == "eq":
		c.equal(a, b, method)
	case method != nil:
		c.pushMethod(method, false)
	case operator == "mul" && c.operatorOf(b, operator) != nil && !c.IsObject(a): // 2 * v
		c.pushMethod(c.operatorOf(b, operator), true)
	case operator == "compare":
		order, ok := c.compareIDs(a, b)
		if !ok {
			c.Complainf("attempt to compare %s with %s", c.TypeName(a), c.TypeName(b))
		}
		c.Push(c.Int(int64(order)))
	case firstIsID || secondIsID:
		c.Push(c.calculate(operator, a, b))
	default:
		if c.lua.Kind(a) != contract.KindObject {
			a = b
		}
		var advice string
		if o, ok := ObjectAs[object](c, a); ok && o.describe().form == noMembers {
			advice = "; use its .value"
		}
		c.Complainf("attempt to perform arithmetic on a %s value%s", c.TypeName(a), advice)
	}
}

func (c *Cursor) equal(a, b Value, method *Function) {
	x, ok := ObjectAs[object](c, a)
	y, both := ObjectAs[object](c, b)
	if !ok || !both || x.describe().goType != y.describe().goType {
		order, ok := c.compareIDs(a, b)
		c.Push(c.Bool(ok && order == 0))
		return
	}
	if method != nil {
		c.pushMethod(method, false)
		return
	}
	p, q := x.load(c), y.load(c)
	v, w := elemOf(p), elemOf(q)
	switch {
	case p == q:
		c.Push(c.Bool(true))
	case v.Kind() == reflect.Map:
		c.Push(c.Bool(!v.IsNil() && v.UnsafePointer() == w.UnsafePointer()))
	case v.Kind() == reflect.Slice:
		one, other := c.treeOf(x), c.treeOf(y)
		c.Push(c.Bool(one != nil && one.twin != nil && one.twin.current() == other))
	case !isValue(x) && !isValue(y):
		c.Push(c.Bool(false))
	case v.Comparable() && w.Comparable():
		c.Push(c.Bool(v.Equal(w)))
	default:
		c.Push(c.Bool(reflect.DeepEqual(p, q)))
	}
}

// isValue reports whether an object is compared by what it holds: it is a copy of
// an exported type, or its type has operators, or it is held by value and has
// methods, none of which could change it.
func isValue(o object) bool {
	t := o.describe()
	if !t.Class {
		return false
	}
	if i, ok := o.(instance); ok {
		return i.value || len(t.Methods) > 0 && len(t.operators()) > 0
	}
	methods := t.goType.NumMethod()
	return methods > 0 && methods == reflect.PointerTo(t.goType).NumMethod() || len(t.Methods) > 0 && len(t.operators()) > 0
}

// typeOfValue is luaweave.typeof.
func typeOfValue(c *Cursor) {
	v := c.Next()
	if o, ok := ObjectAs[object](c, v); ok {
		c.Push(c.Opaque(typeObject{o.describe()}))
	} else {
		c.Push(c.String(c.TypeName(v)))
	}
}

// Host has the functions that the prelude builds objects on, by their names there.
var Host = map[string]*Function{
	"index":       NewFunction("index", &Shallow, indexObject),
	"assign":      NewFunction("assign", nil, assignMember),
	"construct":   NewFunction("construct", nil, construct),
	"length":      NewFunction("length", &Shallow, objectLength),
	"keys":        NewFunction("keys", &Shallow, objectKeys),
	"text":        NewFunction("text", &Shallow, objectText),
	"operate":     NewFunction("operate", &Shallow, operate),
	"insert":      NewFunction("table.insert", nil, insertInList),
	"remove":      NewFunction("table.remove", nil, removeFromList),
	"reorder":     NewFunction("table.sort", nil, reorderList),
	"format_id":   NewFunction("string.format", &Shallow, formatID),
	"is_sequence": NewFunction("is_sequence", &Shallow, isSequence),
	"pull":        NewFunction("pull", &Shallow, startPull),
	"step":        NewFunction("the iterator", &Shallow, stepPull),
	"stop":        NewFunction("the iterator", &Shallow, stopPull),
	"null":        NewFunction("null", &Shallow, func(c *Cursor) { c.Push(c.Opaque(null{})) }),
	"copy":        NewFunction("luaweave.copy", &Shallow, copyObject),
	"int64":       NewFunction("luaweave.int64", &Shallow, makeID),
	"typeof":      NewFunction("luaweave.typeof", &Shallow, typeOfValue),
	"encode":      NewFunction("luaweave.json.encode", &anyStub, encodeJSON),
	"decode":      NewFunction("luaweave.json.decode", &Shallow, decodeJSON),
}
