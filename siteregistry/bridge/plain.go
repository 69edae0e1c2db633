package bridge

// This file says things that plain Go could, but that a package's own names, the
// order of initialization or go vet would object to in generated code.

// The predeclared types, for a package that gives their names other meanings.
type (
	Bool       = bool
	String     = string
	Error      = error
	Any        = any
	Byte       = byte
	Rune       = rune
	Int        = int
	Int8       = int8
	Int16      = int16
	Int32      = int32
	Int64      = int64
	Uint       = uint
	Uint8      = uint8
	Uint16     = uint16
	Uint32     = uint32
	Uint64     = uint64
	Uintptr    = uintptr
	Float32    = float32
	Float64    = float64
	Complex64  = complex64
	Complex128 = complex128
)

// HasItems and HasEntries are for omitempty, in a package that may have a len of
// its own.
func HasItems[T any](s []T) bool                     { return len(s) > 0 }
func HasEntries[K comparable, V any](m map[K]V) bool { return len(m) > 0 }

// A Holder gives a package's registry. Go does not follow a call through an
// interface when it orders initializers, so the registry's own may mention a
// site or a hotfix function without making a cycle.
type Holder interface{ Registry() *Registry }

// Fresh returns a result that has just been read. Any lock in it is unused, so
// the copy is sound, though go vet cannot tell.
func Fresh[T any](p *T) T { return *p }
