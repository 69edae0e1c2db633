package gopher

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/lua51/value"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

func (vm *VM) Nil() Value            { return Value{} }
func (vm *VM) Bool(b bool) Value     { return value.Bool(b) }
func (vm *VM) Integer(n int64) Value { return value.Number(float64(n)) }
func (vm *VM) Float(f float64) Value { return value.Float(f) }
func (vm *VM) Bytes(b []byte) Value  { return vm.String(string(b)) }
func (vm *VM) Ref(ref *Ref) Value    { return ref.Value }

func (vm *VM) String(s string) Value {
	vm.lua.Made.Credit -= int64(len(s))
	return value.String(s)
}

func (vm *VM) Object(o contract.Object) Value {
	vm.lua.Made.Credit -= value.ObjectSize
	return value.OfObject(o)
}

// Function needs no cache to give the same value each time: the value is the pointer.
func (vm *VM) Function(f *contract.Function) Value { return value.Wrap(value.Host, f) }

func (vm *VM) List(n int) Value {
	t := value.NewTable(&vm.lua.Made, n, 0)
	t.MarkArray()
	return t.Value()
}

func (vm *VM) SetItem(list Value, i int, item Value) { list.Table().SetInt(&vm.lua.Made, i+1, item) }

// A record is what every VM knows of a struct.
type record struct {
	layout *value.Layout
	names  []Value
}

// records is indexed by the ID of a struct. A change replaces the slice.
var records struct {
	sync.Mutex
	byID atomic.Pointer[[]atomic.Pointer[record]]
}

func recordOf(s *contract.Struct) *record {
	if all, id := records.byID.Load(), s.ID(); all != nil && id < len(*all) {
		if r := (*all)[id].Load(); r != nil {
			return r
		}
	}
	return newRecord(s)
}

func newRecord(s *contract.Struct) *record {
	records.Lock()
	defer records.Unlock()
	var all []atomic.Pointer[record]
	if old := records.byID.Load(); old != nil {
		all = *old
	}
	if id := s.ID(); id >= len(all) {
		all = slices.Concat(all, make([]atomic.Pointer[record], id+1))
		records.byID.Store(&all)
	}
	r := &record{layout: value.NewLayout(s.Names)}
	for _, name := range s.Names {
		r.names = append(r.names, value.Name(name))
	}
	all[s.ID()].Store(r)
	return r
}

func (vm *VM) Record(s *contract.Struct) Value {
	return recordOf(s).layout.New(&vm.lua.Made, 0).Value()
}

func (vm *VM) SetField(record Value, _ *contract.Struct, i int, v Value) { record.Table().Init(i, v) }

func (vm *VM) Map(n int) Value { return value.NewTable(&vm.lua.Made, 0, n).Value() }

func (vm *VM) SetEntry(t, key, v Value) { t.Table().Set(&vm.lua.Made, key, v) }

func (vm *VM) SetNote(t Value, note contract.Object) { t.Table().SetNote(note) }

func (vm *VM) Chunk(chunk *Chunk) Value {
	return vm.lua.Current.NewBuiltin(func(t *lua51.Thread) int {
		return t.Return(t.VM().Load(chunk, t.CheckTable(1)))
	}, Value{}, 0)
}
