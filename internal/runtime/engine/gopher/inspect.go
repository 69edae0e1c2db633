package gopher

import (
	"time"

	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/lua51/value"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

func (vm *VM) Watch(interest contract.Interest) { vm.lua.Trace(interest.Trace) }
func (vm *VM) Sample(weight time.Duration)      { vm.lua.Sample(weight) }
func (vm *VM) Wake()                            { vm.lua.Wake() }
func (vm *VM) Depth() int                       { return vm.lua.Depth() }

func (vm *VM) Stack(levels []contract.Level, limit int) []contract.Level {
	for at, function := range vm.lua.Stack() {
		if len(levels) >= limit {
			break
		}
		level := contract.Level{Place: contract.Place(at)}
		if !function.IsNil() {
			level.Go = value.Unwrap[contract.Function](function)
		}
		levels = append(levels, level)
	}
	return levels
}

// A watcher is a VM as its lua51.Watcher.
type watcher VM

func (w *watcher) tell(event contract.Event) {
	w.event = event
	w.inspect(&w.event)
}

func (w *watcher) Began()  { w.tell(contract.Event{Kind: contract.Began}) }
func (w *watcher) Called() { w.tell(contract.Event{Kind: contract.Called}) }
func (w *watcher) Failed() { w.tell(contract.Event{Kind: contract.Failed}) }

func (w *watcher) Reached(at lua51.Place, frame uintptr) {
	w.tell(contract.Event{Kind: contract.Reached, Place: contract.Place(at), Frame: frame})
}

func (w *watcher) Sampled(weight time.Duration) {
	w.tell(contract.Event{Kind: contract.Sampled, Weight: weight})
}
