package table

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

type model map[lua.LValue]lua.LValue

// verify checks every way of reading tbl against m.
func (m model) verify(t *testing.T, tbl *lua.LTable) {
	t.Helper()
	var numbers private.Numbers
	var cursor Cursor
	seen, previous := model{}, lua.LNil
	for {
		key, value := cursor.Next(tbl, &numbers)
		after, ok := After(tbl, previous)
		if next, _ := after.Next(tbl, &numbers); !ok || next != key {
			t.Fatalf("after %v comes %v by key, and %v by cursor", previous, next, key)
		}
		if IsNil(key) {
			break
		}
		if seen[key] != nil || Get(tbl, key) != value {
			t.Fatalf("the key %v is repeated, or Get disagrees", key)
		}
		seen[key], previous = value, key
	}
	if !maps.Equal(seen, m) {
		t.Fatalf("the table holds %v, want %v", seen, m)
	}
	if n := Len(tbl); n > 0 && m[lua.LNumber(n)] == nil || m[lua.LNumber(n+1)] != nil {
		t.Fatalf("%d is not a border", n)
	}
	run := 0
	for ; m[lua.LNumber(run+1)] != nil; run++ {
		if tbl.RawGetInt(run+1) != m[lua.LNumber(run+1)] {
			t.Fatalf("item %d is not in the array", run+1)
		}
	}
	if n, ok := Sequence(tbl); ok != (run == len(m)) || ok && n != run {
		t.Fatalf("Sequence gives %d, %v for a run of %d among %d keys", n, ok, run, len(m))
	}
}

func TestAgainstMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	layout := NewLayout([]string{"1", "2", "3"})
	for round := range 300 {
		tbl, m := layout.New(), model{}
		if round%2 == 0 {
			tbl = New(round%5, round%3)
		}
		MarkArray(tbl)
		SetMetatable(tbl, New(0, 0))
		for range 12 {
			original, originalModel := tbl, maps.Clone(m)
			copied := Copy(original)
			first, step := []int{1, 1, 60, 200, -5}[random.IntN(5)], []int{1, 1, 1, -1, 3}[random.IntN(5)]
			remove, named := random.IntN(3) == 0, round%3 == 0 && random.IntN(2) == 0
			for i := range random.IntN(150) {
				key := lua.LValue(lua.LNumber(first + i*step))
				if named {
					key = lua.LString(fmt.Sprint(key))
				}
				if remove {
					Set(tbl, key, lua.LNil)
					delete(m, key)
				} else {
					Set(tbl, key, lua.LNumber(i))
					m[key] = lua.LNumber(i)
				}
			}
			SetString(copied, "copy", lua.LTrue)
			originalModel[lua.LString("copy")] = lua.LTrue
			originalModel.verify(t, copied)
			m.verify(t, tbl)
		}
		if !IsArray(tbl) {
			t.Fatal("the mark is lost")
		}
	}
}

func TestMark(t *testing.T) {
	tbl, mt := New(0, 0), New(0, 0)
	if IsArray(tbl) {
		t.Error("a new table is marked")
	}
	MarkArray(tbl)
	if !IsArray(tbl) || Metatable(tbl) != nil || IsArray(Copy(tbl)) {
		t.Error("the mark is missing, shows as a metatable, or is copied")
	}
	SetMetatable(tbl, lua.LNil)
	SetMetatable(tbl, mt)
	MarkArray(tbl)
	if !IsArray(tbl) || Metatable(tbl) != mt {
		t.Error("the mark and the metatable do not coexist")
	}
}
