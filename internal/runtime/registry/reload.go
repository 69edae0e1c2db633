package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// Check resolves every site on every VM.
func (r *Registry) Check(ctx context.Context) error {
	for {
		runner, err := r.Runner()
		if err != nil {
			return err
		}
		if current := runner.Current(); current != nil {
			if err := r.checkWhole(ctx, current, current); !errors.Is(err, call.ErrReplaced) {
				return err
			}
		}
	}
}

// checkWhole checks a version against the whole program, and against what a version has used.
func (r *Registry) checkWhole(ctx context.Context, v, used *call.Version) error {
	if err := v.Library.Read(ctx); err != nil {
		return err
	}
	clashes := program.ExportsOf(r).Clashes()
	if err := v.CheckSetup(ctx, r); err != nil {
		return errors.Join(clashes, err) // every site would say the same
	}
	sites := slices.DeleteFunc(program.Sites(r), func(s *program.Site) bool { return !s.IsFixed() || r.IsFork() && !s.TakesRegistry })
	return errors.Join(clashes, v.Check(ctx, r, sites, used))
}

// Reload switches the registry, and then each fork that shares its scripts, to a
// version that has read every script again.
func (r *Registry) Reload(ctx context.Context) error {
	runner, err := r.Runner()
	if err != nil {
		return err
	}
	if _, reloading := runner.Inside(ctx); reloading {
		return errors.New("the scripts cannot be reloaded from inside their own reload")
	}
	library, old := r.NewLibrary(), runner.Current()
	if old == nil {
		return call.ErrClosed
	}
	if err := library.CheckChanges(ctx, old.Library); err != nil {
		return err
	}
	if err = r.switchTo(ctx, library, r.checkWhole); err == nil || errors.Is(err, errNotUpgraded) {
		runner.Spread(ctx, func(ctx context.Context) { err = errors.Join(err, r.moveForks(ctx, old.Library)) })
	}
	return err
}

// switchTo checks a new version, and makes it the current one or rejects it. Reloads do not
// wait for each other: of two, the one that read the scripts later prevails.
func (r *Registry) switchTo(ctx context.Context, library *scripts.Library, check func(ctx context.Context, v, used *call.Version) error) error {
	for {
		switch err := r.trySwitch(ctx, library, check); err {
		case call.ErrKeeping:
		case call.ErrOutdated:
			return nil
		default:
			return err
		}
	}
}

func (r *Registry) trySwitch(ctx context.Context, library *scripts.Library, check func(ctx context.Context, v, used *call.Version) error) (err error) {
	used, next := r.core.runner.Current(), r.core.runner.Propose(library)
	if next == nil {
		return call.ErrClosed
	}
	var old *call.Version
	defer func() {
		if old == nil {
			next.Reject(ctx)
		}
	}()
	if err := errors.Join(check(ctx, next, used), ctx.Err()); err != nil {
		return err
	}
	if old, err = next.Accept(ctx); err != nil {
		return err
	}
	if err := next.TakeOver(ctx, old); err != nil {
		return fmt.Errorf("%w: %w", errNotUpgraded, err)
	}
	return nil
}

var errNotUpgraded = errors.New("the new scripts are serving, but a kept table was not upgraded")

// forkPatience is how long one fork may keep the others from being moved.
const forkPatience = 20 * time.Millisecond

// moveForks moves the forks to the registry's scripts, which have been checked against from.
// It takes them in order, but goes on past one that is busy.
func (r *Registry) moveForks(ctx context.Context, from *scripts.Library) error {
	var tally forkTally
	tried := map[*core]bool{}
	for more := true; more; { // a fork that has yet to move may be forked meanwhile
		current := r.core.runner.Current()
		if more = false; current == nil {
			break
		}
		var moves sync.WaitGroup
		for _, c := range r.core.sharers() {
			old := c.runner.Current()
			if tried[c] || old == nil || old.Library.Number >= current.Library.Number || c.runner.Usable() != nil {
				continue
			}
			tried[c], more = true, true
			busy, moved := old.Busy(), make(chan struct{})
			moves.Go(func() {
				defer close(moved)
				if err := c.registry().move(ctx, old.Library, current.Library, from); c.runner.Current() != nil {
					tally.add(err)
				}
			})
			if !busy {
				select {
				case <-moved:
				case <-time.After(forkPatience):
				}
			}
		}
		moves.Wait()
	}
	return tally.err()
}

// sharers returns the forks, at any remove, that share the core's scripts.
func (c *core) sharers() (all []*core) {
	for _, fork := range c.liveForks() {
		if fork.runner.Config().SharesScripts(c.runner.Config()) {
			all = append(append(all, fork), fork.sharers()...)
		}
	}
	return all
}

// move takes a fork along. It has no need to resolve more than it has used.
func (r *Registry) move(ctx context.Context, old, next, checked *scripts.Library) error {
	if old != checked {
		if err := next.CheckChanges(ctx, old); err != nil {
			return err
		}
	}
	return r.switchTo(ctx, next, func(ctx context.Context, v, used *call.Version) error { return v.Check(ctx, r, nil, used) })
}

// A forkTally counts the forks that a reload has tried to move.
type forkTally struct {
	mu            sync.Mutex
	tried, failed int
	reasons       []error // a few that differ
}

func (t *forkTally) add(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tried++; err == nil {
		return
	}
	known := slices.ContainsFunc(t.reasons, func(other error) bool { return other.Error() == err.Error() })
	if t.failed++; len(t.reasons) < 10 && !known {
		t.reasons = append(t.reasons, err)
	}
}

func (t *forkTally) err() error {
	if t.failed == 0 {
		return nil
	}
	return fmt.Errorf("the registry was reloaded, but %d of its %d forks failed, and each such fork keeps its version unless only an upgrade failed: %w",
		t.failed, t.tried, errors.Join(t.reasons...))
}
