package convert

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"sort"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/spell"
)

// This file has the metamethods that read an object.

// indexObject is __index.
func indexObject(c *Cursor) {
	target, name := c.nextObject(), c.Next()
	switch o := target.(type) {
	case object:
		c.Push(c.member(o, name))
	case typeObject:
		c.Push(c.typeMember(o, name))
	case goError:
		if text, _ := c.ReadString(name); text == "message" {
			c.Push(c.String(o.String()))
		} else {
			c.Push(c.textMember(name))
		}
	default:
		c.Complainf("attempt to index a %s value", o.TypeName())
	}
}

// nextObject returns an argument that a metamethod was called for.
func (c *Cursor) nextObject() contract.Object {
	v := c.Next()
	if c.lua.Kind(v) != contract.KindObject {
		c.Mismatch(v, "a Go object")
	}
	return c.lua.AsObject(v)
}

// valueMember is how Lua reaches an object that has no other members.
var valueMember = Struct{Names: []string{"value"}}

// member makes the value of o[name], and leaves the path there.
func (c *Cursor) member(o object, name Value) Value {
	t := o.describe()
	c.subject, c.extras = t, true
	var k key
	i, named := c.memberNamed(t, name)
	switch {
	case named && i < 0:
		return c.Function(t.Methods[^i])
	case named:
		k.index = i
		*c.descend() = step{fields: &t.names, index: i}
	case t.form == mapForm:
		k = c.entryKey(t, name)
		*c.descend() = step{index: readingEntry, luaKey: name}
	case t.isList() && isBytes(t.goType) && c.lua.Kind(name) == contract.KindString:
		return c.textMember(name)
	case t.isList():
		n := c.itemIndex(t, name)
		if k.index = int(n - 1); n < 1 || int64(k.index) != n-1 || c.isGap(o, k.index) {
			return c.lua.Nil()
		}
		*c.descend() = step{index: k.index}
	default:
		c.checkValueMember(t, name)
		return t.Make(c, o.load(c))
	}
	if slot := t.slot(o.load(c), k); slot != nil {
		return c.memberValue(o, k, slot)
	}
	return c.lua.Nil()
}

func (c *Cursor) memberNamed(t *Type, name Value) (i int, ok bool) {
	if len(t.members) > 0 && c.lua.Kind(name) == contract.KindString {
		i, ok = t.members[c.lua.PeekString(name)]
	}
	return i, ok
}

func (c *Cursor) isGap(o object, i int) bool {
	if !c.state.pending {
		return false
	}
	list := c.treeOf(o)
	if list == nil || !list.gaps[i] {
		return false
	}
	items := elemOf(o.load(c))
	return i >= items.Len() || items.Index(i).IsZero() // or Go has filled it
}

func (c *Cursor) checkValueMember(t *Type, name Value) {
	if text, _ := c.ReadString(name); text != "value" || t.form != noMembers || t.Make == nil {
		c.noMember(t, name)
	}
}

func (c *Cursor) entryKey(t *Type, name Value) key {
	entry := reflect.New(t.goType.Key())
	t.Key.Read(c, name, entry.Interface())
	return key{entry: entry.Elem().Interface()}
}

func (c *Cursor) itemIndex(t *Type, name Value) int64 {
	n, ok := c.ReadInt(name)
	if !ok {
		c.noMember(t, name)
	}
	return n
}

func (c *Cursor) fieldIndex(t *Type, name Value) int {
	i, ok := c.memberNamed(t, name)
	if !ok {
		c.noMember(t, name)
	}
	if i < 0 {
		c.Complainf("%s is a method, and cannot be assigned", t.Methods[^i].name)
	}
	return i
}

func (c *Cursor) noMember(t *Type, name Value) {
	text, _ := c.ReadString(name)
	c.Complainf("%s has no field or method %s%s", t.Name, c.Show(name), spell.Hint(text, slices.Collect(maps.Keys(t.members))))
}

func (c *Cursor) typeMember(o typeObject, name Value) Value {
	t := o.typ
	text, _ := c.ReadString(name)
	switch text {
	case "name":
		return c.String(t.Name)
	case "new":
		return c.Opaque(o)
	case "fields":
		return c.Strings(t.fieldNames())
	case "methods":
		var names []string
		for _, m := range t.Methods {
			names = append(names, methodName(m))
		}
		return c.Strings(names)
	}
	if len(t.Constants) == 0 {
		c.Complainf("the type %s has no member %s; it has name, new, fields and methods", t.Name, c.Show(name))
	}
	c.subject, c.extras = t, true
	return c.Any(c.constant(t, text))
}

// container returns the next argument, which must be an object, and its variable.
func (c *Cursor) container(verb string) (*Type, any) {
	v := c.Next()
	o, ok := ObjectAs[object](c, v)
	if !ok {
		c.Complainf("attempt to %s a %s value", verb, c.TypeName(v))
	}
	c.subject, c.extras = o.describe(), true
	return c.subject, o.load(c)
}

// objectLength is __len.
func objectLength(c *Cursor) {
	t, p := c.container("get length of")
	if !t.isList() && t.form != mapForm {
		c.Complainf("attempt to get length of a %s value", t.Name)
	}
	if t.isList() {
		c.Push(c.Int(int64(elemOf(p).Len())))
	} else {
		c.Push(c.Int(int64(borderOf(elemOf(p)))))
	}
}

// borderOf is Lua's # for a map: a key that the next integer does not follow, or 0
// if it lacks the key 1.
func borderOf(m reflect.Value) int {
	lacks := func(n int) bool {
		key, ok := asKey(reflect.ValueOf(n), m.Type().Key())
		return !ok || !m.MapIndex(key).IsValid()
	}
	beyond := 1
	for beyond <= math.MaxInt/2 && !lacks(beyond) {
		beyond *= 2
	}
	return beyond/2 + sort.Search(beyond-beyond/2, func(i int) bool { return lacks(beyond/2 + i + 1) })
}

// objectKeys returns the keys for pairs to visit, or nothing for a list.
func objectKeys(c *Cursor) {
	switch t, p := c.container("iterate over"); {
	case t.form == mapForm:
		least, _ := c.ReadBool(c.Next())
		c.Push(c.keysOf(t, elemOf(p), least))
	case !t.isList():
		c.Push(c.Strings(t.fieldNames()))
	}
}

// keysOf makes the list of a map's keys. With least it may leave out all but that one.
func (c *Cursor) keysOf(t *Type, m reflect.Value, least bool) Value {
	name, best := reflect.New(t.goType.Key()), reflect.New(t.goType.Key())
	this, other := name.Elem(), best.Elem()
	least = least && (this.Kind() == reflect.String || this.CanInt() && !planOf(this.Type()).ToText)
	size := m.Len()
	if least {
		size = min(size, 1)
	}
	keys, first := c.NewList(size), true
	for entries := m.MapRange(); entries.Next(); first = false {
		if this.SetIterKey(entries); !least {
			keys.Append(t.Key.Make(c, name.Interface()))
		} else if first || this.CanInt() && this.Int() < other.Int() || !this.CanInt() && this.String() < other.String() {
			other.Set(this)
		}
	}
	if least && !first {
		keys.Append(t.Key.Make(c, best.Interface()))
	}
	return keys.Done()
}

// copyObject is luaweave.copy, for an object.
func copyObject(c *Cursor) {
	if v := c.lua.Value(0); !c.IsObject(v) {
		c.Push(c.Opaque(c.nextObject()))
		return
	}
	t, p := c.container("copy")
	c.CheckLists()
	if !t.Class || t.form != structForm {
		if t.Make == nil {
			c.Complainf("%s cannot be copied to Lua", t.Name)
		}
		c.Push(t.Make(c, p))
		return
	}
	table := c.NewRecord(&t.names)
	for _, i := range t.listedFields() {
		if field := t.Fields[i].Address(p); field != nil {
			table.Field(t.Fields[i].Name).Set(t.memberType(i).Make(c, field))
		}
	}
	c.Push(table.Done())
}
