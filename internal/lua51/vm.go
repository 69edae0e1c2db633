// Package lua51 runs Lua 5.1 on gopher-lua, with the answers that Lua 5.1 gives.
//
// It keeps gopher-lua's values, calls and closures, so Go functions are plain
// lua.LGFunction values. It brings its own compiler and libraries, and executes
// the instructions that gopher-lua gets wrong. docs/lua51.md lists what still
// differs from Lua 5.1, and the limits.
//
// On the threads of a VM, use this package in place of gopher-lua's own methods
// for protected calls, coroutines, contexts and loading code. On its tables, use
// package table.
package lua51

import (
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"time"
	"weak"

	"github.com/luaweave/luaweave/internal/lua51/pattern"
	"github.com/luaweave/luaweave/internal/lua51/private"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

// The limits of a running script. Past one, it gets an error.
const (
	maxString    = 256 << 20
	maxCallDepth = 20000
	maxNesting   = 1000    // calls from Go under way: metamethods, pcall, coroutines
	maxResults   = 1000000 // of unpack and string.byte
	maxRegisters = 8 << 20 // of one thread
)

// A Config configures a VM.
type Config struct {
	// Stdout receives one Write for each print. Nil means os.Stdout.
	Stdout io.Writer
	// Trusted opens io, debug, package, dofile, loadfile and the rest of os.
	Trusted bool
	// Hidden names a chunk of the embedder's whose functions pass for builtins:
	// errors do not point at them, and scripts cannot reach their environment.
	Hidden string
	Grace  Grace
}

// A VM is one Lua world. One goroutine at a time may use it.
type VM struct {
	root   *lua.LState // never runs; other threads are made from it
	stdout io.Writer
	hidden string

	globals, stringMeta *lua.LTable
	typeMeta            [lua.LTChannel + 1]*lua.LTable // of the other types that have one for all their values

	Bound
	grace   Grace
	nesting int

	numbers  private.Numbers
	strings  private.Strings
	zone     *time.Location
	random   *rand.Rand
	matcher  pattern.Matcher
	patterns map[patternKey]*pattern.Pattern
	files    []weak.Pointer[file]

	// The iterators that a for loop runs without a call.
	next, ipairsNext *lua.LFunction
}

// New returns a VM with its libraries open.
func New(config Config) *VM {
	root := lua.NewState(lua.Options{SkipOpenLibs: true, CallStackSize: 1, RegistrySize: 128})
	root.Options = lua.Options{CallStackSize: 1, RegistrySize: initialRegisters, RegistryMaxSize: maxRegisters}
	root.G.MainThread = root
	vm := &VM{root: root, stdout: config.Stdout, hidden: config.Hidden, grace: config.Grace, patterns: map[patternKey]*pattern.Pattern{}}
	if vm.stdout == nil {
		vm.stdout = os.Stdout
	}
	vm.matcher.Poll = vm.poll
	vm.SetWorld(root.Env, table.New(0, 1))
	vm.openLibraries(config.Trusted)
	return vm
}

// Close closes the files that scripts left open.
func (vm *VM) Close() {
	for _, p := range vm.files {
		if f := p.Value(); f != nil {
			f.close() // writes are not buffered, so a failure loses nothing
		}
	}
	vm.files = nil
}

// Globals returns the current table of globals.
func (vm *VM) Globals() *lua.LTable { return vm.globals }

// StringMetatable returns the current metatable of strings.
func (vm *VM) StringMetatable() *lua.LTable { return vm.stringMeta }

// SetWorld replaces the globals that newly loaded code gets, and the metatable
// of strings. Functions that exist keep their environments.
func (vm *VM) SetWorld(globals, stringMetatable *lua.LTable) {
	vm.globals, vm.root.G.Global = globals, globals
	if stringMetatable != vm.stringMeta {
		vm.setMetatable(lua.LString(""), stringMetatable)
	}
}

// foreign stands for the userdata that are not *lua.LUserData.
type foreign struct{}

func (foreign) String() string       { return "userdata" }
func (foreign) Type() lua.LValueType { return lua.LTUserData }

// SetForeignMetatable sets the metatable shared by all values that report
// lua.LTUserData but are not *lua.LUserData. Their types must be comparable.
func (vm *VM) SetForeignMetatable(mt *lua.LTable) { vm.setMetatable(foreign{}, mt) }

// Number returns f as a Lua value, and seldom allocates.
func (vm *VM) Number(f float64) lua.LValue { return vm.numbers.Box(f) }

// String returns s as a Lua value, and seldom allocates if s is short.
func (vm *VM) String(s string) lua.LValue { return vm.strings.Box(s) }

// Entries yields the keys and values of t, ignoring metamethods.
func (vm *VM) Entries(t *lua.LTable) iter.Seq2[lua.LValue, lua.LValue] {
	return func(yield func(lua.LValue, lua.LValue) bool) {
		for cursor := (table.Cursor{}); ; {
			if key, value := cursor.Next(t, &vm.numbers); table.IsNil(key) || !yield(key, value) {
				return
			}
		}
	}
}
