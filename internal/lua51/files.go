package lua51

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/value"
	"github.com/luaweave/luaweave/internal/script"
)

func baseLoadFile(t *Thread) int { return t.pushLoaded(t.loadFile(t.optString(1, ""))) }

var seeAll, diskLoader = Static(packageSeeAll), Static(searchDisk)

// newPackage returns the table "package". It has what a require needs to search
// the disk, but require itself is the embedder's.
func newPackage(h *value.Heap) *Table {
	const defaultPath = "./?.lua;./?/init.lua"
	path := defaultPath
	if fromEnv, ok := os.LookupEnv("LUA_PATH"); ok {
		path = strings.ReplaceAll(fromEnv, ";;", ";"+defaultPath+";")
	}
	pkg, loaders := value.NewTable(h, 0, 5), value.NewTable(h, 1, 0)
	loaders.SetInt(h, 1, diskLoader)
	pkg.Set(h, value.Name("seeall"), seeAll)
	pkg.Set(h, value.Name("loaders"), loaders.Value())
	pkg.Set(h, value.Name("path"), value.String(path))
	pkg.Set(h, value.Name("cpath"), value.String(""))
	pkg.Set(h, value.Name("config"), value.String(string(os.PathSeparator)+"\n;\n?\n!\n-"))
	return pkg
}

// loadFile loads a file, or the standard input if path is empty.
func (t *Thread) loadFile(path string) (Value, error) {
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
		return value.Nil, fmt.Errorf("cannot open %s", message)
	}
	return t.load(string(script.Source(source)), "@"+path)
}

func baseDoFile(t *Thread) int {
	fn, err := t.loadFile(t.optString(1, ""))
	if err != nil {
		t.raiseText(err.Error())
	}
	t.top = int(t.frame().base)
	t.Push(fn)
	return t.CallRest(1)
}

// searchDisk is the loader that follows package.path. It prefers the package of
// the current globals, which may be a copy, to the original.
func searchDisk(t *Thread) int {
	module := t.checkString(1)
	pkg := t.vm.Globals().Get(value.String("package"))
	if !pkg.IsTable() {
		pkg = t.vm.builtins.Get(value.String("package"))
	}
	templates, ok := toString(t.index(pkg, value.String("path"), noRegister))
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

func packageSeeAll(t *Thread) int {
	module := t.CheckTable(1)
	if module.Metatable() == nil {
		module.SetMetatable(&t.vm.heap, value.NewTable(&t.vm.heap, 0, 1))
	}
	t.setNamed(module.Metatable(), "__index", t.currentGlobals().Value())
	return 0
}
