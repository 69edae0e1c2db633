//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// Each collector paces itself by its own heap, where a value of the other side
// is only a few bytes. So a little garbage here may keep much memory there. The
// types below say when to collect for the other side's sake. Each asks for a
// collection only after growth that is large beside the cost of one.

const (
	worthCollecting = 32 << 20 // the least growth, in bytes, that is reason to collect
	holdWeight      = 1 << 10  // the bytes of Lua's heap that one dropped reference pays to collect
	manyHandles     = 64
	cleanupPatience = 100 * time.Millisecond
)

func goHeap() (allocated, live uint64) {
	samples := [...]metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples[:])
	return samples[0].Value.Uint64(), samples[1].Value.Uint64()
}

var recounting atomic.Bool

// recountGoHeap is for when Go's last collection has led Lua to let go of Go's
// values. That collection counted them as live, so the next would come later and
// count more of them, without end. This at most doubles Go's collections.
func recountGoHeap() {
	if recounting.CompareAndSwap(false, true) {
		go func() {
			defer recounting.Store(false)
			runtime.GC()
		}()
	}
}

// luaPace tells when Lua should collect, to let go of Go's objects.
type luaPace struct {
	handles   uint32
	allocated uint64 // by Go, at the last collection
}

// due is called for each new handle.
func (p *luaPace) due(luaHeap uint64) bool {
	if p.handles++; p.handles%manyHandles != 0 {
		return false
	}
	allocated, live := goHeap()
	if live < max(worthCollecting, 4*luaHeap) || allocated-p.allocated < max(worthCollecting, 32*luaHeap) {
		return false
	}
	p.allocated = allocated
	return true
}

// goPace tells when Go should collect, to let go of Lua's values.
type goPace struct {
	holds uint32 // made since the last collection, and not released
	floor uint64 // the least that Lua's heap has been since then; 0 if not known
	next  uint64 // a size of Lua's heap below which no collection is due
}

// due is called for each new reference. Lua's heap had the size tidy when it was
// last collected on request.
func (p *goPace) due(luaHeap, tidy, limit uint64) bool {
	if p.holds++; p.floor == 0 || luaHeap < p.floor {
		p.floor, p.next = max(min(luaHeap, tidy), 1), 0
	}
	if luaHeap < p.next {
		return false
	}
	_, live := goHeap()
	// Lua's own garbage may double its heap. But what Go has dropped must leave most
	// of the room below the limit.
	growth := max(worthCollecting, live, p.floor+p.floor/2)
	if limit > 0 {
		growth = min(growth, max(limit-min(limit, p.floor), limit/4)/4)
	}
	p.next = p.floor + growth
	return luaHeap >= p.next
}

// released is called for a reference that needs no collector.
func (p *goPace) released() { p.holds -= min(p.holds, 1) }

// collectGo returns once the references that Go has dropped are known. A cleanup of
// the program's that blocks delays it only a little.
func collectGo() {
	runtime.GC()
	cleanups := [...]metrics.Sample{{Name: "/gc/cleanups/queued:cleanups"}, {Name: "/gc/cleanups/executed:cleanups"}}
	metrics.Read(cleanups[:])
	queued := cleanups[0].Value.Uint64()
	for began := time.Now(); cleanups[1].Value.Uint64() < queued && time.Since(began) < cleanupPatience; metrics.Read(cleanups[:]) {
		time.Sleep(50 * time.Microsecond)
	}
}

// vmPace tells when Go should collect, to free the VMs that nobody has closed.
type vmPace struct {
	mu    sync.Mutex
	heaps map[*uintptr]bool // the size of each open VM's
	added int               // since they were last summed
	floor uint64            // the least that the sum has been since the last collection
}

var openVMs = vmPace{heaps: map[*uintptr]bool{}}

// add is called for each new VM, and reports whether a collection is due. It sums
// the heaps so seldom that its cost does not grow with their number.
func (p *vmPace) add(heap *uintptr) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heaps[heap] = true
	if p.added++; p.added < len(p.heaps)/8 {
		return false
	}
	p.added = 0
	sum := p.sum()
	if p.floor = min(p.floor, sum); sum-p.floor < max(worthCollecting, p.floor) {
		return false
	}
	if _, live := goHeap(); sum-p.floor < live {
		return false
	}
	p.floor = sum
	return true
}

func (p *vmPace) sum() (bytes uint64) {
	for heap := range p.heaps {
		bytes += uint64(atomic.LoadUintptr(heap))
	}
	return bytes
}

func (p *vmPace) remove(heap *uintptr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.heaps, heap)
	p.floor -= min(p.floor, uint64(atomic.LoadUintptr(heap)))
}
