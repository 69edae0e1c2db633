package suite

import (
	"encoding/json"
	"errors"
	"math/big"
	"net/netip"
	"testing"
	"time"
)

func TestAnyComesBackAsJSONWould(t *testing.T) {
	for body, want := range map[string]any{
		`return 3`:                        3.0,
		`return { 1, "a", lw.null }`:      []any{1.0, "a", nil},
		`return { a = { b = true } }`:     map[string]any{"a": map[string]any{"b": true}},
		`return { [2] = "x", k = "y" }`:   map[string]any{"2": "x", "k": "y"},
		`return { k = lw.null }`:          map[string]any{"k": nil},
		`return {}`:                       map[string]any{},
		`return lw.copy(lw.array())`:      []any{},
		`return lw.copy({})`:              map[string]any{},
		`return lw.array()`:               []any{},
		`return lw.null`:                  nil,
		`return getmetatable(lw.array())`: nil,
	} {
		evaluates(t, body, want)
	}
	raises(t, `return { a = { print } }`, "result 1: a[1]: got function, want data for an any")
	raises(t, `return { [true] = 1 }`, "got boolean, want a string or an integer as the key")
	raises(t, `return { [1] = 1, ["1"] = 2 }`, "converts to the same Go key")
}

func TestEmptyTablesKeepTheirKind(t *testing.T) {
	document := map[string]any{"list": []any{}, "object": map[string]any{}}
	evaluates(t, `assert(getmetatable(v.list) == nil) return v`, document, document)
	evaluates(t, `v[1] = nil return v`, []any{}, []int{1})
	evaluates(t, `return v`, []any{}, []string(nil))
}

func TestAnyGoesByItsDynamicType(t *testing.T) {
	evaluates(t, `return v.Children[1].Value + #v.Children`, 6.0, &wallet{Children: []*wallet{{Value: 5}}})
	evaluates(t, `return v[7]`, "x", map[int8]string{7: "x"})
	evaluates(t, `return v`, "ab", []byte("ab"))
	evaluates(t, `return v`, "2026-01-02T03:04:05Z", time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC))
	evaluates(t, `return v == nil`, true, (*wallet)(nil))
	evaluates(t, `return "n=" .. v`, "n=3", 3.0)
	evaluates(t, `return v + 1`, 13.0, json.Number("12"))
	evaluates(t, `return v(20, "x")`, 21.0, func(n int, s string) int { return n + len(s) })
	raises(t, ``, "argument 1: k[1]: chan int cannot cross to Lua", map[string]any{"k": []any{make(chan int)}})
	raises(t, ``, "cannot cross to Lua", struct{ hidden int }{})
}

func TestJSONNumberIsANumber(t *testing.T) {
	type price struct{ Net, Tax json.Number }
	evaluates(t, `return v.Net + v.Tax`, 1.5, price{Net: "1.5"})
	function(t, `return v`)
	for _, n := range []json.Number{"12", "-0.25", "18446744073709551615"} {
		got(callNumber(n)).is(t, n)
	}
	evaluates(t, `return v(2.5)`, "2.5", func(n json.Number) string { return string(n) })
	function(t, `return "12"`)
	got(callNumber("1")).fails(t, "a number for json.Number")
}

//lua:invoke m f
func callNumber(json.Number) (json.Number, error)

type event struct {
	When time.Time
	From netip.Addr
	Body json.RawMessage
	Big  *big.Int
}

//lua:invoke m f
func toEvent(v event) (event, error)

func TestMarshalers(t *testing.T) {
	function(t, `assert(v.When == "2026-01-02T03:04:05Z" and v.From == "::1" and v.Body.a[1] == 1) v.Body.b = "<" return v`)
	sent := event{time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), netip.IPv6Loopback(), json.RawMessage(`{"a":[1,null,[],{},9007199254740993]}`), big.NewInt(1 << 60)}
	want := sent
	want.Body = json.RawMessage(`{"a":[1,null,[],{},9007199254740993],"b":"<"}`)
	got(toEvent(sent)).is(t, want)

	sent.Big = new(big.Int).Lsh(sent.Big, 10)
	got(toEvent(sent)).fails(t, "argument 1: Big: Lua cannot hold the number 1180591620717411303424")
	function(t, `return { From = "nowhere" }`)
	got(toEvent(event{})).fails(t, `result 1: From: ParseAddr("nowhere")`)
	function(t, `return { Body = "\255" }`)
	got(toEvent(event{})).fails(t, "Body: JSON cannot hold a string that is not UTF-8")
}

var errMarshal = errors.New("cannot marshal")

// A touchy value fails or panics when it is marshalled.
type touchy bool

func (panics touchy) MarshalText() ([]byte, error) {
	if panics {
		panic(errMarshal)
	}
	return nil, errMarshal
}

func TestFailingMarshalerLeavesTheVMUsable(t *testing.T) {
	function(t, `return v`)
	_, err := call([]any{touchy(false)})
	wraps(t, err, errMarshal)
	equal(t, panics(func() { call([]any{touchy(true)}) }), errMarshal)
	got(call([]any{"fine"})).is(t, []any{"fine"})
}

//lua:invoke m f
func variadic(first string, rest ...*int) (int, string, error)

func TestVariadicsAndSeveralResults(t *testing.T) {
	function(t, `return select("#", ...), v .. tostring(select(3, ...) or nil), nil, "dropped"`)
	n, s, err := variadic("a", nil, new(2), nil)
	succeeds(t, err)
	equal(t, []any{n, s}, []any{4, "a2"})
}
