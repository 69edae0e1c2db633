package value

import lua "github.com/yuin/gopher-lua"

// A Heap is the account that a VM's allocations are charged to.
type Heap struct {
	// Credit is the number of bytes left until the Owner is asked.
	Credit int64
	// Owner may be nil, in which case Credit only adds up a debt.
	Owner Owner
}

// An Owner is the VM of a Heap.
type Owner interface {
	// Overdrawn is called before n bytes are allocated that there is no credit
	// for. It may clear weak tables, and may panic to refuse them.
	Overdrawn(n int64)
	// Twin returns gopher-lua's form of a Closure, Builtin or Host, which is
	// the same each time. Its Env may still be compact.
	Twin(function Value) *lua.LFunction
}

// Reserve charges for n bytes that are about to be allocated.
func (h *Heap) Reserve(n int) {
	if h.Credit -= int64(n); h.Credit < 0 {
		h.overdrawn(n)
	}
}

//go:noinline
func (h *Heap) overdrawn(n int) {
	if h.Owner != nil {
		h.Owner.Overdrawn(int64(n))
	}
}
