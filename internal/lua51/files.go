package lua51

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/table"
	"github.com/luaweave/luaweave/internal/script"
	lua "github.com/yuin/gopher-lua"
)

// openFiles opens the ways to load code from disk. The table "package" has what
// a require needs to search the disk, but require itself is the embedder's.
func (vm *VM) openFiles() {
	vm.open("_G", library{
		"dofile":   baseDoFile,
		"loadfile": func(t *thread) int { return t.pushLoaded(t.loadFile(t.optString(1, ""))) },
	})
	const defaultPath = "./?.lua;./?/init.lua"
	path := defaultPath
	if fromEnv, ok := os.LookupEnv("LUA_PATH"); ok {
		path = strings.ReplaceAll(fromEnv, ";;", ";"+defaultPath+";")
	}
	pkg := vm.open("package", library{"seeall": packageSeeAll})
	loaders := table.New(1, 0)
	table.SetInt(loaders, 1, vm.function(func(t *thread) int { return t.searchDisk(pkg) }))
	table.SetString(pkg, "loaders", loaders)
	table.SetString(pkg, "path", lua.LString(path))
	table.SetString(pkg, "cpath", lua.LString(""))
	table.SetString(pkg, "config", lua.LString(string(os.PathSeparator)+"\n;\n?\n!\n-"))
}

// loadFile loads a file, or the standard input if path is empty.
func (t *thread) loadFile(path string) (*lua.LFunction, error) {
	var source []byte
	var err error
	if path == "" {
		path = "stdin"
		source, err = io.ReadAll(os.Stdin)
	} else {
		source, err = os.ReadFile(path)
	}
	if err != nil {
		message, _ := describeError(err, path)
		return nil, fmt.Errorf("cannot open %s", message)
	}
	return t.load(string(script.Source(source)), "@"+path)
}

func baseDoFile(t *thread) int {
	fn, err := t.loadFile(t.optString(1, ""))
	if err != nil {
		raise(lua.LString(err.Error()))
	}
	t.L.SetTop(0)
	t.push(fn)
	t.invoke(0, lua.MultRet)
	return len(t.args())
}

// searchDisk is the loader that follows package.path. It prefers the package of
// the current globals, which may be a copy, to the original.
func (t *thread) searchDisk(original *lua.LTable) int {
	module := t.checkString(1)
	pkg, ok := t.vm.globals.RawGetString("package").(*lua.LTable)
	if !ok {
		pkg = original
	}
	templates, ok := toString(t.field(pkg, lua.LString("path"), noRegister))
	if !ok {
		t.errorf("'package.path' must be a string")
	}
	var tried strings.Builder
	for template := range strings.FieldsFuncSeq(templates, func(r rune) bool { return r == ';' }) {
		path := strings.ReplaceAll(template, "?", strings.ReplaceAll(module, ".", string(os.PathSeparator)))
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			fmt.Fprintf(&tried, "\n\tno file '%s'", path)
			continue
		}
		fn, err := t.loadFile(path)
		if err != nil {
			t.errorf("error loading module '%s' from file '%s':\n\t%v", module, path, err)
		}
		return t.push(fn)
	}
	return t.pushString(tried.String())
}

func packageSeeAll(t *thread) int {
	module := t.checkTable(1)
	if t.vm.metatable(module) == nil {
		t.vm.setMetatable(module, table.New(0, 1))
	}
	table.SetString(t.vm.metatable(module), "__index", t.currentGlobals())
	return 0
}
