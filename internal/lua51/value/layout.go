package value

import (
	"math/bits"
	"strings"
	"sync"
	"sync/atomic"
	"unique"
	"unsafe"
)

const (
	// MaxSharedKeys is the most keys that tables share a layout for.
	MaxSharedKeys = 48
	maxBranches   = 24 // the layouts that one may lead to
	maxInterned   = 4096
	layoutSize    = int(unsafe.Sizeof(Layout{}))
)

// A Layout is the keys of a table outside its array, in the order they came. The
// table has their values at the same positions.
//
// Tables that got the same constant keys in the same order share a layout, even
// between VMs, and its keys never change. Any other table owns its layout.
type Layout struct {
	index []uint32 // open addressing, at most half full: a position plus one, or 0
	keys  []Value
	mask  uint32

	// Of an owned layout.
	owned       bool
	hasNumbers  bool
	live, first uint32 // the number of values that are not nil, and a position that none is before

	// Of a shared one.
	room    atomic.Uint32          // the most keys that a table which began with this layout has had
	family  *Family                // or nil if it leads to no other
	root    *Layout                // that a constructor gave
	branch  atomic.Pointer[Layout] // the latest of those with one more key
	sibling *Layout                // the one before
}

var (
	noKeys  = newLayout(0)
	drained = newLayout(0) // of a table that has let go of all its keys
)

func indexSize(capacity int) int { return 1 << bits.Len(uint(max(2*capacity, 1)-1)) }

func layoutBytes(capacity int) int { return layoutSize + capacity*Size + 4*indexSize(capacity) }

func newLayout(capacity int) (l *Layout) {
	if capacity == 4 {
		small := new(struct {
			Layout
			keys  [4]Value
			index [8]uint32
		})
		l = &small.Layout
		l.keys, l.index = small.keys[:0], small.index[:]
	} else {
		l = &Layout{keys: make([]Value, 0, capacity), index: make([]uint32, indexSize(capacity))}
	}
	l.mask = uint32(len(l.index) - 1)
	return l
}

// sharedLayout has a sparser index than an owned one, since it is paid for once.
func sharedLayout(f *Family, keys []Value) *Layout {
	l := &Layout{family: f, keys: make([]Value, 0, len(keys)), index: make([]uint32, indexSize(4*len(keys)))}
	l.mask, l.root = uint32(len(l.index)-1), l
	for _, key := range keys {
		l.add(key)
	}
	if l.room.Store(uint32(len(keys))); f != nil {
		f.bytes.Add(int64(l.bytes()))
	}
	return l
}

func (l *Layout) bytes() int { return layoutSize + cap(l.keys)*Size + 4*len(l.index) }

// add appends a key that there is room for.
func (l *Layout) add(key Value) {
	i := key.hash()
	for l.index[i&l.mask] != 0 {
		i++
	}
	l.keys = append(l.keys, key)
	l.index[i&l.mask] = uint32(len(l.keys))
}

// find returns the position of key, or -1.
func (l *Layout) find(key Value) int {
	if len(l.keys) == 0 {
		return -1
	}
	for i := key.hash(); ; i++ {
		at := int(l.index[i&l.mask]) - 1
		if at < 0 {
			return -1
		}
		if k := l.keys[at]; k == key || (k.bits == key.bits || (k.bits|key.bits)<<1 == 0) && RawEqual(k, key) {
			return at
		}
	}
}

// remains returns what stands for a key that has been removed. It keeps nothing
// alive, and yet a traversal can go on from the key.
func remains(key Value) Value { return Value{key.fingerprint(), unsafe.Pointer(&isDead)} }

func (v Value) isRemains() bool { return v.p == unsafe.Pointer(&isDead) }

// findRemoved returns the position of the remains of key, or -1.
func (l *Layout) findRemoved(key Value) int {
	if !l.owned || int(l.live) == len(l.keys) {
		return -1
	}
	dead := remains(key)
	for i := uint32(dead.bits); ; i++ {
		if at := int(l.index[i&l.mask]) - 1; at < 0 || l.keys[at] == dead {
			return at
		}
	}
}

// with returns the shared layout that has one more constant key, or nil.
func (l *Layout) with(h *Heap, key Value) *Layout {
	latest, branches := l.branch.Load(), 0
	for next := latest; next != nil; next = next.sibling {
		if last := next.keys[len(l.keys)]; last == key || RawEqual(last, key) {
			return next
		}
		branches++
	}
	f := l.family
	if f == nil || branches == maxBranches || len(l.keys) >= MaxSharedKeys || f.bytes.Load() > f.limit {
		return nil
	}
	next := sharedLayout(f, append(l.keys[:len(l.keys):len(l.keys)], key))
	next.root, next.sibling = l.root, latest
	h.Credit -= int64(next.bytes())
	l.branch.CompareAndSwap(latest, next) // if another VM was first, the next table tries again
	if n := uint32(len(next.keys)); n <= maxInline && n > l.root.room.Load() {
		l.root.room.Store(n)
	}
	return next
}

// A Family is the constants of one chunk, and the layouts that grow from its
// constructors. Its methods are for the one goroutine that compiles the chunk.
type Family struct {
	// Counted says that the chunk belongs to one VM, whose memory it counts as.
	Counted bool

	bytes    atomic.Int64
	limit    int64 // past which no layout is added
	strings  map[string]Value
	layouts  map[string]*Layout
	interned []unique.Handle[string]
}

// String returns a constant. Short ones that are equal have one address in the
// whole process, so that comparing them is quick.
func (f *Family) String(s string) Value {
	v, ok := f.strings[s]
	if ok {
		return v
	}
	if len(s) <= MaxShort && len(f.interned) < maxInterned {
		handle := unique.Make(s)
		s, f.interned = handle.Value(), append(f.interned, handle)
	} else {
		s = strings.Clone(s) // or it would keep the whole source alive
	}
	if f.strings == nil {
		f.strings = map[string]Value{}
	}
	v = String(s)
	f.strings[s] = v
	f.bytes.Add(int64(len(s)))
	return v
}

// Layout returns the layout for a constructor with these distinct, short keys.
func (f *Family) Layout(names []string) *Layout {
	var id []byte
	keys := make([]Value, len(names))
	for i, name := range names {
		keys[i], id = f.String(name), append(append(id, byte(len(name))), name...)
	}
	l := f.layouts[string(id)]
	if l == nil || len(names) == 0 { // each {} learns the size of its own tables
		if l = sharedLayout(f, keys); f.layouts == nil {
			f.layouts = map[string]*Layout{}
		}
		f.layouts[string(id)] = l
	}
	return l
}

// Finish ends the compilation of a chunk whose code takes so many bytes.
func (f *Family) Finish(code int) {
	f.strings, f.layouts = nil, nil
	f.limit = 256<<10 + 4*f.bytes.Add(int64(code))
}

// Bytes returns the memory that the chunk and its layouts take.
func (f *Family) Bytes() int64 { return f.bytes.Load() }

var program struct {
	sync.Mutex
	Family
}

// Name returns a constant of the Go program, as Family.String does.
func Name(s string) Value {
	program.Lock()
	defer program.Unlock()
	return program.String(s)
}

// NewLayout returns a layout of distinct constants of the Go program.
func NewLayout(names []string) *Layout {
	keys := make([]Value, len(names))
	for i, name := range names {
		keys[i] = Name(name)
	}
	return sharedLayout(nil, keys)
}
