package call

import (
	"bytes"
	"embed"
	"fmt"
	"strings"
	"sync"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/program"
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
		parts[strings.TrimSuffix(file.Name(), ".lua")] = compiler(file.Name(), "...")
	}
	var names []string
	for n := range maxNamed + 1 {
		parts[fmt.Sprint("hooks", n)] = compiler("hooks.lua", strings.Join(names, ", "))
		names = append(names, fmt.Sprint("a", n))
	}
	return parts
})

func compiler(file, arguments string) func() (*engine.Chunk, error) {
	return sync.OnceValues(func() (*engine.Chunk, error) {
		source, _ := preludeFiles.ReadFile("lua/" + file)
		return engine.Compile(bytes.ReplaceAll(source, []byte("(...)"), []byte("("+arguments+")")), contract.Prelude)
	})
}

// maxNamed is the most arguments for which hooks.lua has a form of its own.
const maxNamed = 8

// hooksFor returns the name of the part that has a site's hooks.
func hooksFor(s *program.Site) string {
	if s.Arguments < 0 || s.Arguments > maxNamed {
		return "hooks"
	}
	return fmt.Sprint("hooks", s.Arguments)
}

// boot runs the prelude's base, which loads the other parts as they are needed.
func (v *VM) boot() error {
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
			"host": findHostFunction, "part": findPart, "export": findExport,
			"no_module": raiseMissingModule, "no_function": raiseMissingFunction, "complain": raiseComplaint,
			"call_id": findCallID, "begin_load": beginLoad, "end_load": endLoad,
			"own_globals": findOwnGlobals, "kept": findKept, "keep": keep, "on_unload": onUnload,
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
func pushScript(c *convert.Cursor, s *scripts.Script) {
	c.Push(c.String(s.Path))
	c.Push(c.String(script.Module(s.Path)))
	c.Push(invocationOf(c).stack.vm.lua.Chunk(s.Chunk))
	c.Push(c.String(s.Words))
}

// finding names the Go functions that the prelude is given for one version or script.
const finding = "require"

func pushGlobals(c *convert.Cursor, s *scripts.Script) {
	defines, assigns := s.Globals()
	c.Push(c.String(defines))
	c.Push(c.String(assigns))
}

// findOwnGlobals is pushGlobals for the Script that the call was given.
func findOwnGlobals(c *convert.Cursor) { pushGlobals(c, Of(c).stack.top.script.compiled) }

// scriptFinder returns the prelude's Version.find. It holds the library, so that a function
// which outlasts its version still requires that version's text.
func scriptFinder(library *scripts.Library) *convert.Function {
	return convert.NewTransient(finding, &convert.Shallow, func(c *convert.Cursor) {
		module, _ := c.ReadString(c.Next())
		call := Of(c).stack.top
		switch s, err := library.Find(call.stop, module, scripts.Lasting); {
		case s != nil:
			pushScript(c, s)
			c.Push(c.Function(convert.NewTransient(finding, &convert.Shallow, func(c *convert.Cursor) { pushGlobals(c, s) })))
		case err != nil:
			call.noteRaised(raised{text: err.Error(), cause: err})
			c.Push(call.stack.vm.lua.Nil())
			c.Push(c.String(err.Error()))
		default:
			c.Push(call.stack.vm.lua.Nil())
			c.Push(call.stack.vm.lua.Nil())
			c.Push(c.Strings(script.Paths(module)))
		}
	})
}

func findExport(c *convert.Cursor) {
	v := Of(c).stack.vm
	if v.exports == nil && v.group.patch != nil {
		v.exports = v.group.patch.Exports
	} else if v.exports == nil {
		v.exports = program.ExportsOf(v.runner.home)
	}
	v.exports.Find(c)
}

func makeGlobals(c *convert.Cursor) {
	c.StartMaking()
	c.Push(c.Any(Of(c).stack.vm.runner.config.Globals))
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

func findCallID(c *convert.Cursor) { c.Push(c.Int(int64(Of(c).stack.callID()))) }
