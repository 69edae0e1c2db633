// Package lua51 runs Lua 5.1, with the answers that Lua 5.1 gives, and with
// gopher-lua's modules.
//
// It has its own compiler, interpreter and libraries. They work on the compact
// values of package value, which take gopher-lua's form where a Go module can
// reach them; see module.go. docs/lua51.md lists what differs from Lua 5.1, and
// the limits.
package lua51

import (
	"io"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"time"

	"github.com/luaweave/luaweave/internal/lua51/pattern"
	"github.com/luaweave/luaweave/internal/lua51/private"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

type (
	// A Value is a Lua value.
	Value = value.Value
	// A Table is a Lua table.
	Table = value.Table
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
	// Trusted opens io, debug, package, dofile, loadfile, newproxy and the rest of os.
	Trusted bool
	// Allow opens some of those: a library, a member of one, or a global.
	Allow []string
	// MaxMemory bounds the bytes that the VM's values take. Zero is no bound.
	MaxMemory int64
	Grace     Grace
	// Serve runs a value.Host function, whose arguments are the VM's Values. It
	// pushes the results on Current, or raises.
	Serve func(function Value)
	// Watcher is told what Trace and Sample ask for.
	Watcher Watcher
}

// A VM is one Lua state. One goroutine at a time may use it.
type VM struct {
	budget  int // the instructions left until the next tick
	ticks   uint32
	alert   atomic.Uint32 // why calls cannot take their quickest way
	reading int           // the values that the embedder may read until it must ask Overdue
	heap    value.Heap
	// Made is the account for values that the embedder makes, which is settled when
	// Lua next runs.
	Made value.Heap
	calls

	// Objects is the metatable of every value.Object.
	Objects *Table
	// Hooks has the functions that stand in for builtins; see divert.
	Hooks *Table

	config   Config
	builtins *Table                    // the globals of the first world
	typeMeta [lua.LTChannel + 1]*Table // of the types, but for strings, that have one for all their values

	spares    spares
	suspended []*Suspended
	memory    memory
	refs      refs
	proxies   proxies
	modules   *modules

	mainHook *hook // a script's, for threads that are not coroutines
	watch    watch

	zone     *time.Location
	matcher  pattern.Matcher
	patterns map[patternKey]*pattern.Pattern
	io       *ioLibrary
}

// Supported returns an error if the program was built with a version of
// gopher-lua that this package cannot work with.
func Supported() error { return private.Err }

// SupportsTable is Supported for another build, given the fields of its lua.LTable,
// each a name and a type as in the source.
func SupportsTable(fields []string) error { return private.Check(fields) }

// New returns a VM with its libraries open. Supported has returned nil.
func New(config Config) *VM {
	if config.Stdout == nil {
		config.Stdout = os.Stdout
	}
	vm := &VM{config: config, budget: tickInterval, zone: time.Local}
	vm.heap.Owner = (*owner)(vm)
	vm.matcher.Poll = vm.look
	vm.Objects, vm.Hooks = value.NewTable(&vm.Made, 0, 0), value.NewTable(&vm.Made, 0, 0)
	vm.openLibraries()
	vm.grant(-vm.Made.Credit, minPace)
	return vm
}

// Close runs the finalizers that are left, and closes the files that scripts left
// open. No call is open or suspended.
func (vm *VM) Close() {
	vm.finalizeAll()
	if vm.io != nil {
		vm.io.closeAll()
	}
	vm.memory.published.Store(0)
}

// A world is a table that has these at the positions below.
const (
	worldGlobals    = 1
	worldStringMeta = 2
	worldPrivate    = 4
)

// World returns the current world: a table of the globals that newly loaded code
// gets, and the metatable of strings.
func (vm *VM) World() *Table { return vm.world }

// Enter makes a world the current one. Functions keep their environments.
func (vm *VM) Enter(world *Table) { vm.world = world }

func (vm *VM) worldTable(position int) *Table {
	if v := vm.world.GetInt(position); v.IsTable() {
		return v.Table()
	}
	return nil
}

// Globals returns the current table of globals.
func (vm *VM) Globals() *Table { return vm.worldTable(worldGlobals) }

// Builtins returns the globals that the VM began with.
func (vm *VM) Builtins() *Table { return vm.builtins }

// A worldState is what the interpreter keeps for a world, each made on first use.
type worldState struct {
	random   *rand.Rand
	registry *Table
}

func (vm *VM) worldState() *worldState {
	v := vm.world.GetInt(worldPrivate)
	if !v.Is(value.Userdata) {
		v = value.Wrap(value.Userdata, &lua.LUserData{Value: new(worldState)})
		vm.world.SetInt(&vm.Made, worldPrivate, v)
	}
	return value.Unwrap[lua.LUserData](v).Value.(*worldState)
}

// registry returns the current world's table for C libraries, as Lua calls it.
func (vm *VM) registry() *Table {
	state := vm.worldState()
	if state.registry == nil {
		state.registry = value.NewTable(&vm.heap, 0, 0)
	}
	return state.registry
}
