package call

import (
	"errors"
	"maps"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// This file serves luaweave.keep and luaweave.on_unload, and undoes a load that fails.

// A kept is a table that outlasts reloads.
type kept struct {
	table  *engine.Ref
	number uint64     // of the library that made it, or upgraded it last
	trials []*Version // that have had it, until one of them is accepted
}

func (k *kept) isOlderThan(v *Version) bool { return k.number < v.Library.Number }

// isLost reports whether only rejected versions have had the table.
func (k *kept) isLost() bool {
	if slices.ContainsFunc(k.trials, (*Version).wasAccepted) {
		k.trials = nil
	}
	return k.trials != nil && !slices.ContainsFunc(k.trials, func(v *Version) bool { return v.stage.Load() != rejected })
}

var errKeepsTooLate = errors.New("luaweave.keep: a reload has replaced this version, so nothing that it keeps would last")

// findKept takes a name, and returns the table that is kept under it, if any.
func findKept(c *convert.Cursor) {
	v := Of(c).stack.vm
	if name, _ := c.ReadString(c.Next()); v.kept[name] != nil && !v.kept[name].isLost() {
		c.Push(v.lua.Ref(v.kept[name].table))
	}
}

// keep takes a version's ID, a name, the table, whether that is the one from findKept, and
// perhaps a function that upgrades it.
func keep(c *convert.Cursor) {
	v, in := Of(c).stack.vm, readInstance(c)
	v.runner.mu.Lock()
	late := v.group.version.stage.Load() == replaced && !v.group.keeping
	v.group.keeping = !late
	v.runner.mu.Unlock()
	if late {
		c.Abort(errKeepsTooLate)
	}
	name, _ := c.ReadString(c.Next())
	table := c.Next()
	found, _ := c.ReadBool(c.Next())
	version := Of(c).stack.top.instance.version // of one that is over, only a call's own is at hand
	if in != nil {
		version = in.version
	}
	k := v.kept[name]
	if found && k != nil {
		v.lua.Release(k.table) // which is bound to an earlier version's globals
	} else if k = (&kept{number: version.Library.Number, trials: []*Version{}}); v.kept == nil {
		v.kept = map[string]*kept{name: k}
	} else {
		v.kept[name] = k
	}
	if k.table = v.lua.Hold(table); k.trials != nil && !slices.Contains(k.trials, version) {
		k.trials = append(k.trials, version)
	}
	switch upgrade := c.Next(); {
	case in == nil || c.IsNil(upgrade) || !k.isOlderThan(in.version):
	case in.live:
		c.Ask(v.lua.Hold(upgrade), &convert.Shallow, nil, nil)
		k.number = in.version.Library.Number
	default:
		in.handlers = append(in.handlers, handler{v.lua.Hold(upgrade), in, v.stack.loading(), k})
	}
}

// onUnload takes a version's ID and a function. It returns false if the version is over.
func onUnload(c *convert.Cursor) {
	v, in := Of(c).stack.vm, readInstance(c)
	if in != nil {
		in.handlers = append(in.handlers, handler{f: v.lua.Hold(c.Next()), instance: in, load: v.stack.loading()})
		v.runner.home.ExpectUnload()
	}
	c.Push(c.Bool(in != nil))
}

// readInstance reads the ID of a version, and returns its instance, or nil if it is over.
// That need not be the call's: kept tables lead to other versions' functions.
func readInstance(c *convert.Cursor) *instance {
	id, _ := c.ReadInt(c.Next())
	for _, in := range Of(c).stack.vm.instances {
		if in.version.id == uint64(id) {
			return in
		}
	}
	return nil
}

// takeHandlers removes the instance's handlers that are wanted, and returns them.
func (in *instance) takeHandlers(wanted func(handler) bool) (taken []handler) {
	in.handlers = slices.DeleteFunc(in.handlers, func(h handler) bool {
		if wanted(h) {
			taken = append(taken, h)
		}
		return wanted(h)
	})
	return taken
}

func isUpgrade(h handler) bool { return h.upgrades != nil }

// goLive follows the acceptance of the version.
func (in *instance) goLive() {
	v := in.vm
	in.live = true
	v.handlers = append(v.handlers, in.takeHandlers(isUpgrade)...)
	v.epoch.Add(1)
}

// end follows the end of the version.
func (in *instance) end() {
	v := in.vm
	v.instances = slices.DeleteFunc(v.instances, func(other *instance) bool { return other == in })
	maps.DeleteFunc(v.kept, func(_ string, k *kept) bool { return k.isLost() })
	v.handlers = append(v.handlers, slices.DeleteFunc(in.handlers, isUpgrade)...)
	in.handlers = nil
	in.dropFunctions()
}

// A load is the running of a module's top level, or of the host's set-up. Others must not
// see half of one, so a stack with a load does not park.
type load struct {
	key   string
	call  *Invocation
	setUp *instance // whose globals, with all their modules, are lost if it fails
}

func (s *stack) loading() *load {
	if len(s.loads) == 0 {
		return nil
	}
	return s.loads[len(s.loads)-1]
}

// beginLoad takes a key, and for the set-up a version's ID.
func beginLoad(c *convert.Cursor) {
	s := Of(c).stack
	l := &load{call: s.top}
	if l.key, _ = c.ReadString(c.Next()); c.Remaining() > 0 {
		l.setUp = readInstance(c)
	}
	s.loads, s.used = append(s.loads, l), true
}

// endLoad takes a key, and whether that load succeeded.
func endLoad(c *convert.Cursor) {
	s := Of(c).stack
	key, _ := c.ReadString(c.Next())
	succeeded, _ := c.ReadBool(c.Next())
	for i, l := range slices.Backward(s.loads) {
		if l.key == key {
			for len(s.loads) > i {
				s.endLoad(succeeded && len(s.loads) == i+1) // one above it could not tell of its failure
			}
			return
		}
	}
}

// endLoad ends the innermost. If it failed, its on_unload handlers run.
func (s *stack) endLoad(succeeded bool) {
	l, v, stopped := s.loading(), s.vm, s.stopped
	defer func() { s.loads, s.stopped = slices.Delete(s.loads, len(s.loads)-1, len(s.loads)), stopped }()
	if succeeded {
		return
	}
	var own []handler
	for _, in := range v.instances {
		own = append(own, in.takeHandlers(func(h handler) bool { return h.load == l || in == l.setUp })...)
	}
	for _, h := range slices.DeleteFunc(own, isUpgrade) {
		s.stopped = nil
		v.run(h, &s.top.entry)
		if s.stopped != nil {
			stopped = s.stopped
		}
	}
}
