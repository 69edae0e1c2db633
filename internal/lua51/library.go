package lua51

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/luaweave/luaweave/internal/lua51/value"
)

type library map[string]Builtin

// A Template is a table that every VM copies, with the same functions in it.
type Template struct{ table *Table }

// NewTemplate returns a template of functions and other members, in the order of
// their names so that pairs has a fixed one. A member may be nil, to be set in a copy.
func NewTemplate(functions map[string]Builtin, others map[string]Value) Template {
	members := map[string]Value{}
	maps.Copy(members, others)
	for name, call := range functions {
		members[name] = Static(call)
	}
	names := slices.Sorted(maps.Keys(members))
	t := value.NewLayout(names).New(new(value.Heap), 0)
	for i, name := range names {
		t.Init(i, members[name])
	}
	return Template{t}
}

// New returns a copy.
func (t Template) New(h *value.Heap) *Table { return t.table.Copy(h) }

type namedTemplate struct {
	name Value
	Template
}

// templates holds the globals, the metatable of strings, and the libraries that
// are always open.
var templates = sync.OnceValue(func() (t struct {
	globals, stringMeta Template
	libraries           []namedTemplate
}) {
	gmatch, fmod := Static(stringGmatch), Static(binary(math.Mod))
	others := map[string]Value{"_G": value.Nil, "_VERSION": value.String("Lua 5.1"), "next": next.value()}
	for name, template := range map[string]Template{
		"coroutine": NewTemplate(coroutineLibrary, nil),
		"debug":     NewTemplate(library{"traceback": debugTraceback}, nil),
		"math": NewTemplate(mathLibrary, map[string]Value{
			"fmod": fmod, "mod": fmod, "huge": value.Number(math.Inf(1)), "pi": value.Number(math.Pi),
		}),
		"os":     NewTemplate(timeLibrary, nil),
		"string": NewTemplate(stringLibrary, map[string]Value{"gmatch": gmatch, "gfind": gmatch}),
		"table":  NewTemplate(tableLibrary, nil),
	} {
		others[name] = value.Nil
		t.libraries = append(t.libraries, namedTemplate{value.Name(name), template})
	}
	t.globals, t.stringMeta = NewTemplate(baseLibrary, others), NewTemplate(nil, map[string]Value{"__index": value.Nil})
	return t
})

// closed holds what only Trusted or Allow opens.
var closed = sync.OnceValue(func() map[string]Template {
	return map[string]Template{
		"_G":    NewTemplate(library{"dofile": baseDoFile, "loadfile": baseLoadFile, "newproxy": baseNewProxy}, nil),
		"debug": NewTemplate(debugLibrary, nil),
		"io":    ioTemplate(),
		"os":    NewTemplate(osLibrary, nil),
	}
})

var nameG, nameString = value.Name("_G"), value.Name("string")

// openLibraries makes the first world.
func (vm *VM) openLibraries() {
	h, all := &vm.Made, templates()
	globals, stringMeta := all.globals.New(h), all.stringMeta.New(h)
	globals.Set(h, nameG, globals.Value())
	for _, l := range all.libraries {
		globals.Set(h, l.name, l.New(h).Value())
	}
	stringMeta.Set(h, nameIndex, globals.Get(nameString))
	vm.builtins, vm.world = globals, value.NewTable(h, 2, 0)
	vm.world.SetList(h, worldGlobals, []Value{globals.Value(), stringMeta.Value()})

	allowed := vm.config.Allow
	if vm.config.Trusted {
		allowed = []string{"_G", "debug", "io", "os"}
		globals.Set(h, value.Name("package"), newPackage(h).Value())
	}
	for _, name := range allowed {
		vm.allow(name)
	}
}

// allow opens a library, a member of one, or a global, if there is such a thing.
func (vm *VM) allow(name string) {
	h := &vm.Made
	name, member, _ := strings.Cut(name, ".")
	template, ok := closed()[name]
	if !ok && member != "" {
		return
	} else if !ok {
		name, member, template = "_G", name, closed()["_G"]
	}
	from := template.table
	if name == "io" {
		from = vm.openIO()
	}
	for key, v := range from.All {
		if member != "" && key.Text() != member {
			continue
		}
		into := vm.builtins.Get(value.String(name))
		if into.IsNil() {
			into = value.NewTable(h, 0, 0).Value()
			vm.builtins.Set(h, value.Name(name), into)
		}
		into.Table().Set(h, key, v)
	}
}
