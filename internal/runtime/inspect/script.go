package inspect

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/luaweave/luaweave/internal/outline"
	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
	"github.com/luaweave/luaweave/internal/runtime/weakmap"
	"github.com/luaweave/luaweave/internal/script"
)

// A Script is one text of a script. The VMs that share its compiled code share it.
type Script struct {
	scripts.Origin
	Outline  *outline.Outline
	Counters atomic.Value // is for coverage to use
}

var known struct {
	sync.Mutex
	weakmap.Map[weak.Pointer[scripts.Script], Script]
}

func scriptOf(origin scripts.Origin) *Script {
	key := weak.Make(origin.Script)
	known.Lock()
	defer known.Unlock()
	s := known.Get(key)
	if s == nil {
		s = &Script{Origin: origin, Outline: outline.Of(origin.Source)}
		known.Put(key, s)
	}
	return s
}

func (vm *VM) script(name string) *Script {
	if version := vm.Version(); version != vm.version || len(vm.scripts) > maxScripts {
		vm.version = version
		clear(vm.scripts)
	}
	s, ok := vm.scripts[name]
	if !ok {
		name = strings.Clone(name)
		if origin, ok := vm.Origin(name); ok {
			s = scriptOf(origin)
		}
		vm.scripts[name] = s
	}
	return s
}

// forgetCompiled drops the scripts that Compile may have given another text under the
// same name since.
func (vm *VM) forgetCompiled() {
	if vm.HasCompiled() {
		maps.DeleteFunc(vm.scripts, func(_ string, s *Script) bool { return s == nil || s.File == "" })
	}
}

// A Frame is a function that is running: a script's, other Lua, or the program's Go.
type Frame struct {
	Script   *Script
	Function *outline.Function // of the Script
	// Line is that on which the statement begins, or 0 in Go.
	Line int
	// Level is what the primitive "variable" knows it by. Only [VM.Stack] sets it.
	Level int

	// With no Script:
	Chunk string // the name of the Lua's text
	First int    // the line on which its function begins
	Go    string // the name of Go's function
}

func (vm *VM) frameAt(at contract.Place) Frame {
	s := vm.script(at.File)
	if s == nil {
		return Frame{Line: at.Line, Chunk: at.File, First: at.First}
	}
	f := Frame{Script: s, Function: s.Outline.Function(at.First, at.Last), Line: at.Line}
	if statement := f.Function.Statement(at.Line); statement.Line != 0 {
		f.Line = statement.Line
	}
	return f
}

// Stack returns up to limit frames, innermost first, less those of the run time.
func (vm *VM) Stack(limit int) []Frame {
	vm.levels = vm.Engine().Stack(vm.levels[:0], limit)
	defer clear(vm.levels)
	frames := make([]Frame, 0, len(vm.levels))
	for i, level := range vm.levels {
		var f Frame
		if level.Go == nil {
			f = vm.frameAt(level.Place)
		} else if f.Go = level.Go.Body.Name(); call.IsOwn(level.Go) {
			continue
		}
		f.Level = i
		frames = append(frames, f)
	}
	return frames
}

// Name returns one such as "room.join", "heap:push" or "room.announce", which begins
// with the module. The chunk itself goes by its path, and an export as in Lua: "Go.shop.Tax".
func (f Frame) Name() string {
	switch {
	case f.Go != "":
		return "Go." + f.Go
	case f.Script == nil && f.First <= 1:
		return f.Chunk
	case f.Script == nil:
		return fmt.Sprintf("%s:%d", f.Chunk, f.First)
	case f.Function.Index == 0:
		return f.Script.Path
	case f.Function.Member != "":
		return script.Module(f.Script.Path) + f.Function.Member
	}
	return script.Module(f.Script.Path) + "." + f.Function.Name
}
