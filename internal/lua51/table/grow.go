package table

import (
	"math/bits"
	"slices"

	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// A table is reorganised only when a new key finds its part full, so the cost is
// amortised, and a traversal that only changes or removes entries is safe.

func lookup(t *private.Table, key lua.LValue) (v lua.LValue, ok bool) {
	if s, isString := key.(lua.LString); isString {
		v, ok = t.StrDict[string(s)]
	} else {
		v, ok = t.Dict[key]
	}
	return v, ok
}

// setHashed sets an entry in one of t's two maps, whose key for it is k.
func setHashed[K comparable](t *private.Table, m *map[K]lua.LValue, k K, key, v lua.LValue) {
	if IsNil(v) {
		delete(*m, k)
		return
	}
	if *m == nil {
		*m = map[K]lua.LValue{}
	}
	size := len(*m)
	if (*m)[k] = v; len(*m) == size {
		return
	}
	if hasRemovedKeys := len(t.Keys) >= len(t.Dict)+len(t.StrDict); hasRemovedKeys {
		if i, listed := position(t, key); listed {
			if i < t.K2I[removedRun] {
				t.K2I[removedRun] = i
			}
			return
		}
	}
	full := len(t.Keys) == cap(t.Keys) && len(t.Keys) > 0
	list(t, key)
	if full {
		absorbDenseKeys(t)
		dropRemovedKeys(t)
	}
}

func list(t *private.Table, key lua.LValue) {
	if t.Keys == nil {
		t.Keys = make([]lua.LValue, 0, 4)
	}
	if t.K2I != nil {
		t.K2I[key] = len(t.Keys)
	}
	t.Keys = append(t.Keys, key)
}

// position returns where key is in t.Keys.
func position(t *private.Table, key lua.LValue) (int, bool) {
	if len(t.Keys) <= 8 {
		i := slices.Index(t.Keys, key)
		return i, i >= 0
	}
	i, ok := keyIndex(t)[key]
	return i, ok
}

// keyIndex returns t.K2I, which is either nil or complete.
func keyIndex(t *private.Table) map[lua.LValue]int {
	if t.K2I == nil {
		t.K2I = make(map[lua.LValue]int, len(t.Keys))
		for i, key := range t.Keys {
			t.K2I[key] = i
		}
	}
	return t.K2I
}

// push adds the entry that follows the array.
func push(t *private.Table, v lua.LValue) {
	if len(t.Array) < cap(t.Array) {
		t.Array = append(t.Array, v)
	} else if used := count(t.Array); used >= len(t.Array)/4 || len(t.Array) < 64 {
		t.Array = append(resized(t.Array, max(2*len(t.Array), 4)), v)
	} else {
		spill(t, append(t.Array, v))
		return
	}
	if len(t.Dict) > 0 {
		absorbRun(t)
	}
}

func count(array []lua.LValue) (used int) {
	for _, v := range array {
		if !IsNil(v) {
			used++
		}
	}
	return used
}

func resized(array []lua.LValue, capacity int) []lua.LValue {
	return append(make([]lua.LValue, 0, capacity), array...)
}

// spill replaces the array with the sequence at the start of a mostly empty one,
// such as a queue's, and moves the rest to the hash part.
func spill(t *private.Table, array []lua.LValue) {
	n := 0
	for !IsNil(array[n]) {
		n++
	}
	t.Array = resized(array[:n], n)
	delete(t.K2I, removedRun)
	if t.Dict == nil {
		t.Dict = map[lua.LValue]lua.LValue{}
	}
	for i := n; i < len(array); i++ {
		if !IsNil(array[i]) {
			key := lua.LValue(lua.LNumber(i + 1))
			t.Dict[key] = array[i]
			if _, listed := position(t, key); !listed {
				list(t, key)
			}
		}
	}
}

// absorbRun moves the keys that continue the array into it.
func absorbRun(t *private.Table) {
	for {
		key := lua.LNumber(len(t.Array) + 1)
		v, ok := t.Dict[key]
		if !ok {
			return
		}
		delete(t.Dict, key)
		t.Array = append(t.Array, v)
	}
}

// absorbDenseKeys extends the array as far as its new part stays a third full,
// so that a table filled out of order is as fast as one filled in order.
func absorbDenseKeys(t *private.Table) {
	// Keys are grouped by their distance from the array, in powers of two.
	var groups [bits.UintSize]struct{ count, farthest int }
	length := len(t.Array)
	for key := range t.Dict {
		if n, ok := key.(lua.LNumber); ok && index(n) >= length {
			distance := index(n) + 1 - length
			g := &groups[bits.Len(uint(distance))]
			g.count, g.farthest = g.count+1, max(g.farthest, distance)
		}
	}
	keys, extra := 0, 0
	for _, g := range groups {
		if keys += g.count; g.count > 0 && 3*keys >= g.farthest {
			extra = g.farthest
		}
	}
	for range extra {
		key := lua.LNumber(len(t.Array) + 1)
		v, ok := t.Dict[key]
		if !ok {
			v = lua.LNil
		}
		delete(t.Dict, key)
		t.Array = append(t.Array, v)
	}
	absorbRun(t)
}

// dropRemovedKeys rebuilds the list of keys if most of it is stale.
func dropRemovedKeys(t *private.Table) {
	live := len(t.Dict) + len(t.StrDict)
	if 2*live > len(t.Keys) {
		return
	}
	keys, marked := t.Keys, hasMarkKey(t)
	t.Keys, t.K2I = make([]lua.LValue, 0, max(2*live, 8)), nil
	for _, key := range keys {
		if _, ok := lookup(t, key); ok {
			t.Keys = append(t.Keys, key)
		}
	}
	if marked {
		addMarkKey(t)
	}
}
