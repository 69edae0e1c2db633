package value

import (
	"fmt"

	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// gopher-lua's API reads a table's memory directly, so a Go module must never
// reach a compact one. Hence the rule: whatever a shared table, a twin or a
// userdata that a module has seen refers to is shared too.

// What gopher-lua's form takes, about.
const (
	sharedItemSize  = 24
	sharedKeySize   = 150
	sharedTableSize = 600
)

// An opaque is a lua.LValue that the interpreter only passes on.
type opaque struct{ lua.LValue }

func (o opaque) TypeName() string { return o.Type().String() }

// A foreignObject is an Object as a module sees it.
type foreignObject struct{ Object }

func (foreignObject) Type() lua.LValueType { return lua.LTUserData }
func (o foreignObject) String() string     { return "userdata: " + o.TypeName() }

// AnyObject has the type that a module sees every Object as.
var AnyObject lua.LValue = foreignObject{}

// A foreign is any other value that gopher-lua has no form for.
type foreign struct{ v Value }

func (f foreign) Type() lua.LValueType { return f.v.Type() }
func (f foreign) String() string       { return fmt.Sprintf("%s: %p", f.Type(), f.v.p) }

// An Original leads from a twin back to the function that it stands for.
type Original interface {
	lua.LValue
	Function() Value
}

// NewTwin returns a function of gopher-lua's that Of turns into the original's.
// It keeps that past the end of its upvalues, where no module looks.
func NewTwin(original Original, call lua.LGFunction) *lua.LFunction {
	hidden := []*lua.Upvalue{{}}
	hidden[0].SetValue(original)
	return &lua.LFunction{IsG: true, GFunction: call, Upvalues: hidden[:0]}
}

// Of returns the Value that v is.
func Of(v lua.LValue) Value {
	switch v := v.(type) {
	case nil, *lua.LNilType:
		return Nil
	case lua.LNumber:
		return Float(float64(v))
	case lua.LString:
		return String(string(v))
	case lua.LBool:
		return Bool(bool(v))
	case *lua.LTable:
		return TableOf(v).OrNil()
	case *lua.LUserData:
		if v == nil {
			return Nil
		}
		return Wrap(Userdata, v)
	case *lua.LFunction:
		if v == nil {
			return Nil
		}
		if hidden := v.Upvalues[:cap(v.Upvalues)]; len(hidden) > len(v.Upvalues) && hidden[0] != nil {
			if original, ok := hidden[0].Value().(Original); ok {
				return original.Function()
			}
		}
		return Wrap(Module, v)
	case foreignObject:
		return OfObject(v.Object)
	case foreign:
		return v.v
	}
	return Wrap(tagOpaque, &box{opaque{v}})
}

// TableOf returns the table that v is, or nil.
func TableOf(v lua.LValue) *Table {
	t, _ := v.(*lua.LTable)
	return tableAt(private.WordsOf[Value, Layout, box](t))
}

// Unshared returns t for a field that only the interpreter reads, unless Share
// is given what has the field.
func (t *Table) Unshared() *lua.LTable { return t.w.LTable() }

// Share returns v as gopher-lua has it, having shared all that it leads to.
func Share(h *Heap, v Value) lua.LValue {
	if v.IsTable() && v.Table().IsCompact() || v.IsFunction() || v.Is(Userdata) {
		shareFrom(h, v)
	}
	return convert(h, v)
}

// convert returns v as gopher-lua has it, whether or not it is shared yet.
func convert(h *Heap, v Value) lua.LValue {
	switch {
	case v.IsNumber():
		return lua.LNumber(v.Float())
	case v.IsString():
		return lua.LString(v.Text())
	case v.IsTable():
		return v.Table().w.LTable()
	case v.IsNil():
		return lua.LNil
	case v.p == nil || v.Is(tagTrue):
		return lua.LBool(v.Truth())
	case v.Is(Module):
		return Unwrap[lua.LFunction](v)
	case v.IsFunction():
		return h.Owner.Twin(v)
	case v.Is(Userdata):
		return Unwrap[lua.LUserData](v)
	case v.IsObject():
		return foreignObject{v.Object()}
	case v.Is(tagOpaque):
		return v.Object().(opaque).LValue
	}
	return foreign{v}
}

// shareFrom shares every compact table that v leads to, or, if there is not
// enough memory, none.
func shareFrom(h *Heap, v Value) {
	var tables []*Table
	list := func(t *Table) {
		if t != nil && t.w.State&(compact|listed) == compact {
			t.w.State |= listed
			tables = append(tables, t)
		}
	}
	reach := func(v Value) {
		switch {
		case v.IsTable():
			list(v.Table())
		case v.Is(Userdata):
			list(TableOf(Unwrap[lua.LUserData](v).Metatable))
			list(TableOf(Unwrap[lua.LUserData](v).Env))
		case v.IsFunction() && !v.Is(Module):
			list(TableOf(h.Owner.Twin(v).Env))
		}
	}
	reach(v)
	var cost int64
	for i := 0; i < len(tables); i++ {
		t := tables[i]
		list(t.Meta())
		for key, v := range t.All {
			reach(key)
			reach(v)
		}
		cost += int64(t.sharedArrayLength())*sharedItemSize + int64(len(t.w.Fields))*sharedKeySize + int64(tableSize)
	}
	for _, t := range tables {
		t.w.State &^= listed
	}
	if h.Credit -= cost; h.Credit < 0 {
		h.Owner.Overdrawn(cost)
	}
	for _, t := range tables {
		t.share(h)
	}
}

// sharedOffset returns where gopher-lua's array has a key, or -1.
func sharedOffset(key Value) int {
	if key.IsNumber() && key.Float() >= 1 && key.Float() < float64(lua.MaxArrayIndex) {
		return Offset(key.Float())
	}
	return -1
}

func (t *Table) sharedArrayLength() int {
	n := len(t.w.Array)
	for i, key := range t.w.Layout.keys {
		if !t.w.Fields[i].IsNil() {
			n = max(n, sharedOffset(key)+1)
		}
	}
	return n
}

// share gives t gopher-lua's form. Every key of the layout keeps its position in
// the list of keys, even one that is removed or moves to the array, so that a
// traversal can go on. gopher-lua passes over those.
func (t *Table) share(h *Heap) {
	old, shared := t.w, private.Table{Metatable: convert(h, t.Meta().OrNil())}
	if n := t.sharedArrayLength(); n > 0 {
		shared.Array = make([]lua.LValue, min(n, lua.MaxArrayIndex-1))
		for i := range shared.Array {
			shared.Array[i] = lua.LNil
		}
	}
	if n := len(old.Fields); n > 0 {
		shared.Keys, shared.K2I = make([]lua.LValue, n), make(map[lua.LValue]int, n)
	}
	for i, key := range old.Layout.keys {
		switch {
		case key.isRemains():
			shared.Keys[i] = removedKey(key.bits)
		case old.Fields[i].IsNil() && sharedOffset(key) < len(old.Array):
			shared.Keys[i] = removedKey(key.fingerprint())
		default:
			shared.Keys[i] = convert(h, key)
		}
		shared.K2I[shared.Keys[i]] = i
		if s, ok := shared.Keys[i].(lua.LString); ok {
			if shared.StrDict == nil {
				shared.StrDict = make(map[string]lua.LValue, len(old.Fields))
			}
			shared.StrDict[string(s)] = convert(h, old.Fields[i])
		}
	}
	if old.Layout == drained {
		shared.Keys, shared.K2I = []lua.LValue{}, map[lua.LValue]int{wasDrained: 0}
	}
	*t.w.View() = shared
	for i, v := range old.Array {
		t.w.LTable().RawSetInt(i+1, convert(h, v))
	}
	for i, v := range old.Fields {
		if !v.IsNil() && !old.Layout.keys[i].IsString() {
			t.w.LTable().RawSet(shared.Keys[i], convert(h, v))
		}
	}
	t.setNoteShared(old.Note)
	release(old.Array)
	release(old.Fields)
}
