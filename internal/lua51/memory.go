package lua51

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/luaweave/luaweave/internal/lua51/value"
)

// Allocating only takes from a credit. When that runs out, a census finds what is
// still alive, and grants more in proportion, so its cost is amortised.
const (
	minPace      = 256 << 10 // the least credit
	minQuietPace = 4 << 20   // while nothing waits for a census: no weak table, and no finalizer
)

type memory struct {
	ceiling         int64 // what the VM will have, garbage included, when the credit is used up
	published       atomic.Int64
	publishedCredit int64
	epoch           uint32
	always          bool // take a census at every allocation, for tests
}

var notEnoughMemory = value.String("not enough memory")

// Memory returns the bytes that were alive at the last census, and those allocated
// since. Any goroutine may call it at any time.
func (vm *VM) Memory() int64 { return vm.memory.published.Load() }

func (vm *VM) inUse() int64 { return vm.memory.ceiling - vm.heap.Credit }

func (vm *VM) publish() {
	vm.memory.publishedCredit = vm.heap.Credit
	vm.memory.published.Store(vm.inUse())
}

// owe charges for bytes that are allocated where no census can be taken.
func (vm *VM) owe(bytes int) {
	if vm.heap.Credit -= int64(bytes); vm.heap.Credit < 0 {
		vm.budget = -1
	}
}

// settle charges for the values that the embedder has made.
func (vm *VM) settle() {
	if vm.Made.Credit != 0 {
		vm.settleMade()
	}
}

func (vm *VM) settleMade() {
	vm.heap.Credit += vm.Made.Credit
	vm.Made.Credit = 0
	vm.heap.Reserve(0)
}

// grant sets the credit of a VM that has so many bytes alive. Near the limit it
// allows a little more than is left, or a full VM would do nothing but count.
func (vm *VM) grant(alive, credit int64) {
	if limit := vm.config.MaxMemory; limit > 0 {
		credit = min(credit, max(limit-alive, min(limit/16, limit/8+(limit-alive)), 0))
	}
	if vm.memory.always {
		credit = 0
	}
	vm.heap.Credit, vm.Made.Credit, vm.memory.ceiling = credit, 0, alive+credit
	vm.publish()
}

// owner is a VM as the Owner of its heap.
type owner VM

func (o *owner) Overdrawn(n int64) {
	if !(*VM)(o).collect(n) {
		raise(notEnoughMemory)
	}
}

// collect takes a census, and reports whether n more bytes are within the limit.
func (vm *VM) collect(n int64) bool {
	limit := vm.config.MaxMemory
	if limit > 0 && n > limit {
		vm.heap.Credit += n
		return false
	}
	count := vm.census()
	if limit > 0 && count.alive+n > limit {
		// Only Go's collector can tell which references Go has dropped.
		stale := count.alive-count.throughRefs+n <= limit && vm.refs.mayBeStale()
		if stale {
			runtime.GC()
			vm.refs.collected, vm.refs.added = time.Now(), false
		}
		if stale || count.cleared > 0 {
			count = vm.census()
		}
	}
	fits := limit <= 0 || count.alive+n <= limit
	if fits {
		count.alive += n
	}
	if count.weak || len(vm.proxies.alive) > 0 {
		vm.grant(count.alive, max(count.alive-count.doomed, minPace))
	} else {
		vm.grant(count.alive, max(4*count.alive, minQuietPace))
	}
	vm.budget = -1 // it has taken time, and there may be finalizers to run
	return fits
}

func baseCollectGarbage(t *Thread) int {
	options := []string{"collect", "stop", "restart", "count", "step", "setpause", "setstepmul"}
	option := options[t.checkOption(1, options...)]
	t.optInt(2, 0)
	switch option {
	case "collect", "step":
		t.vm.collect(0)
		t.vm.look()
		if t.vm.finalize(); option == "step" {
			return t.Return(value.True)
		}
	case "count":
		return t.pushNumber(float64(t.vm.inUse()) / 1024)
	case "setpause", "setstepmul":
		return t.pushNumber(200) // Lua's default for both
	}
	return t.pushNumber(0)
}
