// Package bridgecatalog says how a Go type or signature crosses between Go and
// Lua, or why it cannot.
//
// A [Catalog] serves one Go package. It describes types as a graph of interned
// [Type] nodes, which is cyclic where the types are recursive, and records the
// directions in which each node is used. Every node that is used can be coded
// by a file generated into that package.
package bridgecatalog

import (
	"go/types"
	"strings"
	"unicode"
)

// A Direction is a set of the ways in which values cross.
type Direction uint8

const (
	ToLua Direction = 1 << iota
	FromLua
	Both = ToLua | FromLua
)

// Has reports whether d includes every direction of other.
func (d Direction) Has(other Direction) bool { return d&other == other }

// Reverse swaps ToLua and FromLua.
func (d Direction) Reverse() Direction { return d&ToLua<<1 | d&FromLua>>1 }

// A Kind is a rule by which values cross.
type Kind uint8

const (
	Invalid Kind = iota // cannot cross, and so is never used
	Bool
	Int
	Uint
	Float
	String
	Bytes       // a slice of byte, as a string
	Slice       // of Elem
	Array       // of Elem
	Map         // from Key to Elem
	Struct      // Fields, as a table
	Pointer     // a copy of Elem, or nil
	Text        // by MarshalText and UnmarshalText; see [Type.For]
	JSON        // by MarshalJSON and UnmarshalJSON; see [Type.For]
	Number      // json.Number, as a number
	Any         // an interface with no methods
	Error       // the predeclared error, as a value
	Func        // with Signature
	Interface   // a //lua:interface, with Methods
	Object      // a pointer to Class.Named, by reference
	ObjectValue // a copy of a Class.Named, for which a table of Fields can stand in
	Reflected   // siteregistry.Object
	Handle      // siteregistry.Value
)

var kindNames = [...]string{
	"Invalid", "Bool", "Int", "Uint", "Float", "String", "Bytes", "Slice", "Array", "Map", "Struct",
	"Pointer", "Text", "JSON", "Number", "Any", "Error", "Func", "Interface", "Object", "ObjectValue", "Reflected", "Handle",
}

func (k Kind) String() string { return kindNames[k] }

// Scalar reports whether k is Bool, Int, Uint, Float or String.
func (k Kind) Scalar() bool { return Bool <= k && k <= String }

// A Type says how the values of one Go type cross.
type Type struct {
	// Go can be written in the catalog's package, unless Kind is scalar. Apart
	// from any, it holds an alias only where the type behind it cannot be written
	// on every Go release.
	Go   types.Type
	Kind Kind
	// Used holds the directions that some declaration needs.
	Used Direction

	// Elem is that of a Slice, Array, Map or Pointer. For a used Object it is
	// Class.Value, if that can come from Lua and so stand in for the pointer.
	Elem *Type
	// Key.For gives a String, Int, Uint or Text node. Marshalers rank
	// differently in keys, so it may not be the node of the same type as a value.
	Key *Type
	// Fields are those of a Struct, or those of an ObjectValue that a table can set.
	Fields []*Field
	// Signature is that of a Func. A Lua function that Go receives is called by
	// it, and a Go function that Lua receives is called by its Plain.
	Signature *Signature
	// Methods are those of an Interface, sorted by name. Go calls them on a
	// table that came from Lua. Sending the interface to Lua does not use them.
	Methods []*Method
	Class   *Class // Object, ObjectValue

	// Marshals and Unmarshals say which of its two methods a pointer to a Text
	// or JSON type has. Fallback serves for the direction that is missing.
	Marshals, Unmarshals bool
	Fallback             *Type

	reason string // why Kind is Invalid
}

// For returns the node whose rule applies in the single direction d. It is t,
// unless t is a marshaler that lacks the method for d. Both have the same Go type.
func (t *Type) For(d Direction) *Type {
	if t.Fallback != nil && (d == ToLua && !t.Marshals || d == FromLua && !t.Unmarshals) {
		return t.Fallback.For(d)
	}
	return t
}

// A Field is a struct field that Lua sees.
type Field struct {
	Name string // the key in Lua
	// Path is a selector for the field: the embedded structs and pointers that
	// lead to it, then the field itself. An embedded struct that the package
	// cannot name is left out, since Go promotes through it.
	Path      []*types.Var
	Type      *Type
	OmitEmpty bool
	Required  bool
	ReadOnly  bool // in a Class: the field crosses only to Lua
	Embedded  bool // in a Class: it is a struct whose own fields are there too
}

// Var returns the field's declaration.
func (f *Field) Var() *types.Var { return f.Path[len(f.Path)-1] }

// A Signature says how a call crosses. Equal signatures are one pointer.
type Signature struct {
	// Go has no receiver and no parameter names, and can be written in the
	// catalog's package.
	Go *types.Signature

	Context  bool    // a context.Context comes before Params
	Registry bool    // so does a *siteregistry.Registry, after any context
	Params   []*Type // if Variadic, the last is the type of each extra argument
	Variadic bool
	Results  []*Type
	Err      bool // an error comes after Results

	// Iter says that the sole result is an iter.Seq of Results[0], or with
	// IterErr an iter.Seq2 of it and error. Only Go calls Lua by such a signature.
	Iter, IterErr bool
	// Plain is the signature by which Lua calls Go: this one, or if Iter is set,
	// one whose result is the iterator as an ordinary Func.
	Plain *Signature
}

// A Method is a method of an Interface or a Class.
type Method struct {
	Func      *types.Func // has the name and the parameter names
	Signature *Signature  // without the receiver
	Flags     Flags
}

// Flags are what directives say of a function or a method.
type Flags uint8

const (
	Async         Flags = 1 << iota // //lua:export -async
	ReturnsErrors                   // //lua:export -return
	Optional                        // //lua:optional
)

// Words returns the flags as directives write them.
func (f Flags) Words() (words []string) {
	for i, word := range []string{"-async", "-return", "optional"} {
		if f&(1<<i) != 0 {
			words = append(words, word)
		}
	}
	return words
}

func (f Flags) String() string { return strings.Join(f.Words(), " ") }

// Lower returns the other name under which a table may have the method: the Go
// name with its first word in lower case, as in "onTick", "url" and "httpGet".
func (m *Method) Lower() string {
	name := []rune(m.Func.Name())
	end := 0
	for end < len(name) && unicode.IsUpper(name[end]) {
		end++
	}
	// The last capital of a run starts the next word, unless a plural s follows.
	plural := end < len(name) && name[end] == 's' && (end+1 == len(name) || !unicode.IsLower(name[end+1]))
	if end > 1 && end < len(name) && unicode.IsLower(name[end]) && !plural {
		end--
	}
	return strings.ToLower(string(name[:end])) + string(name[end:])
}

// A Class is a named type whose values Lua holds as objects.
type Class struct {
	Named *types.Named
	// Pointer is the Object node of *Named. Value is the node of Named itself:
	// an ObjectValue for an exported struct, else whatever its kind gives.
	Pointer, Value *Type
	Fields         []*Field
	Methods        []*Method // of *Named, promoted ones too, sorted by name; Lua calls them
	Omitted        []Omission
	Constants      []*types.Const // of an enum
	// Patch says that only patches see this class. It then has the unexported
	// fields and methods of the catalog's package too.
	Patch bool

	catalog      *Catalog
	filled, used bool
}

// An Omission is a field or method that is left out because it cannot cross.
type Omission struct {
	Object types.Object // a *types.Var or a *types.Func
	Reason string
}

// A Fault says why something cannot cross.
type Fault struct {
	// Param or Result is the index in the Go signature of the part at fault.
	// The other is -1, as both are where a type was asked for.
	Param, Result int
	Message       string // the path to the trouble, and the trouble
}

func (f *Fault) Error() string { return f.Message }
