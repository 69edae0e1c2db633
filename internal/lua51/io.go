package lua51

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"
	"weak"

	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

// An ioLibrary is the state of one VM's io library.
type ioLibrary struct {
	metatable     *lua.LTable
	input, output *lua.LUserData
}

func (vm *VM) openIO() {
	lib := &ioLibrary{metatable: vm.fill(table.New(0, 9), library{
		"__tostring": fileToString,
		"close":      func(t *thread) int { return t.pushOutcome(t.checkFile().close(), "") },
		"flush":      func(t *thread) int { t.checkFile(); return t.push(lua.LTrue) },
		"lines":      func(t *thread) int { return t.pushLines(t.checkFile(), false) },
		"read":       func(t *thread) int { return t.read(t.checkFile(), 2) },
		"seek":       fileSeek,
		"setvbuf":    func(t *thread) int { t.checkFile(); t.checkOption(2, "no", "full", "line"); return t.push(lua.LTrue) },
		"write":      func(t *thread) int { return t.write(t.checkFile(), 2) },
	})}
	table.SetString(lib.metatable, "__index", lib.metatable)
	lib.input = lib.wrap(vm, &file{reader: bufio.NewReader(os.Stdin)})
	lib.output = lib.wrap(vm, &file{writer: vm.stdout})

	functions := vm.open("io", library{
		"close":   lib.close,
		"flush":   func(t *thread) int { t.defaultFile(lib.output, "output"); return t.push(lua.LTrue) },
		"input":   func(t *thread) int { return lib.redirect(t, &lib.input, "r") },
		"lines":   lib.lines,
		"open":    lib.opener(openFile),
		"output":  func(t *thread) int { return lib.redirect(t, &lib.output, "w") },
		"popen":   lib.opener(openPipe),
		"read":    func(t *thread) int { return t.read(t.defaultFile(lib.input, "input"), 1) },
		"tmpfile": lib.temporary,
		"type":    ioType,
		"write":   func(t *thread) int { return t.write(t.defaultFile(lib.output, "output"), 1) },
	})
	table.SetString(functions, "stdin", lib.input)
	table.SetString(functions, "stdout", lib.output)
	table.SetString(functions, "stderr", lib.wrap(vm, &file{writer: os.Stderr}))
}

// wrap returns f as a Lua value. The VM holds it weakly, so that Go closes a
// file that the script drops, and Close closes the others.
func (lib *ioLibrary) wrap(vm *VM, f *file) *lua.LUserData {
	if len(vm.files) == cap(vm.files) {
		vm.files = slices.DeleteFunc(vm.files, func(p weak.Pointer[file]) bool {
			f := p.Value()
			return f == nil || f.closed
		})
	}
	vm.files = append(vm.files, weak.Make(f))
	return &lua.LUserData{Value: f, Env: vm.root.Env, Metatable: lib.metatable}
}

func (lib *ioLibrary) opener(open func(name, mode string) (*file, error)) builtin {
	return func(t *thread) int {
		f, err := open(t.checkString(1), t.optString(2, "r"))
		if err != nil {
			return t.pushOutcome(err, t.checkString(1))
		}
		return t.push(lib.wrap(t.vm, f))
	}
}

func (lib *ioLibrary) temporary(t *thread) int {
	f, err := openTemporary()
	if err != nil {
		return t.pushOutcome(err, "")
	}
	return t.push(lib.wrap(t.vm, f))
}

// mustOpen opens the file that the first argument names.
func (lib *ioLibrary) mustOpen(t *thread, mode string) *lua.LUserData {
	f, err := openFile(t.checkString(1), mode)
	if err != nil {
		message, _ := describeError(err, t.checkString(1))
		t.argError(1, message)
	}
	return lib.wrap(t.vm, f)
}

// redirect is io.input or io.output.
func (lib *ioLibrary) redirect(t *thread, current **lua.LUserData, mode string) int {
	if lua.LVCanConvToString(t.arg(1)) {
		*current = lib.mustOpen(t, mode)
	} else if !t.lacks(1) {
		t.checkFile()
		*current = t.arg(1).(*lua.LUserData)
	}
	return t.push(*current)
}

func (lib *ioLibrary) close(t *thread) int {
	if len(t.args()) == 0 {
		t.push(lib.output)
	}
	return t.pushOutcome(t.checkFile().close(), "")
}

func (lib *ioLibrary) lines(t *thread) int {
	if t.lacks(1) {
		return t.pushLines(t.defaultFile(lib.input, "input"), false)
	}
	return t.pushLines(asFile(lib.mustOpen(t, "r")), true)
}

// asFile returns the file that v is, or nil.
func asFile(v lua.LValue) (f *file) {
	if userdata, ok := v.(*lua.LUserData); ok {
		f, _ = userdata.Value.(*file)
	}
	return f
}

// checkFile returns the first argument, which must be an open file.
func (t *thread) checkFile() *file {
	f := asFile(t.arg(1))
	if f == nil {
		t.typeError(1, "FILE*")
	} else if f.closed {
		t.errorf("attempt to use a closed file")
	}
	return f
}

func (t *thread) defaultFile(v *lua.LUserData, role string) *file {
	f := asFile(v)
	if f.closed {
		t.errorf("standard %s file is closed", role)
	}
	return f
}

func ioType(t *thread) int {
	switch f := asFile(t.checkAny(1)); {
	case f == nil:
		return t.push(lua.LNil)
	case f.closed:
		return t.pushString("closed file")
	}
	return t.pushString("file")
}

func fileToString(t *thread) int {
	if f := asFile(t.arg(1)); f != nil && f.closed {
		return t.pushString("file (closed)")
	}
	return t.pushString(fmt.Sprintf("file (%p)", t.checkFile()))
}

func fileSeek(t *thread) int {
	f := t.checkFile()
	whence := [...]int{io.SeekCurrent, io.SeekStart, io.SeekEnd}[t.checkOption(2, "cur", "set", "end")]
	position, err := f.seek(int64(t.optInt(3, 0)), whence)
	if err != nil {
		return t.pushOutcome(err, "")
	}
	return t.pushNumber(float64(position))
}

// write writes the arguments from first on, all at once.
func (t *thread) write(f *file, first int) int {
	var text []byte
	for n := first; n <= len(t.args()); n++ {
		text = t.grow(text, t.checkString(n))
	}
	return t.pushOutcome(f.write(string(text)), "")
}

// read reads a value for each argument from first on, until one fails.
func (t *thread) read(f *file, first int) int {
	if f.reader == nil {
		return t.pushOutcome(syscall.EBADF, "")
	}
	if len(t.args()) < first {
		t.pushString("*l")
	}
	last := len(t.args())
	for n := first; n <= last; n++ {
		v, err := t.readFormat(f, n)
		if err != nil {
			return t.pushOutcome(err, "")
		}
		if t.push(v); table.IsNil(v) {
			break
		}
	}
	return len(t.args()) - last
}

func (t *thread) readFormat(f *file, n int) (lua.LValue, error) {
	if t.arg(n).Type() == lua.LTNumber {
		return t.readBytes(f, t.checkInt(n))
	}
	format, _ := toString(t.arg(n))
	switch {
	case strings.HasPrefix(format, "*l"):
		return t.readLine(f)
	case strings.HasPrefix(format, "*n"):
		return f.readNumber()
	case !strings.HasPrefix(format, "*"):
		t.argError(n, "invalid option")
	case !strings.HasPrefix(format, "*a"):
		t.argError(n, "invalid format")
	}
	rest, err := t.readBytes(f, math.MaxInt)
	if table.IsNil(rest) {
		rest = lua.LString("")
	}
	return rest, err
}

func (t *thread) pushLines(f *file, closeAtEnd bool) int {
	return t.push(t.vm.function(func(t *thread) int {
		if f.closed {
			t.errorf("file is already closed")
		}
		line, err := lua.LNil, error(syscall.EBADF)
		if f.reader != nil {
			line, err = t.readLine(f)
		}
		if err == nil && table.IsNil(line) && closeAtEnd {
			err = f.close()
		}
		if err != nil {
			message, _ := describeError(err, "")
			t.errorf("%s", message)
		}
		if table.IsNil(line) {
			return 0
		}
		return t.push(line)
	}))
}
