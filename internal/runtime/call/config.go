package call

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/spell"
	lua "github.com/yuin/gopher-lua"
)

// A Config is siteregistry.Options, which documents it.
type Config struct {
	Scripts   fs.FS
	VMs       int
	Timeout   time.Duration
	Trusted   bool
	Stdout    io.Writer
	MaxMemory int64
	JIT       bool
	Allow     []string
	Setup     func(*lua.LState)
	Globals   map[string]any
	Prelude   string
	OnError   func(error)
	Observe   func(context.Context, Label) (context.Context, func(error))
}

const defaultMaxMemory = 1 << 30

func (o *Config) engine(stdout io.Writer) contract.Config {
	return contract.Config{
		Stdout: stdout, Trusted: o.Trusted, MaxMemory: cmp.Or(o.MaxMemory, defaultMaxMemory), JIT: o.JIT, Allow: o.Allow, Setup: o.Setup,
	}
}

// closedNames are those that Options.Allow can open, on one engine or another.
var closedNames = strings.Fields(`
	dofile loadfile newproxy jit string.dump
	io io.close io.flush io.input io.lines io.open io.output io.popen io.read io.stderr io.stdin io.stdout io.tmpfile io.type io.write
	os os.execute os.exit os.getenv os.remove os.rename os.setlocale os.tmpname
	debug debug.debug debug.getfenv debug.gethook debug.getinfo debug.getlocal debug.getmetatable debug.getregistry debug.getupvalue
	debug.getuservalue debug.setfenv debug.sethook debug.setlocal debug.setmetatable debug.setupvalue debug.setuservalue
	debug.upvalueid debug.upvaluejoin
	os.clock os.date os.difftime os.time debug.traceback`)

// refusal returns why the options cannot be honoured, or nil.
func (o *Config) refusal() error {
	if o.VMs < 0 || o.Timeout < 0 || o.MaxMemory < 0 {
		return fmt.Errorf("an option is negative: VMs %d, Timeout %v, MaxMemory %d", o.VMs, o.Timeout, o.MaxMemory)
	}
	for _, name := range o.Allow {
		if !slices.Contains(closedNames, name) {
			return fmt.Errorf("Options.Allow has %.60q, which is not a closed name%s", name, spell.Hint(name, closedNames))
		}
	}
	return cmp.Or(goroutine.Check(), engine.Supports(o.engine(nil)))
}

// SharesScripts reports whether a fork has the Scripts of its parent.
func (o *Config) SharesScripts(parent *Config) bool { return same(o.Scripts, parent.Scripts) }

// same reports whether a fork's option is still its parent's. The dynamic type
// need not be comparable, as fstest.MapFS is not, but a copy has the same words.
func same[T any](a, b T) bool {
	x, y := any(a), any(b)
	if *(*[2]uintptr)(unsafe.Pointer(&x)) == *(*[2]uintptr)(unsafe.Pointer(&y)) {
		return true
	}
	return x != nil && reflect.ValueOf(x).Comparable() && x == y
}

// A serialWriter lets any number of VMs print to one writer.
type serialWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *serialWriter) Write(p []byte) (int, error) {
	if w.to == nil {
		return os.Stdout.Write(p)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
