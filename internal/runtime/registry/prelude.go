package registry

import (
	"cmp"
	"embed"
	"errors"
	"strings"
	"sync"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
	"github.com/luaweave/luaweave/internal/script"
	"github.com/luaweave/luaweave/internal/spell"
)

//go:embed lua/*.lua
var preludeFiles embed.FS

// preludeParts has, for the name of each file, the function that compiles it once.
var preludeParts = sync.OnceValue(func() map[string]func() (*engine.Chunk, error) {
	parts := map[string]func() (*engine.Chunk, error){}
	files, _ := preludeFiles.ReadDir("lua") // they are embedded
	for _, file := range files {
		parts[strings.TrimSuffix(file.Name(), ".lua")] = sync.OnceValues(func() (*engine.Chunk, error) {
			source, _ := preludeFiles.ReadFile("lua/" + file.Name())
			return engine.Compile(source, contract.Prelude)
		})
	}
	return parts
})

// boot runs the prelude's base, which loads the other parts as they are needed.
func (v *vm) boot() error {
	chunk, err := preludeParts()["base"]()
	if err != nil {
		return err
	}
	base, err := v.lua.Boot(chunk)
	if err != nil {
		return err
	}
	call := v.stack.push()
	defer call.pop()
	return call.Try(func() {
		call.Consult(base, &convert.Shallow, func() {
			call.Push(v.lua.Primitives())
			call.Push(call.Function(hostFunctions()["host"]))
		}, func() { v.values.SetEntry(v.lua.Hold(call.Next())) })
	})
}

// hostFunctions are the prelude's Host class, beside those of package convert.
var hostFunctions func() map[string]*convert.Function

func init() {
	hostFunctions = sync.OnceValue(func() map[string]*convert.Function {
		functions := map[string]*convert.Function{}
		for name, run := range map[string]func(*convert.Cursor){
			"host": findHostFunction, "part": findPart, "find": findScript, "export": findExport,
			"no_module": raiseMissingModule, "no_function": raiseMissingFunction, "complain": raiseComplaint,
			"begin_load": beginLoad, "begin_state": beginState,
		} {
			functions[name] = convert.NewFunction(name, &convert.Shallow, run)
		}
		functions["globals"] = convert.NewFunction("Options.Globals", &convert.Shallow, makeGlobals)
		return functions
	})
}

func findHostFunction(c *convert.Cursor) {
	name, _ := c.ReadString(c.Next())
	if f := hostFunctions()[name]; f != nil {
		c.Push(c.Function(f))
	} else {
		c.Push(c.Function(convert.Host[name]))
	}
}

func findPart(c *convert.Cursor) {
	name, _ := c.ReadString(c.Next())
	chunk, err := preludeParts()[name]()
	if err != nil {
		c.Abort(err)
	}
	c.Push(Of(c).stack.vm.lua.Chunk(chunk))
}

// pushScript pushes the four values that the prelude makes a Script of.
func pushScript(c *convert.Cursor, on *vm, s *scripts.Script) {
	c.Push(c.String(s.Path))
	c.Push(c.String(script.Module(s.Path)))
	c.Push(on.lua.Chunk(s.Chunk))
	c.Push(c.String(s.Words))
}

func findScript(c *convert.Cursor) {
	module, _ := c.ReadString(c.Next())
	call := Of(c).stack.top
	lua := call.stack.vm.lua
	switch s, err := cmp.Or(readInstance(c), call.instance).version.library.Find(call.stop, module, scripts.Lasting); {
	case s != nil:
		pushScript(c, call.stack.vm, s)
	case err != nil:
		call.noteRaised(raised{text: err.Error(), cause: err})
		c.Push(lua.Nil())
		c.Push(c.String(err.Error()))
	default:
		c.Push(lua.Nil())
		c.Push(lua.Nil())
		c.Push(c.Strings(script.Paths(module)))
	}
}

func makeGlobals(c *convert.Cursor) {
	c.StartMaking()
	c.Push(c.Any(Of(c).stack.vm.registry.options.Globals))
}

func raiseMissingModule(c *convert.Cursor) {
	module, _ := c.ReadString(c.Next())
	c.Abort(missingModule(module))
}

func raiseMissingFunction(c *convert.Cursor) {
	message, _ := c.ReadString(c.Next())
	name, _ := c.ReadString(c.Next())
	c.Abort(Missing(message + spell.Hint(name, c.ReadStrings(c.Next()))))
}

func raiseComplaint(c *convert.Cursor) {
	message, _ := c.ReadString(c.Next())
	c.Complainf("%s", message)
}

// beginLoad notes that the call is loading a module, and returns its ID.
func beginLoad(c *convert.Cursor) {
	s := Of(c).stack
	s.loading, s.used = true, true
	c.Push(c.Int(int64(s.callID())))
}

var errKeepsTooLate = errors.New("luaweave.keep: a reload has replaced this version, so nothing that it keeps would last")

// beginState notes that the VM has handlers to run. Given true, it also has
// tables that must outlast a reload. It returns the stage of the version with a number.
func beginState(c *convert.Cursor) {
	on := Of(c).stack.vm
	if keeps, _ := c.ReadBool(c.Next()); keeps && !on.fleet.decide(keeping) {
		c.Abort(errKeepsTooLate)
	}
	on.stateful = true
	switch in := readInstance(c); {
	case in == nil:
		c.Push(c.String("over"))
	case in.live:
		c.Push(c.String("live"))
	default:
		c.Push(c.String("pending"))
	}
}

// readInstance reads the number of a version, and returns its instance, or nil if it
// is over. That need not be the call's: kept tables lead to other versions' functions.
func readInstance(c *convert.Cursor) *instance {
	number, _ := c.ReadInt(c.Next())
	for _, in := range Of(c).stack.vm.instances {
		if in.version.number == uint64(number) {
			return in
		}
	}
	return nil
}
