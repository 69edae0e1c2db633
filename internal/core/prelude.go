package core

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/script"
	"github.com/luaweave/luaweave/internal/spell"
)

// The prelude's files are one chunk, in this order, so each sees the locals of
// those before it.
var (
	//go:embed lua/base.lua
	baseLua string
	//go:embed lua/objects.lua
	objectsLua string
	//go:embed lua/worlds.lua
	worldsLua string
	//go:embed lua/modules.lua
	modulesLua string
	//go:embed lua/sites.lua
	sitesLua string
	//go:embed lua/patches.lua
	patchesLua string
)

var compilePrelude = sync.OnceValues(func() (*engine.Chunk, error) {
	return engine.Compile([]byte(baseLua+objectsLua+worldsLua+modulesLua+sitesLua+patchesLua), contract.Prelude)
})

// A prelude holds the functions that the last file returns.
type prelude struct {
	invoker, runner, method, implement, iterate, describe, textMethod, patch, bind *engine.Ref
}

func (p *prelude) boot(root *Call) error {
	chunk, err := compilePrelude()
	if err != nil {
		return err
	}
	main, err := root.lua.Boot(chunk)
	if err != nil {
		return err
	}
	return root.ask(main, &shallow, func(c *Call) {
		c.Push(c.lua.Primitives())
		var name string
		t := c.NewMap(0, &name)
		for _, f := range hostFunctions() {
			t.Put(c.String(strings.TrimPrefix(f.name, "luaweave.")), c.Function(f))
		}
		t.Put(c.String("null"), c.lua.Object(null{}))
		c.Push(t.Done())
	}, func(c *Call) {
		for i, ref := range []**engine.Ref{&p.invoker, &p.runner, &p.method, &p.implement, &p.iterate, &p.describe, &p.textMethod, &p.patch, &p.bind} {
			*ref = c.lua.Hold(c.Result(i))
		}
	})
}

var missingStub = Stub{Take: []*contract.Shape{nil, nil, {Kind: contract.List}}}

// hostFunctions are the prelude's Host class.
func hostFunctions() []*Function {
	return []*Function{
		NewFunction("find", &shallow, findScript),
		NewFunction("words", &shallow, scriptWords),
		NewFunction("no_module", &shallow, raiseMissingModule),
		NewFunction("no_function", &missingStub, raiseMissingFunction),
		NewFunction("complain", &shallow, raiseComplaint),
		NewFunction("export", &shallow, findExport),
		NewFunction("index", &shallow, indexObject),
		NewFunction("store", &shallow, findStore),
		NewFunction("length", &shallow, objectLength),
		NewFunction("keys", &shallow, objectKeys),
		NewFunction("text", &shallow, objectText),
		NewFunction("bits", &shallow, objectBits),
		NewFunction("is_error", &shallow, isError),
		NewFunction("compare", &shallow, compareIDs),
		NewFunction("arithmetic", &shallow, refuseArithmetic),
		NewFunction("check_type", &shallow, checkType),
		NewFunction("luaweave.copy", &shallow, copyObject),
		NewFunction("luaweave.int64", &shallow, makeID),
		NewFunction("luaweave.typeof", &shallow, typeOfValue),
	}
}

func findScript(c *Call) {
	module, _ := c.ReadString(c.Argument(0))
	switch s, err := c.vm.pool.scripts.Find(module); {
	case err != nil:
		c.Push(c.lua.Nil())
		c.Push(c.String(err.Error()))
	case s != nil:
		c.Push(c.String(s.Path))
		c.Push(c.String(script.Module(s.Path)))
		c.Push(c.lua.Chunk(s.Chunk))
	}
}

// wordOrComment skips only comments that cannot be the end of a string.
var wordOrComment = regexp.MustCompile(`(?m)^[ \t]*--[^\]'"\r\n]*\r?$|[A-Za-z_]\w*`)

// scriptWords returns a set that has every global that a script can name.
func scriptWords(c *Call) {
	module, _ := c.ReadString(c.Argument(0))
	s, err := c.vm.pool.scripts.Find(module)
	c.Return(err)
	words := map[string]any{}
	for _, word := range wordOrComment.FindAll(s.Source, -1) {
		words[string(word)] = true
	}
	c.Push(c.Any(words))
}

func raiseMissingModule(c *Call) {
	module, _ := c.ReadString(c.Argument(0))
	c.Return(missingModule(module))
}

func raiseMissingFunction(c *Call) {
	message, _ := c.ReadString(c.Argument(0))
	name, _ := c.ReadString(c.Argument(1))
	c.Return(missingFunction(message + spell.Hint(name, c.readStrings(c.Argument(2)))))
}

func raiseComplaint(c *Call) {
	message, _ := c.ReadString(c.Argument(0))
	c.complainf("%s", message)
}

// strings makes a list of strings for the prelude.
func (c *Call) strings(items []string) Value {
	t := c.NewList(len(items))
	for _, item := range items {
		t.Append(c.String(item))
	}
	return t.Done()
}

// readStrings reads a list of strings from the prelude.
func (c *Call) readStrings(list Value) []string {
	t, n := c.OpenList(list)
	items := make([]string, n)
	for i := range items {
		items[i], _ = c.ReadString(t.Item(i))
	}
	t.Done()
	return items
}
