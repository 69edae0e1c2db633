package call

import (
	"context"
	"errors"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// CheckSetup runs what the host has for every set of globals, if anything.
func (v *Version) CheckSetup(ctx context.Context, owner Owner) error {
	if c := &v.runner().config; c.Prelude != "" || c.Setup != nil || len(c.Globals) > 0 {
		return v.checkOn(ctx, owner, v.group.vms[0], binding{module: c.Prelude})
	}
	return nil
}

// Check resolves, on each VM, the fixed sites and all that a version has used: this one, or
// the one that it is to replace. It fails with [ErrReplaced] if a reload comes between.
func (v *Version) Check(ctx context.Context, owner Owner, sites []*program.Site, used *Version) error {
	var bindings []binding
	for _, s := range sites {
		bindings = append(bindings, binding{site: s, module: s.Module, function: s.Function})
	}
	bindings = append(bindings, slices.DeleteFunc(used.inUse(), func(b binding) bool { return used == v && b.site.Run })...)
	seen := map[binding]bool{}
	bindings = slices.DeleteFunc(bindings, func(b binding) (drop bool) {
		if drop, seen[b] = seen[b], true; drop || b.site.Module != "" {
			return drop
		}
		// A script that no site names may be deleted. Its calls then fail.
		s, err := v.Library.Find(ctx, b.module, scripts.Cached)
		return s == nil && err == nil
	})
	var errs []error
	var fresh *Version // of the scripts that were used
	for _, on := range v.group.vms {
		for _, b := range bindings {
			err := v.checkOn(ctx, owner, on, b)
			// A hook that those lack too, until they have run, was added by a script. So it may be again.
			if isMissing(err) && b.site.TakesFunction {
				if fresh == nil {
					if fresh = on.runner.Propose(used.Library); fresh == nil {
						return ErrClosed
					}
					defer fresh.Reject(ctx)
				}
				if isMissing(fresh.checkOn(ctx, owner, fresh.group.vms[0], b)) {
					continue
				}
			}
			if errs = append(errs, err); err != nil && (ctx.Err() != nil || v.isOver() || on.runner.isClosed()) {
				break
			}
		}
		if err := errors.Join(errs...); err != nil {
			return err // the other VMs would say the same
		}
	}
	return nil
}

// checkOn resolves a binding on one VM. With no site, it makes the invoke sites' world.
func (v *Version) checkOn(ctx context.Context, owner Owner, on *VM, b binding) error {
	call, err := enter(ctx, &request{label: b.label(), runner: on.runner, owner: owner, vm: on, version: v})
	if err != nil {
		return err
	}
	defer call.leave(nil)
	if b.site == nil {
		return call.Try(func() { call.Ask(call.Prelude("worlds.main"), &convert.Shallow, call.PushVersion, nil) })
	}
	if call.instance.resolved(b) == nil || b.site.Run {
		_, err = call.resolve(b, nil, true)
	}
	return err
}

func isMissing(err error) bool {
	_, missing := errors.AsType[Missing](err)
	return missing
}
