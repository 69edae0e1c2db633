//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include "bridge.h"
import "C"

import (
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// C's kinds of event are the contract's.
var _ = [1]struct{}{}[C.LW_SAMPLED-contract.Sampled]

func cares(c *C.lw_vm, which uint32) bool {
	return atomic.LoadUint32((*uint32)(&c.cares))&which != 0
}

// Watch says what Config.Inspect is to be told. Any goroutine may call it at any time.
func (vm *VM) Watch(interest contract.Interest) {
	vm.closing.Lock()
	defer vm.closing.Unlock()
	if vm.c != nil {
		C.lw_watch(vm.c, C.bool(interest.Trace), C.bool(interest.Samples))
	}
}

// Sample asks for a sample, if a call is running. Any goroutine may call it at any time.
func (vm *VM) Sample(weight time.Duration) {
	vm.closing.Lock()
	defer vm.closing.Unlock()
	if vm.c != nil {
		C.lw_sample(vm.c, C.int64_t(weight))
	}
}

// Wake asks to be told of the next call. Any goroutine may call it at any time.
func (vm *VM) Wake() {
	vm.closing.Lock()
	defer vm.closing.Unlock()
	if vm.c != nil {
		atomic.OrUint32((*uint32)(&vm.c.cares), C.LW_WAKING)
	}
}

// Depth counts the frames that are under way.
func (vm *VM) Depth() int { return int(C.lw_depth(vm.c)) }

// Stack appends the functions that are running.
func (vm *VM) Stack(levels []contract.Level, limit int) []contract.Level {
	room := limit - len(levels)
	var places []C.lw_place
	for size := 16; room > 0; size *= 8 {
		places = make([]C.lw_place, min(size, room))
		if places = places[:C.lw_stack_of(vm.c, &places[0], C.int(len(places)))]; len(places) < size {
			break
		}
	}
	for i := range places {
		if p := &places[i]; p.function != 0 {
			levels = append(levels, contract.Level{Go: vm.handles.entries[p.function].function})
		} else {
			at := placeOf(p)
			at.File = strings.Clone(at.File)
			levels = append(levels, contract.Level{Place: at})
		}
	}
	return levels
}

// placeOf returns a place whose File is Lua's memory, or p's.
func placeOf(p *C.lw_place) contract.Place {
	file := unsafe.Pointer(p.file)
	if file == nil {
		file = unsafe.Pointer(&p.text)
	}
	length := 0
	for *(*byte)(unsafe.Add(file, length)) != 0 {
		length++
	}
	return contract.Place{File: unsafe.String((*byte)(file), length), Line: int(p.line), First: int(p.first), Last: int(p.last)}
}

func (vm *VM) tell(event contract.Event) {
	vm.event = event
	vm.config.Inspect(&vm.event)
}

func (vm *VM) tellPause() {
	p := vm.c.pause
	vm.tell(contract.Event{
		Kind: contract.EventKind(p.kind), Place: placeOf(&p.place), Frame: uintptr(p.frame), Resumed: bool(p.resumed),
		Weight: time.Duration(p.weight),
	})
}

func (vm *VM) beginCall() {
	if c := vm.c; c.level != &c.root {
		vm.sampleAway()
	} else if C.lw_take_away(c); cares(c, C.LW_TRACING|C.LW_WAKING) {
		atomic.AndUint32((*uint32)(&c.cares), ^uint32(C.LW_WAKING))
		vm.tell(contract.Event{Kind: contract.Began})
	}
}

// sampleAway follows Go code that Lua has waited for.
func (vm *VM) sampleAway() {
	if weight := C.lw_take_away(vm.c); weight > 0 && vm.c.pause == nil {
		vm.tell(contract.Event{Kind: contract.Sampled, Weight: time.Duration(weight)})
	}
}
