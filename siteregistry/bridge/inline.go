package bridge

import "github.com/luaweave/luaweave/internal/runtime/call"

// Generated code cannot import the run time's packages, and the compiler passes on
// the body of another package's method only if it has inlined it here. This is
// never called.
var _ = func(begun *call.Invocation, goCall *call.GoCall, v Value, fields *Struct) {
	c := begun.Values()
	c.Push(c.Int(0))
	c.Push(c.Uint(0))
	c.Push(c.Float(0))
	c.Push(c.Bool(false))
	c.Push(c.String(""))
	c.IsNil(c.Next())
	c.IsTable(v)
	t := c.NewRecord(fields)
	t.Field("").Set(v)
	t.Append(v)
	t.Put(v, t.Done())
	c.OpenRecord(v, fields).Item(0)
	c.OpenRecord(v, fields).Done()
	goCall.Begin()
	new(Implementation).Method("")
}
