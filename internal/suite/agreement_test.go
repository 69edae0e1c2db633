package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/big"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
	"pgregory.net/rapid"
)

// kinds has a field for each rule by which a type crosses.
type kinds struct {
	Data     everything
	Record   record
	Strict   *strict
	Named    cents
	Enum     weather
	Delay    time.Duration
	When     time.Time
	Addr     netip.Addr
	ByAddr   map[netip.Addr]int8
	ByEnum   map[weather]*int
	Raw      json.RawMessage
	Big      *big.Int
	Number   json.Number
	Any      any
	Err      error
	Object   *shop.Item
	Objects  []shop.Item
	Stack    shop.Stack
	Value    vec
	Handle   siteregistry.Value
	Func     func(int, ...string) (string, error)
	Listener listener
	Chorus   []listener
	Seq      iter.Seq[line]
	Seq2     iter.Seq2[string, int]
	Fallible iter.Seq2[int, error]
}

//lua:export
type generatedKinds struct{ Of kinds }

//lua:invoke m f
func describeKinds(kinds) (string, error)

//lua:invoke m f
func readKinds(k kinds, name string, junk int) (kinds, error)

func drawKinds(t *rapid.T) kinds {
	n, text := rapid.IntRange(0, 200).Draw(t, "n"), rapid.StringN(0, 5, -1).Draw(t, "text")
	addr := netip.AddrFrom4([4]byte{10, 0, 0, byte(n)})
	k := kinds{
		Data:   rapid.Make[everything]().Draw(t, "data"),
		Record: record{Base: Base{ID: n}, Extra: &Extra{text}, Sparse: n % 2, Hidden: text},
		Strict: &strict{text}, Named: cents(n), Enum: weather(n), Delay: time.Duration(n), When: time.Unix(int64(n), 0).UTC(),
		Addr: addr, ByAddr: map[netip.Addr]int8{addr: 1}, ByEnum: map[weather]*int{sunny: nil, stormy: &n},
		Raw: fmt.Appendf(nil, `{"a":[%d,null]}`, n), Big: big.NewInt(int64(n) << 55), Number: json.Number(fmt.Sprint(n)),
		Any: document(2).Draw(t, "any"), Err: errors.New(text),
		Object: &shop.Item{Name: text}, Objects: []shop.Item{{Cents: n}}, Stack: shop.Stack{n}, Value: vec{X: float64(n)},
		Func:     func(m int, rest ...string) (string, error) { return fmt.Sprint(m+n, rest), nil },
		Listener: goListener(text), Chorus: []listener{nil, goListener(text)},
		Seq: slices.Values([]line{{uint8(n)}}), Seq2: maps.All(map[string]int{text: n}),
		Fallible: func(yield func(int, error) bool) { _ = yield(n, nil) && yield(0, errors.New(text)) },
	}
	for _, field := range reflect.ValueOf(&k).Elem().Fields() {
		if rapid.IntRange(0, 3).Draw(t, "zero") == 0 {
			field.SetZero()
		}
	}
	return k
}

// describe says all that a script can find out about a value.
const describe = `
	local function describe(x)
		local kind, parts = tostring(lw.typeof(x)), {}
		if kind == "function" then
			return "function " .. tostring(select(2, pcall(x, 1, "a", "b")))
		elseif kind == "iterator" then
			parts[#parts + 1] = tostring(select(2, pcall(function()
				for a, b in x do parts[#parts + 1] = describe(a) .. describe(b) end
			end)) or nil)
		elseif kind == "table" or type(lw.typeof(x)) == "userdata" then
			for key, value in pairs(x) do parts[#parts + 1] = describe(key) .. " = " .. describe(value) end
			table.sort(parts)
		else
			parts[1] = tostring(x)
		end
		return kind .. "(" .. table.concat(parts, ", ") .. ")"
	end `

func TestReflectionMakesWhatCodecsMake(t *testing.T) {
	function(t, describe+`return describe(type(v) == "table" and v or v.Of)`)
	rapid.Check(t, func(t *rapid.T) {
		k := drawKinds(t)
		table, err := describeKinds(k)
		if reflected, reflectErr := call(k); err != nil || reflectErr != nil || reflected != table {
			t.Fatalf("as tables:\n generated %s, %v\nreflected %s, %v", table, err, reflected, reflectErr)
		}
		view, err := call(&generatedKinds{k})
		if reflected, reflectErr := call(siteregistry.Reflect(&struct{ Of kinds }{k})); err != nil || reflectErr != nil || reflected != view {
			t.Fatalf("as views:\n generated %s, %v\nreflected %s, %v", view, err, reflected, reflectErr)
		}
	})
}

// outcomeOf shows a value that Lua gave, or why it was refused.
func outcomeOf(k kinds, err error) string {
	if err != nil {
		_, reason, _ := strings.Cut(err.Error(), " 1: ")
		return "refused: " + reason
	}
	var shown []any
	if k.Func != nil {
		text, err := k.Func(1, "a")
		shown = append(shown, text, err != nil)
	}
	for _, l := range append(k.Chorus, k.Listener) {
		shown = append(shown, fmt.Sprintf("%T", l))
	}
	shown = append(shown, k.Seq == nil, k.Seq2 == nil, k.Fallible == nil, k.Handle.Type(), fmt.Sprint(k.Err), fmt.Sprintf("%T", k.Any))
	for _, field := range reflect.ValueOf(k).Fields() {
		text, _ := json.Marshal(field.Interface()) // what has no JSON is shown above
		shown = append(shown, string(text))
	}
	return fmt.Sprint(shown)
}

func TestReflectionReadsWhatCodecsRead(t *testing.T) {
	const junk = `nil, lw.null, true, 7, -1.5, 1e12, "", "stormy", "1s", "::1", lw.int64("18446744073709551615"),
		{}, { 1, 2 }, { { name = "x" } }, { name = "x", X = 1 }, { stormy = 1 }, { heard = print }, { { heard = print } },
		function() return "made" end, Go.shop.Item(), Go.shop.Stack { 3 }, Go.suite.vec(1, 2), Go.suite.flight().Skies, v.Seq, v.Err, v.Func`
	function(t, `local _, name, junk, take = ...
		v[name] = select(junk, `+junk+`)
		if take then take(v) else return v end`)
	agree := func(t rapid.TB, k kinds, name string, choice int) {
		var taken kinds
		_, err := call(k, name, choice, func(k kinds) { taken = k })
		if generated, reflected := outcomeOf(readKinds(k, name, choice)), outcomeOf(taken, err); generated != reflected {
			t.Fatalf("%s = junk %d:\n generated %s\nreflected %s", name, choice, generated, reflected)
		}
	}
	const choices = 26
	full := rapid.Custom(drawKinds).Filter(func(k kinds) bool { return k.Seq != nil && k.Err != nil && k.Func != nil }).Example(1)
	for field := range reflect.TypeFor[kinds]().Fields() {
		for choice := range choices {
			agree(t, kinds{Seq: full.Seq, Err: full.Err, Func: full.Func}, field.Name, choice+1)
		}
	}
	rapid.Check(t, func(t *rapid.T) { agree(t, drawKinds(t), "unknown", 1) })
}
