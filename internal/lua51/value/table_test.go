package value

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

// A model is what a table should hold.
type model map[lua.LValue]lua.LValue

type rich struct{}

func (rich) Overdrawn(int64)           {}
func (rich) Twin(Value) *lua.LFunction { return nil }

type id int

func (id) TypeName() string { return "id" }

// verify checks every way of reading table against m.
func (m model) verify(t *testing.T, table *Table) {
	t.Helper()
	seen, previous := model{}, Nil
	for key, v := range table.All {
		after, ok := table.After(previous)
		if next, _, _ := table.Next(after); !ok || !RawEqual(next, key) {
			t.Fatalf("after %v comes %v by key, and %v by cursor", convert(nil, previous), convert(nil, next), convert(nil, key))
		}
		k := convert(nil, key)
		if seen[k] != nil || table.Get(Of(k)) != v {
			t.Fatalf("the key %v is repeated, or Get disagrees", k)
		}
		seen[k], previous = convert(nil, v), key
	}
	if !maps.Equal(seen, m) {
		t.Fatalf("the table holds %v, want %v", seen, m)
	}
	if n := table.Len(); n > 0 && m[lua.LNumber(n)] == nil || m[lua.LNumber(n+1)] != nil {
		t.Fatalf("%d is not a border", n)
	}
	run := 0
	for m[lua.LNumber(run+1)] != nil {
		run++
	}
	if n, ok := table.Sequence(); ok != (run == len(m)) || ok && n != run {
		t.Fatalf("Sequence gives %d, %v for a run of %d among %d keys", n, ok, run, len(m))
	}
	if !table.IsCompact() {
		m.verifyInGopherLua(t, table.Unshared())
	}
}

func (m model) verifyInGopherLua(t *testing.T, table *lua.LTable) {
	t.Helper()
	each, stepped := model{}, model{}
	table.ForEach(func(key, _ lua.LValue) { each[key] = table.RawGet(key) })
	for key, v := table.Next(lua.LNil); key != lua.LNil; key, v = table.Next(key) {
		stepped[key] = v
	}
	if !maps.Equal(each, m) || !maps.Equal(stepped, m) {
		t.Fatalf("gopher-lua finds %v by ForEach and %v by Next, want %v", each, stepped, m)
	}
}

func TestAgainstMap(t *testing.T) {
	random, h := rand.New(rand.NewPCG(1, 2)), &Heap{Owner: rich{}}
	var family Family
	layouts := []*Layout{family.Layout(nil), family.Layout([]string{"1", "2", "3"}), noKeys}
	family.Finish(0)
	keyKinds := []func(int) Value{
		Int, Int, Int,
		func(i int) Value { return String(fmt.Sprint(i)) },
		func(i int) Value { return String(strings.Repeat("long", 20) + fmt.Sprint(i)) },
		func(i int) Value { return OfObject(id(i)) },
	}
	for round := range 300 {
		table, m := layouts[round%3].New(h, round%11), model{}
		table.MarkArray()
		table.SetMetatable(h, NewTable(h, 0, round%3))
		for range 12 {
			copied, copiedModel := table.Copy(h), maps.Clone(m)
			if random.IntN(20) == 0 {
				Share(h, table.Value())
			}
			first, step := []int{1, 1, 60, 200, -5}[random.IntN(5)], []int{1, 1, 1, -1, 3}[random.IntN(5)]
			remove, byModule := random.IntN(3) == 0, !table.IsCompact() && random.IntN(2) == 0
			keyOf := keyKinds[random.IntN(1+round%len(keyKinds))]
			for i := range random.IntN([]int{6, 150}[random.IntN(2)]) {
				key, v := keyOf(first+i*step), Int(i)
				if m[convert(nil, key)] = lua.LNumber(i); remove {
					v = Nil
					delete(m, convert(nil, key))
				}
				switch {
				case byModule:
					table.Unshared().RawSet(convert(nil, key), convert(nil, v))
				case key.IsShortString():
					table.SetField(h, key, v)
				default:
					table.Set(h, key, v)
				}
			}
			copied.Set(h, String("copy"), True)
			copiedModel[lua.LString("copy")] = lua.LTrue
			copiedModel.verify(t, copied)
			m.verify(t, table)
		}
		if !table.IsArray() || table.Metatable() == nil {
			t.Fatal("the mark or the metatable is lost")
		}
	}
}

func TestNotes(t *testing.T) {
	h := &Heap{Owner: rich{}}
	for _, shared := range []bool{false, true} {
		table, other := NewTable(h, 0, 0), NewTable(h, 0, 0)
		if table.IsArray() || table.Note() != nil {
			t.Error("a new table is marked")
		}
		if table.SetNote(id(1)); shared {
			Share(h, table.Value())
			Share(h, other.Value())
		}
		other.MarkLike(table)
		table.MarkArray()
		if other.Note() != id(1) || other.IsArray() || !table.IsArray() || table.Note() != nil || table.Copy(h).IsArray() {
			t.Errorf("shared=%v: a mark or a note is missing, or is where it should not be", shared)
		}
		model{}.verify(t, other)
	}
}

func TestNoNumberPassesForAnotherValue(t *testing.T) {
	for _, bits := range []uint64{NewTable(new(Heap), 0, 0).Value().bits, True.bits, String("abc").bits, String("abc").bits &^ (1 << 63)} {
		for _, v := range []Value{Float(math.Float64frombits(bits)), Number(-Float(math.Float64frombits(bits)).Float())} {
			if v.Type() != lua.LTNumber || v.IsTable() || v.IsString() || v.IsFunction() || !math.IsNaN(v.Float()) {
				t.Errorf("the float %#x became %#x", bits, v.bits)
			}
		}
	}
}

func TestZeroIsOneKey(t *testing.T) {
	h := new(Heap)
	table := NewTable(h, 0, 0)
	table.Set(h, Int(0), True)
	if table.Get(Number(math.Copysign(0, -1))) != True || !table.Get(False).IsNil() || !table.Get(Nil).IsNil() {
		t.Error("-0 is not the key 0, or false or nil is")
	}
}

func TestLayoutsStopGrowing(t *testing.T) {
	var family Family
	root, random, h := family.Layout(nil), rand.New(rand.NewPCG(1, 2)), new(Heap)
	family.Finish(0)
	for range 5000 {
		table := root.New(h, 0)
		for _, i := range random.Perm(12) {
			table.SetField(h, Name(fmt.Sprint("k", i)), True)
		}
	}
	if family.Bytes() > 2*family.limit {
		t.Errorf("the layouts take %d bytes", family.Bytes())
	}
}
