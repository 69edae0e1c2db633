package value

import (
	"strings"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// A Census finds the values that a VM can reach and adds up their memory, since
// Go's collector cannot tell one VM's from the rest. It frees nothing itself, but
// it clears weak tables, after which Go can.
type Census struct {
	// Bytes is the memory of what has been reached so far.
	Bytes int64
	// Epoch differs from that of every earlier census of the VM.
	Epoch uint32
	Kinds Kinds

	pending  []Value
	weak     []weakTable
	pointers map[unsafe.Pointer]struct{}
	objects  map[Object]struct{}
	family   *Family             // the last one counted
	recent   [256]unsafe.Pointer // some of the shorter strings counted
}

// Kinds knows the values whose insides this package does not.
type Kinds interface {
	// Mark marks a Closure, a Builtin or a Thread, and reports whether it was not.
	Mark(c *Census, v Value) bool
	// Marked reports whether one of those is marked, or needs no mark to live.
	Marked(c *Census, v Value) bool
	// Scan counts one of those, or the Value of a Userdata, and adds what it holds.
	Scan(c *Census, v Value)
}

type weakTable struct {
	*Table
	keys, values bool
}

const (
	userdataSize = int64(unsafe.Sizeof(lua.LUserData{}))

	// A string of this length is counted once however often it is met. For a
	// shorter one, remembering it would cost about as much as the string.
	sureLength = 64
)

var nameMode = Name("__mode")

func (c *Census) state() uintptr { return uintptr(c.Epoch)*epochUnit | compact }

// Add notes that v is reachable.
func (c *Census) Add(v Value) {
	if v.p != nil && !v.IsNumber() {
		c.add(v)
	}
}

// AddAll adds each of values.
func (c *Census) AddAll(values []Value) {
	for _, v := range values {
		c.Add(v)
	}
}

func (c *Census) add(v Value) {
	switch {
	case v.IsString():
		c.addString(v)
		return
	case v.IsTable() && v.Table().IsCompact():
		if v.Table().w.State == c.state() {
			return
		}
		v.Table().w.State = c.state()
	case v.IsTable(), v.Is(Userdata), v.Is(Module), v.Is(Host):
		if !c.first(v.identity()) {
			return
		}
	case v.Is(Closure), v.Is(Builtin), v.Is(Thread):
		if !c.Kinds.Mark(c, v) {
			return
		}
	case v.IsObject():
		if c.objects == nil {
			c.objects = map[Object]struct{}{}
		}
		c.objects[v.Object()] = struct{}{}
		c.Bytes += ObjectSize
		return
	default:
		return
	}
	c.pending = append(c.pending, v)
}

func (c *Census) first(p unsafe.Pointer) bool {
	if c.pointers == nil {
		c.pointers = map[unsafe.Pointer]struct{}{}
	}
	before := len(c.pointers)
	c.pointers[p] = struct{}{}
	return len(c.pointers) > before
}

func (c *Census) addString(v Value) {
	n := v.Len()
	if n <= 1 {
		return
	}
	if n >= sureLength {
		if !c.first(v.p) {
			return
		}
	} else if seen := &c.recent[uintptr(v.p)>>3%uintptr(len(c.recent))]; *seen != v.p {
		*seen = v.p
	} else {
		return
	}
	c.Bytes += int64(n+15) &^ 15
}

// AddFamily counts the chunk that a function or a layout came from.
func (c *Census) AddFamily(f *Family) {
	if f != nil && f.Counted && f != c.family {
		if c.family = f; c.first(unsafe.Pointer(f)) {
			c.Bytes += f.Bytes()
		}
	}
}

// Drain reaches all that the values added so far lead to.
func (c *Census) Drain() {
	for len(c.pending) > 0 {
		last := len(c.pending) - 1
		v := c.pending[last]
		c.pending = c.pending[:last]
		switch {
		case v.IsTable():
			c.scanTable(v.Table())
		case v.Is(Userdata):
			u := Unwrap[lua.LUserData](v)
			c.Bytes += userdataSize
			c.Add(TableOf(u.Metatable).OrNil())
			c.Add(TableOf(u.Env).OrNil())
			c.Kinds.Scan(c, v)
		case v.Is(Module):
			f := Unwrap[lua.LFunction](v)
			c.Bytes += int64(unsafe.Sizeof(*f))
			c.Add(TableOf(f.Env).OrNil())
			for _, u := range f.Upvalues {
				if u != nil {
					c.Add(Of(u.Value()))
				}
			}
		case !v.Is(Host):
			c.Kinds.Scan(c, v)
		}
	}
}

func (c *Census) scanTable(t *Table) {
	w := weakTable{Table: t}
	if mt := t.Metatable(); mt != nil {
		c.add(mt.Value())
		if mode := mt.Get(nameMode); mode.IsString() {
			w.keys, w.values = strings.Contains(mode.Text(), "k"), strings.Contains(mode.Text(), "v")
		}
	}
	c.Bytes += int64(tableSize)
	if !t.IsCompact() {
		view := t.w.View()
		c.Bytes += int64(cap(view.Array))*sharedItemSize + int64(len(view.Keys))*sharedKeySize + sharedTableSize
	} else if c.Bytes += int64((cap(t.w.Array) + cap(t.w.Fields)) * Size); t.w.Layout.owned {
		c.Bytes += int64(t.w.Layout.bytes())
	} else {
		c.AddFamily(t.w.Layout.family)
	}
	if w.keys || w.values {
		c.weak = append(c.weak, w)
	} else if t.IsCompact() {
		c.AddAll(t.w.Array)
		c.AddAll(t.w.Fields)
		if t.w.Layout.owned {
			c.AddAll(t.w.Layout.keys)
		}
		return
	}
	for key, v := range t.All {
		if !w.keys || key.IsString() {
			c.Add(key)
		}
		if !w.values || v.IsString() {
			c.Add(v)
		}
	}
	if !t.IsCompact() {
		c.addRemovedKeys(t)
	}
}

// addRemovedKeys counts the strings that a shared table lists and no longer has.
func (c *Census) addRemovedKeys(t *Table) {
	if view := t.w.View(); len(view.Keys) > len(view.Dict)+len(view.StrDict) {
		for _, key := range view.Keys {
			if s, ok := key.(lua.LString); ok && len(s) >= sureLength {
				c.addString(String(string(s)))
			}
		}
	}
}

// Reached reports whether v has been reached, or is no weaker for being in a weak
// table.
func (c *Census) Reached(v Value) (ok bool) {
	switch {
	case v.IsTable() && v.Table().IsCompact():
		return v.Table().w.State == c.state()
	case v.IsTable(), v.Is(Userdata), v.Is(Module), v.Is(Host):
		_, ok = c.pointers[v.identity()]
	case v.Is(Closure), v.Is(Builtin), v.Is(Thread):
		return c.Kinds.Marked(c, v)
	case v.IsObject():
		_, ok = c.objects[v.Object()]
	default:
		return true
	}
	return ok
}

// HasWeakTables reports whether any has been reached.
func (c *Census) HasWeakTables() bool { return len(c.weak) > 0 }

// ClearWeak removes the entries of weak tables whose weak value, and if keys is
// set whose weak key, has not been reached. It returns their number.
func (c *Census) ClearWeak(keys bool) (cleared int) {
	var free Heap
	for _, w := range c.weak {
		for key, v := range w.All {
			if keys && w.keys && !c.Reached(key) || w.values && !c.Reached(v) {
				w.Set(&free, key, Nil)
				c.Bytes -= 2 * int64(Size)
				cleared++
			}
		}
	}
	return cleared
}
