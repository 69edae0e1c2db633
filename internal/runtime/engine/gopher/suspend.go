package gopher

import (
	"github.com/luaweave/luaweave/internal/lua51"
	lua "github.com/yuin/gopher-lua"
)

const maxSpares = 4

// Suspended is a set of frames that has been set aside.
type Suspended struct {
	frame   *frame
	world   *lua.LTable
	bound   lua51.Bound
	nesting int
}

func (vm *VM) CanSuspend() bool { return true }

func (vm *VM) Suspend() *Suspended {
	var s *Suspended
	if last := len(vm.spares) - 1; last >= 0 {
		s, vm.spares[last], vm.spares = vm.spares[last], nil, vm.spares[:last]
	} else {
		s = &Suspended{frame: &frame{}}
	}
	s.world, s.bound, s.nesting = vm.world, vm.lua.SetContext(nil), vm.lua.SwapNesting(0)
	for f := vm.frame; f.outer != nil; f = f.outer {
		lua51.SetAside(f.thread, true)
		vm.enter(f.restore)
	}
	s.frame, vm.frame = vm.frame, s.frame
	return s
}

func (vm *VM) Resume(s *Suspended) {
	s.frame, vm.frame = vm.frame, s.frame
	for f := vm.frame; f.outer != nil; f = f.outer {
		lua51.SetAside(f.thread, false)
	}
	vm.enter(s.world)
	vm.lua.Bound = s.bound
	vm.lua.SwapNesting(s.nesting)
	if *s = (Suspended{frame: s.frame}); len(vm.spares) < maxSpares {
		vm.spares = append(vm.spares, s)
	}
}
