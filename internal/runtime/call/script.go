package call

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// maxSource bounds the text that Compile and Eval take, since nothing can stop a compiler.
const maxSource = 16 << 20

// A Script is documented in siteregistry.
type Script struct {
	runner   *Runner
	owner    Owner
	compiled *scripts.Script
	number   uint64
}

var scriptNumbers atomic.Uint64

// Compile returns a script that messages know by name.
func (r *Runner) Compile(owner Owner, name, source string) (*Script, error) {
	compiled, err := r.compile(name, source)
	if err != nil {
		return nil, err
	}
	s := &Script{r, owner, compiled, scriptNumbers.Add(1)}
	runtime.AddCleanup(s, func(f *family) { f.dropped.Add(1) }, r.family)
	return s, nil
}

func (r *Runner) compile(name, source string) (*scripts.Script, error) {
	var err error
	switch {
	case name == "" || strings.ContainsAny(name, "\x00\n") || strings.HasPrefix(name, "["):
		err, name = fmt.Errorf("%.60q cannot name a script; give a name such as \"rule.lua\"", name), ""
	case len(source) > maxSource:
		err = fmt.Errorf("the source has %d bytes, more than the limit of %d MiB", len(source), maxSource>>20)
	default:
		compiled, err := scripts.Compile(name, []byte(source))
		if err != nil {
			return nil, Wrap(Label{}, err) // it names the script already
		}
		return compiled, nil
	}
	return nil, Wrap(Label{Module: name}, err)
}

// refusal returns why the script cannot run on a registry, or nil.
func (s *Script) refusal(on *Runner) error {
	switch {
	case s == nil || s.compiled == nil:
		return errors.New("the Script is nil or zero; make one with Registry.Compile")
	case s.runner.isClosed():
		return closedError("the Script is of a registry that is closed")
	case !on.DescendsFrom(s.runner):
		return errors.New("the Script is of another registry; it runs only on the one that compiled it, and on that one's forks")
	}
	return nil
}

var errSeveralVMs = errors.New("Eval needs a registry with one VM, since each has globals of its own")

// Eval runs source in the world of the invoke sites, and gives its results to read.
func (r *Runner) Eval(ctx context.Context, owner Owner, source string, read func(*convert.Cursor)) error {
	label := Label{Module: "eval"}
	compiled, err := r.compile(label.Module, source)
	if err != nil {
		return err
	}
	return r.evaluate(ctx, &request{label: label, runner: r, owner: owner}, compiled, read)
}

// RunFile is Eval for a script that is not among the registry's.
func (r *Runner) RunFile(ctx context.Context, owner Owner, file scripts.Origin, read func(*convert.Cursor)) error {
	r.mu.Lock()
	if r.files == nil {
		r.files = map[string]scripts.Origin{}
	}
	r.files[file.Path] = file
	r.mu.Unlock()
	return r.evaluate(ctx, &request{runner: r, owner: owner}, file.Script, read)
}

func (r *Runner) evaluate(ctx context.Context, q *request, compiled *scripts.Script, read func(*convert.Cursor)) (err error) {
	if r.config.VMs > 1 {
		return Wrap(q.label, errSeveralVMs)
	}
	call, err := open(ctx, q, func(call *Invocation) *engine.Ref {
		call.script = &Script{compiled: compiled}
		return call.find("runs.evaluator", func() { pushScript(&call.Cursor, compiled) })
	})
	if err != nil {
		return err
	}
	defer call.End(&err)
	defer call.instance.forgetFunctions() // it may have replaced any
	call.Invoke(&convert.Signature{})
	read(&call.Cursor)
	return nil
}
