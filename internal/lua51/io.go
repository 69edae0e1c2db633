package lua51

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"weak"

	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// An ioLibrary is the state of one VM's io library.
type ioLibrary struct {
	functions, metatable *Table
	input, output        Value
	// The files are held weakly, so that Go closes one that the script drops.
	files []weak.Pointer[file]
}

var fileMethods = sync.OnceValue(func() Template {
	return NewTemplate(library{
		"__tostring": fileToString,
		"close":      func(t *Thread) int { return t.pushOutcome(t.checkFile().close(), "") },
		"flush":      func(t *Thread) int { t.checkFile(); return t.push(value.True) },
		"lines":      func(t *Thread) int { return t.pushLines(t.checkFile(), false) },
		"read":       func(t *Thread) int { return t.read(t.checkFile(), 2) },
		"seek":       fileSeek,
		"setvbuf":    func(t *Thread) int { t.checkFile(); t.checkOption(2, "no", "full", "line"); return t.push(value.True) },
		"write":      func(t *Thread) int { return t.write(t.checkFile(), 2) },
	}, map[string]Value{"__index": value.Nil})
})

var ioTemplate = sync.OnceValue(func() Template {
	return NewTemplate(library{
		"close":   ioClose,
		"flush":   func(t *Thread) int { t.defaultFile(t.vm.io.output, "output"); return t.push(value.True) },
		"input":   func(t *Thread) int { return t.redirect(&t.vm.io.input, "r") },
		"lines":   ioLines,
		"open":    opener(openFile),
		"output":  func(t *Thread) int { return t.redirect(&t.vm.io.output, "w") },
		"popen":   opener(openPipe),
		"read":    func(t *Thread) int { return t.read(t.defaultFile(t.vm.io.input, "input"), 1) },
		"tmpfile": ioTemporary,
		"type":    ioType,
		"write":   func(t *Thread) int { return t.write(t.defaultFile(t.vm.io.output, "output"), 1) },
	}, map[string]Value{"stdin": value.Nil, "stdout": value.Nil, "stderr": value.Nil})
})

// openIO returns the members of the library.
func (vm *VM) openIO() *Table {
	if h := &vm.Made; vm.io == nil {
		lib := &ioLibrary{functions: ioTemplate().New(h), metatable: fileMethods().New(h)}
		vm.io = lib
		lib.metatable.Set(h, nameIndex, lib.metatable.Value())
		lib.input, lib.output = vm.wrapFile(&file{reader: bufio.NewReader(os.Stdin)}), vm.wrapFile(&file{writer: vm.config.Stdout})
		lib.functions.Set(h, value.String("stdin"), lib.input)
		lib.functions.Set(h, value.String("stdout"), lib.output)
		lib.functions.Set(h, value.String("stderr"), vm.wrapFile(&file{writer: os.Stderr}))
	}
	return vm.io.functions
}

// wrapFile returns f as a Lua value.
func (vm *VM) wrapFile(f *file) Value {
	lib := vm.io
	if len(lib.files) == cap(lib.files) {
		lib.files = slices.DeleteFunc(lib.files, func(p weak.Pointer[file]) bool {
			f := p.Value()
			return f == nil || f.closed
		})
	}
	lib.files = append(lib.files, weak.Make(f))
	vm.owe(fileSize)
	return value.Wrap(value.Userdata, &lua.LUserData{Value: f, Metatable: vm.forUserdata(lib.metatable)})
}

func (lib *ioLibrary) closeAll() {
	for _, p := range lib.files {
		if f := p.Value(); f != nil {
			f.close() // writes are not buffered, so a failure loses nothing
		}
	}
	lib.files = nil
}

func opener(open func(name, mode string) (*file, error)) Builtin {
	return func(t *Thread) int {
		f, err := open(t.checkString(1), t.optString(2, "r"))
		if err != nil {
			return t.pushOutcome(err, t.checkString(1))
		}
		return t.push(t.vm.wrapFile(f))
	}
}

func ioTemporary(t *Thread) int {
	f, err := openTemporary()
	if err != nil {
		return t.pushOutcome(err, "")
	}
	return t.push(t.vm.wrapFile(f))
}

// mustOpen opens the file that the first argument names.
func (t *Thread) mustOpen(mode string) Value {
	f, err := openFile(t.checkString(1), mode)
	if err != nil {
		message, _ := describeError(err, t.checkString(1))
		t.argError(1, message)
	}
	return t.vm.wrapFile(f)
}

// redirect is io.input or io.output.
func (t *Thread) redirect(current *Value, mode string) int {
	if isText(t.Arg(1)) {
		*current = t.mustOpen(mode)
	} else if !t.lacks(1) {
		t.checkFile()
		*current = t.Arg(1)
	}
	return t.push(*current)
}

func ioClose(t *Thread) int {
	if len(t.args()) == 0 {
		t.push(t.vm.io.output)
	}
	return t.pushOutcome(t.checkFile().close(), "")
}

func ioLines(t *Thread) int {
	if t.lacks(1) {
		return t.pushLines(t.defaultFile(t.vm.io.input, "input"), false)
	}
	return t.pushLines(asFile(t.mustOpen("r")), true)
}

// asFile returns the file that v is, or nil.
func asFile(v Value) (f *file) {
	if v.Is(value.Userdata) {
		f, _ = value.Unwrap[lua.LUserData](v).Value.(*file)
	}
	return f
}

// checkFile returns the first argument, which must be an open file.
func (t *Thread) checkFile() *file {
	f := asFile(t.Arg(1))
	if f == nil {
		t.typeError(1, "FILE*")
	} else if f.closed {
		t.errorf("attempt to use a closed file")
	}
	return f
}

func (t *Thread) defaultFile(v Value, role string) *file {
	f := asFile(v)
	if f.closed {
		t.errorf("standard %s file is closed", role)
	}
	return f
}

func ioType(t *Thread) int {
	switch f := asFile(t.checkAny(1)); {
	case f == nil:
		return t.push(value.Nil)
	case f.closed:
		return t.pushString("closed file")
	}
	return t.pushString("file")
}

func fileToString(t *Thread) int {
	if f := asFile(t.Arg(1)); f != nil && f.closed {
		return t.pushString("file (closed)")
	}
	return t.pushString(fmt.Sprintf("file (%p)", t.checkFile()))
}

func fileSeek(t *Thread) int {
	f := t.checkFile()
	whence := [...]int{io.SeekCurrent, io.SeekStart, io.SeekEnd}[t.checkOption(2, "cur", "set", "end")]
	position, err := f.seek(int64(t.optInt(3, 0)), whence)
	if err != nil {
		return t.pushOutcome(err, "")
	}
	return t.pushNumber(float64(position))
}

// write writes the arguments from first on, all at once.
func (t *Thread) write(f *file, first int) int {
	var text []byte
	for n := first; n <= len(t.args()); n++ {
		text = t.grow(text, t.checkString(n))
	}
	return t.pushOutcome(f.write(string(text)), "")
}

// read reads a value for each argument from first on, until one fails.
func (t *Thread) read(f *file, first int) int {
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
		if t.push(v); v.IsNil() {
			break
		}
	}
	return len(t.args()) - last
}

func (t *Thread) readFormat(f *file, n int) (Value, error) {
	if t.Arg(n).IsNumber() {
		return t.readBytes(f, t.checkInt(n))
	}
	format, _ := toString(t.Arg(n))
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
	if rest.IsNil() {
		rest = value.String("")
	}
	return rest, err
}

func (t *Thread) pushLines(f *file, closeAtEnd bool) int {
	return t.push(t.NewBuiltin(func(t *Thread) int {
		if f.closed {
			t.errorf("file is already closed")
		}
		line, err := value.Nil, error(syscall.EBADF)
		if f.reader != nil {
			line, err = t.readLine(f)
		}
		if err == nil && line.IsNil() && closeAtEnd {
			err = f.close()
		}
		if err != nil {
			message, _ := describeError(err, "")
			t.errorf("%s", message)
		}
		if line.IsNil() {
			return 0
		}
		return t.push(line)
	}, value.Nil, fileSize))
}
