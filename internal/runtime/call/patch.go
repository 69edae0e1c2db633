package call

import (
	"context"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// A Patch is what the VMs of one patch see that other scripts do not. No reload reaches them.
type Patch struct {
	Library *scripts.Library
	Types   *convert.Types
	Exports *program.Exports
}

// NewVM returns one more VM for a patch.
func (r *Runner) NewVM(p *Patch) *VM {
	v := r.newVersion(p.Library, nil, 1)
	v.group.patch = p
	v.stage.Store(serving)
	return v.group.vms[0]
}

// Retire ends a patch's VM as a reload would: the functions that Go holds of it stay usable.
func (v *VM) Retire() {
	v.runner.mu.Lock()
	v.group.version.stage.Store(replaced)
	v.runner.mu.Unlock()
	v.alert()
	v.Attend(context.Background())
}

// Nesting counts the patch's calls that the goroutine is inside, and returns the VM of the last.
func (p *Patch) Nesting() (depth int, last *VM) {
	for call := innermost(); call != nil; call = call.around {
		if v := call.stack.vm; v.group.patch == p {
			if depth++; last == nil {
				last = v
			}
		}
	}
	return depth, last
}

// Open takes a patch's VM for a call of the function that find returns, which is asked once for
// each label.
func (v *VM) Open(ctx context.Context, owner Owner, label Label, find func(*Invocation) *engine.Ref) (*Invocation, error) {
	return open(ctx, &request{label: label, runner: v.runner, owner: owner, vm: v}, func(call *Invocation) *engine.Ref {
		in, b := call.instance, binding{function: label.Function}
		ref := in.bound[b]
		if ref == nil {
			if ref = find(call); in.bound == nil {
				in.bound = map[binding]*engine.Ref{}
			}
			in.bound[b] = ref
		}
		return ref
	})
}
