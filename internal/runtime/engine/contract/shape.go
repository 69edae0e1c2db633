package contract

import "sync/atomic"

// A Shape says how far Go will read into a value, so that a native engine can
// copy out just that much before it returns to Go. Shapes may form cycles.
// Whatever the shape, a value that is not a table is read whole.
type Shape struct {
	Kind   ShapeKind
	Elem   *Shape   // of a List's items or a Map's values; keys are Shallow
	Struct *Struct  // of a Record
	Fields []*Shape // of a Record, one for each name
}

// A ShapeKind says how a table is read. A nil *Shape is Shallow.
type ShapeKind uint8

const (
	Shallow ShapeKind = iota // not at all
	Any                      // as a List of Any if it can be, else as a Map of Any
	List
	Map
	Record
)

// A Struct lists the names that a Go struct's fields have in Lua.
// It is a static value, which is never copied.
type Struct struct {
	Names []string
	id    atomic.Int32
}

// A Stub identifies the C function that moves one signature's values. It is a
// static value, which is never copied.
type Stub struct {
	// Key names a generated stub. Without one, a native engine pushes whatever
	// Go made, and takes values as Take and Rest say.
	Key  string
	Take []*Shape
	Rest *Shape // of each value after those of Take
	id   atomic.Int32
}

var structs, stubs atomic.Int32

// ID returns a small positive number that is this struct's alone, by which an
// engine can index what it keeps about it.
func (s *Struct) ID() int { return Number(&s.id, &structs) }

// ID is like [Struct.ID].
func (s *Stub) ID() int { return Number(&s.id, &stubs) }

// Number returns id, having drawn it from counter if it was zero. Static values
// are numbered on first use because a package's initialisers may use them.
func Number(id, counter *atomic.Int32) int {
	if id.Load() == 0 {
		id.CompareAndSwap(0, counter.Add(1))
	}
	return int(id.Load())
}
