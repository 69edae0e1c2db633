package registry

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
	registry *Registry
	compiled *scripts.Script
	number   uint64
}

var scriptNumbers atomic.Uint64

// Compile returns a script that messages know by name.
func (r *Registry) Compile(name, source string) (*Script, error) {
	compiled, err := r.compile(name, source)
	if err != nil {
		return nil, err
	}
	s := &Script{r, compiled, scriptNumbers.Add(1)}
	runtime.AddCleanup(s, func(dropped *atomic.Uint64) { dropped.Add(1) }, r.root.dropped)
	return s, nil
}

func (r *Registry) compile(name, source string) (*scripts.Script, error) {
	err := r.Usable()
	switch {
	case err != nil:
	case name == "" || strings.ContainsAny(name, "\x00\n") || strings.HasPrefix(name, "["):
		err, name = fmt.Errorf("%.60q cannot name a script; give a name such as \"rule.lua\"", name), ""
	case len(source) > maxSource:
		err = fmt.Errorf("the source has %d bytes, more than the limit of %d MiB", len(source), maxSource>>20)
	default:
		compiled, err := scripts.Compile(name, []byte(source))
		if err != nil {
			return nil, &Error{Message: err.Error(), cause: err} // it names the script already
		}
		return compiled, nil
	}
	return nil, Wrap(Call{Module: name}, err)
}

// refusal returns why the script cannot run on a registry, or nil.
func (s *Script) refusal(on *Registry) error {
	switch {
	case s == nil || s.compiled == nil:
		return errors.New("the Script is nil or zero; make one with Registry.Compile")
	case s.registry.isClosed():
		return closedError("the Script is of a registry that is closed")
	case !on.descendsFrom(s.registry):
		return errors.New("the Script is of another registry; it runs only on the one that compiled it, and on that one's forks")
	}
	return nil
}

var errSeveralVMs = errors.New("Eval needs a registry with one VM, since each has globals of its own")

// Eval runs source in the world of the invoke sites.
func (r *Registry) Eval(ctx context.Context, source string) ([]Value, error) {
	label := Call{Module: "eval"}
	compiled, err := r.compile(label.Module, source)
	if err != nil {
		return nil, err
	}
	return r.evaluate(ctx, label, compiled)
}

func (r *Registry) evaluate(ctx context.Context, label Call, compiled *scripts.Script) (results []Value, err error) {
	if r.options.VMs > 1 {
		return nil, Wrap(label, errSeveralVMs)
	}
	call, err := r.Open(ctx, label, func(call *Invocation) *engine.Ref {
		return call.find("runs.evaluator", func() { pushScript(&call.Cursor, call.stack.vm, compiled) })
	})
	if err != nil {
		return nil, err
	}
	defer call.End(&err)
	call.Invoke(&convert.Signature{})
	return readValues(&call.Cursor), nil
}
