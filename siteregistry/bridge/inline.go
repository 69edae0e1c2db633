package bridge

// Generated code cannot import package core, and the compiler passes on the body
// of another package's method only if it has inlined it here. This is never called.
var _ = func(c *Call, v Value, fields *Struct) {
	c.Push(c.Int(0))
	c.Push(c.Uint(0))
	c.Push(c.Float(0))
	c.Push(c.Bool(false))
	c.Push(c.String(""))
	c.Outcome(0)
	c.IsNil(c.Result(0))
	c.IsTable(c.Argument(0))
	t := c.NewRecord(fields)
	t.Field(0).Set(v)
	t.Append(v)
	t.Put(v, t.Done())
	c.OpenRecord(v, fields).Item(0)
	c.OpenRecord(v, fields).Done()
}
