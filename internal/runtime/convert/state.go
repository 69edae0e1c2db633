package convert

import (
	"reflect"
	"strings"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/weakmap"
)

// A State is what conversion keeps about one VM. Only the goroutine that holds
// the VM may use it.
type State struct {
	lua   *engine.VM
	types *Types

	entry      *engine.Ref // finds the prelude's functions
	prelude    map[string]*engine.Ref
	hasObjects bool // the objects' metatable is filled in

	classes map[reflect.Type]*Type // a copy of some of those in types, which needs no lock
	roots   weakmap.Map[rootKey, view]
	wrapped weakmap.Map[uintptr, Callback] // the Go funcs that call Lua, by their address

	// What is to be settled before Go code looks at an object:
	twins    []twins
	gapped   []*view
	pulls    uint32          // counts the loops over Go's iterators
	watching map[uint64]bool // the calls for which stores.lua has tables
	pending  bool            // one of those needs attention
}

// NewState returns the state of a new VM.
func NewState(lua *engine.VM, types *Types) *State { return &State{lua: lua, types: types} }

// SetEntry gives the state the Lua function that takes a name such as
// "errors.describe", and returns that function of the prelude.
func (s *State) SetEntry(entry *engine.Ref) { s.entry = entry }

// Prelude returns one of the run time's own Lua functions. It is bound to no
// script's world.
func (c *Cursor) Prelude(name string) *engine.Ref {
	s := c.state
	if s.prelude[name] == nil {
		c.Consult(s.entry, &Shallow, func() {
			file, function, _ := strings.Cut(name, ".")
			c.Push(c.String(file))
			c.Push(c.String(function))
		}, func() {
			if s.prelude == nil {
				s.prelude = map[string]*engine.Ref{}
			}
			s.prelude[name] = c.lua.Hold(c.Next())
		})
	}
	return s.prelude[name]
}

// PrepareForObjects must come before a Go object first reaches Lua. A VM that
// never sees one is the smaller for it.
func (c *Cursor) PrepareForObjects() {
	if !c.state.hasObjects {
		c.Prelude("objects.next_item")
		c.state.hasObjects = true
	}
}

func (c *Cursor) class(goType reflect.Type) *Type {
	s := c.state
	t := s.classes[goType]
	if t == nil {
		if t = s.types.class(goType); t != nil {
			if s.classes == nil {
				s.classes = map[reflect.Type]*Type{}
			}
			s.classes[goType] = t
		}
	}
	return t
}

// Unsettled reports whether Settle has anything to do.
func (s *State) Unsettled() bool { return s.pending }

// CheckLists fails the call if the script has left a gap in a slice, which Go
// code must not see.
func (c *Cursor) CheckLists() {
	if err := c.state.gapError(); err != nil {
		c.Abort(Complaint{err})
	}
}

// Settle follows a call into Lua. It returns an error if that left a gap in a slice.
func (c *Cursor) Settle() error {
	s := c.state
	err := s.gapError()
	for _, list := range s.gapped {
		c.closeGaps(list)
	}
	for _, pair := range s.twins {
		pair.separate()
	}
	s.gapped, s.twins, s.pending = nil, nil, len(s.watching) > 0
	return err
}
