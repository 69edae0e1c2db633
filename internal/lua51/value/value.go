// Package value holds Lua values in the compact form that the interpreter works
// on, and turns them into gopher-lua's for a Go module that needs them.
package value

import (
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// A Value is a Lua value, and the zero Value is nil. Unlike a lua.LValue it holds
// a number or a string without allocating. Compare Values with RawEqual.
//
// The bits of anything but a number, nil and false are a NaN that no arithmetic
// gives, so one comparison tells the type. Only nil and false have no pointer.
type Value struct {
	bits uint64
	p    unsafe.Pointer
}

// Size is the number of bytes in a Value.
const Size = int(unsafe.Sizeof(Value{}))

// A Tag says what a Value points to.
type Tag int8

// The tags that Wrap takes. What they point to is the interpreter's business.
const (
	Closure  Tag = -2 - iota // a Lua function
	Builtin                  // a library function
	Host                     // a function of the embedder's; see Value.identity
	Module                   // a *lua.LFunction that gopher-lua runs
	Thread                   // a coroutine
	Userdata                 // a *lua.LUserData
	Internal                 // nothing that a script sees

	tagTable
	tagObject // a *box
	tagOpaque // a *box of any other lua.LValue
	tagTrue
)

const (
	shortString = 0xFFF9 << 48 // and then the length in 16 bits, and the hash in 32
	longString  = 0xFFFA << 48 // and then the length
	cursorBits  = 0xFFFB << 48 // and then the position
	lowBits     = 1<<48 - 1

	// MaxShort is the length of the longest string that carries its hash.
	MaxShort = 40
)

// What values point to that have nothing else to point to.
var isNumber, isOther, isDead byte

// The values of which there is one.
var (
	Nil   = Value{}
	False = Value{bits: 1}
	True  = Value{^uint64(^tagTrue), unsafe.Pointer(&isOther)}
)

// Bool returns b as a Value.
func Bool(b bool) Value {
	if b {
		return True
	}
	return Value{bits: 1}
}

// Number returns the result of a computation as a Value. A float from outside
// goes through Float.
func Number(f float64) Value { return Value{math.Float64bits(f), unsafe.Pointer(&isNumber)} }

// Float returns any float as a Value. It drops a NaN's payload, which could pass
// for a tag.
func Float(f float64) Value {
	if f != f {
		return Value{math.Float64bits(f)&(0xFFF0<<48) | 1<<51, unsafe.Pointer(&isNumber)}
	}
	return Number(f)
}

// Int returns i as a Value.
func Int(i int) Value { return Number(float64(i)) }

// SetNumber is *v = Number(f), which spares the collector's write barrier where
// v was a number already.
func (v *Value) SetNumber(f float64) {
	if v.bits = math.Float64bits(f); v.p != unsafe.Pointer(&isNumber) {
		v.p = unsafe.Pointer(&isNumber)
	}
}

var (
	seed       = maphash.MakeSeed()
	multiplier = rand.Uint64() | 1<<63 | 1

	// tiny holds the strings of one byte, and then the empty string.
	tiny = func() (values [257]Value) {
		for i := range 256 {
			values[i] = hashed(string([]byte{byte(i)}))
		}
		values[256] = Value{shortString | uint64(uint32(maphash.String(seed, ""))), unsafe.Pointer(&isOther)}
		return values
	}()
)

// String returns s as a Value.
func String(s string) Value {
	switch {
	case len(s) > MaxShort:
		return Value{longString | uint64(len(s)), unsafe.Pointer(unsafe.StringData(s))}
	case len(s) > 1:
		return hashed(s)
	case len(s) == 1:
		return tiny[s[0]]
	}
	return tiny[256]
}

// Char returns the string of one byte.
func Char(c byte) Value { return tiny[c] }

func hashed(s string) Value {
	return Value{shortString | uint64(len(s))<<32 | uint64(uint32(maphash.String(seed, s))), unsafe.Pointer(unsafe.StringData(s))}
}

// An Object is a comparable Go value that scripts see as a userdata. Two that are
// equal in Go are one value in Lua.
type Object = interface{ TypeName() string }

type box struct{ Object }

// ObjectSize is what an Object counts for, a small Go value included.
const ObjectSize = 32

// OfObject returns o as a Value. That allocates, unless o has a method Resident,
// which returns a variable that holds o for good.
func OfObject(o Object) Value {
	if r, ok := o.(interface{ Resident() *Object }); ok {
		return Wrap(tagObject, r.Resident())
	}
	return Wrap(tagObject, &box{o})
}

// Wrap returns a Value that points to p.
func Wrap[T any](tag Tag, p *T) Value { return Value{uint64(tag), unsafe.Pointer(p)} }

// Unwrap returns the pointer that v was made of. The caller has checked the tag.
func Unwrap[T any](v Value) *T { return (*T)(v.p) }

func (v Value) Is(tag Tag) bool     { return v.bits == uint64(tag) }
func (v Value) IsNil() bool         { return v.p == nil && v.bits == 0 }
func (v Value) IsNumber() bool      { return v.p == unsafe.Pointer(&isNumber) }
func (v Value) IsString() bool      { return v.bits-shortString < 2<<48 }
func (v Value) IsShortString() bool { return v.bits>>48 == shortString>>48 }
func (v Value) IsLongString() bool  { return v.bits>>48 == longString>>48 }
func (v Value) IsTable() bool       { return v.Is(tagTable) }
func (v Value) IsObject() bool      { return v.Is(tagObject) }
func (v Value) IsFunction() bool {
	return uint64(int64(Closure)-int64(v.bits)) <= uint64(Closure-Module)
}

// Truth reports whether v is neither nil nor false.
func (v Value) Truth() bool { return v.p != nil }

// Float returns the number that v is.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Table returns the table that v is.
func (v Value) Table() *Table { return (*Table)(v.p) }

// Object returns the Object that v is.
func (v Value) Object() Object { return (*box)(v.p).Object }

// Text returns the string that v is.
func (v Value) Text() string { return unsafe.String((*byte)(v.p), v.Len()) }

// Len returns the length of the string that v is.
func (v Value) Len() int {
	if v.IsShortString() {
		return int(uint16(v.bits >> 32))
	}
	return int(v.bits & lowBits)
}

var typeByTag = [16]lua.LValueType{
	-Closure: lua.LTFunction, -Builtin: lua.LTFunction, -Host: lua.LTFunction, -Module: lua.LTFunction, -Thread: lua.LTThread,
	-Userdata: lua.LTUserData, -tagTable: lua.LTTable, -tagObject: lua.LTUserData, -tagOpaque: lua.LTUserData, -tagTrue: lua.LTBool,
}

// Type returns the type that a script sees. A module's channel, or its own
// lua.LState, is a userdata.
func (v Value) Type() lua.LValueType {
	switch {
	case v.p == unsafe.Pointer(&isNumber):
		return lua.LTNumber
	case v.p == nil:
		return lua.LValueType(v.bits) // lua.LTNil or lua.LTBool
	case v.bits < cursorBits:
		return lua.LTString
	}
	return typeByTag[-v.bits%16]
}

func (v Value) isBoxed() bool { return v.Is(tagObject) || v.Is(tagOpaque) }

// identity returns what tells v from others of its tag. A Host points to a struct
// whose first field is a pointer, and if that is not nil it stands for the struct.
func (v Value) identity() unsafe.Pointer {
	if v.Is(Host) && *(*unsafe.Pointer)(v.p) != nil {
		return *(*unsafe.Pointer)(v.p)
	}
	return v.p
}

// Address returns a number that is v's alone while it lives. It is for values
// other than nil, booleans, numbers and strings.
func (v Value) Address() uintptr {
	if v.isBoxed() {
		return uintptr(v.fingerprint())
	}
	return uintptr(v.identity())
}

// Alike reports whether a and b have the same bits. If not they are unequal,
// unless they are 0 and -0.
func Alike(a, b Value) bool { return a.bits == b.bits }

// RawEqual returns a == b, without metamethods.
func RawEqual(a, b Value) bool {
	if a.IsNumber() {
		return a.Float() == b.Float() && b.IsNumber()
	}
	return a.bits == b.bits && (a.p == b.p || sameContents(a, b))
}

// sameContents compares values that are Alike, and point to different places.
func sameContents(a, b Value) bool {
	if a.IsString() {
		return a.Text() == b.Text()
	}
	if a.Is(Host) {
		return a.identity() == b.identity()
	}
	return a.isBoxed() && a.Object() == b.Object()
}

func (v Value) hash() uint32 {
	if v.IsShortString() {
		return uint32(v.bits)
	}
	return uint32(v.fingerprint())
}

// fingerprint returns a hash so wide that it can stand for v. Its top bit is
// clear, so it is never the bits of a string or a tag.
func (v Value) fingerprint() uint64 {
	word := uint64(uintptr(v.identity()))
	switch {
	case v.IsNumber():
		word = math.Float64bits(v.Float() + 0) // -0 is the key 0
	case v.IsString():
		return maphash.String(seed, v.Text()) &^ (1 << 63)
	case v.isBoxed():
		return maphash.Comparable(seed, v.Object()) &^ (1 << 63)
	}
	high, low := bits.Mul64(word^word>>32, multiplier)
	return (high ^ low ^ low>>32) &^ (1 << 63)
}
