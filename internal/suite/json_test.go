package suite

import (
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/suite/shop"
)

type manifest struct {
	Name     string            `json:"name" lua:"other"`
	Replicas int               `json:"replicas,omitempty"`
	Since    time.Time         `json:"since,omitzero"`
	Serial   int64             `json:"serial,string"`
	Ports    []int             `json:"ports"`
	Labels   map[string]string `json:"labels"`
	Raw      []byte            `json:"raw"`
	ByPort   map[int]shop.Item `json:"byPort,omitempty"`
	Internal int               `json:"internal,omitempty" lua:"-"`
}

//lua:invoke -json m f
func showManifest(m manifest, cart *shop.Cart) (any, error)

//lua:invoke -json -strict m f
func admit([]manifest) ([]manifest, error)

//lua:invoke -strict m f
func strictRecords() (map[string][]record, error)

func TestJSONFlagShowsWhatEncodingJSONWould(t *testing.T) {
	function(t, `local seen = { cart = type(select(2, ...)) } for key, value in pairs(v) do seen[key] = value end return seen`)
	got(showManifest(manifest{Name: "web", Serial: 7}, &shop.Cart{})).is(t, map[string]any{"cart": "userdata", "name": "web", "serial": "7"})
	got(showManifest(manifest{Replicas: 2, Ports: []int{}, Raw: []byte("hi")}, nil)).is(t,
		map[string]any{"cart": "nil", "name": "", "serial": "0", "replicas": 2.0, "ports": []any{}, "raw": "aGk="})
}

func TestJSONFlagReadsResultsAsItShowsArguments(t *testing.T) {
	sent := []manifest{{
		Name: "web", Since: time.Unix(9, 0).UTC(), Serial: 1<<62 + 1, Ports: []int{}, Raw: []byte("hi"),
		ByPort: map[int]shop.Item{80: {Name: "tea"}}, Internal: 3,
	}}
	function(t, `return v`)
	got(admit(sent)).is(t, sent)
	function(t, `return { { ports = {}, labels = {}, serial = 7, byPort = { {} } } }`)
	got(admit(nil)).is(t, []manifest{{Serial: 7, Ports: []int{}, Labels: map[string]string{}, ByPort: map[int]shop.Item{1: {}}}})
	for fields, want := range map[string]string{
		`other = "x"`:  `[1]: the key "other" matches no field`,
		`raw = "hi!"`:  "[1].raw: under -json a []byte is written in base64",
		`serial = "x"`: `[1].serial: "x" does not convert to int64`,
	} {
		function(t, `return { { `+fields+` } }`)
		got(admit(nil)).fails(t, want)
	}
}

func TestStrictFlagRefusesUnknownKeys(t *testing.T) {
	function(t, `return { k = { { id = 1, items = { { QTY = 2 } } } } }`)
	got(strictRecords()).is(t, map[string][]record{"k": {{Base: Base{ID: 1}, Items: []line{{2}}}}})
	for fields, want := range map[string]string{
		`Shadowd = "x"`:           `result 1: k[1]: the key "Shadowd" matches no field; did you mean "Shadowed"?`,
		`items = { { qyt = 1 } }`: `k[1].items[1]: the key "qyt" matches no field`,
		`Hidden = "x"`:            `the key "Hidden" matches no field`,
		`"first"`:                 `the key 1 matches no field`,
		`ID = 1, id = 2`:          `the keys "ID" and "id" match the same field`,
	} {
		function(t, `return { k = { { `+fields+` } } }`)
		got(strictRecords()).fails(t, want)
	}
}

func TestJSONModule(t *testing.T) {
	const json = `local json = require "luaweave.json" `
	for _, text := range []string{`{"a":null,"b":[],"c":{},"d":[1,null,2.5,"<é>"],"id":18446744073709551615}`, `null`, `9007199254740993`, `"\u0000"`} {
		evaluates(t, json+`return json.encode(json.decode(v))`, text, text)
	}
	evaluates(t, json+`return json.encode { a = json.null, b = lw.array(), [1] = true }`, `{"1":true,"a":null,"b":[]}`)
	evaluates(t, json+`return json.encode { v.Pos, v.Items, v.Tags }`, `[{"X":1,"Y":0},[{"cents":0,"name":"tea"}],[]]`,
		&shop.Cart{Pos: shop.Point{X: 1}, Items: []shop.Item{{Name: "tea"}}})
	evaluates(t, json+`return json.encode(v):find("Secret") == nil`, true, &shop.Cart{Secret: "x"})
	evaluates(t, json+`return json.encode { error = v }`, `{"error":"sold out"}`, shop.ErrSoldOut)
	for body, want := range map[string]string{
		`json.decode "{"`:                      "luaweave.json.decode: argument 1: unexpected EOF",
		`json.decode "1 2"`:                    "there is more after the JSON value",
		`json.decode ""`:                       "luaweave.json.decode: argument 1: unexpected EOF",
		`json.decode(7)`:                       "got number, want string",
		`json.encode { f = print }`:            "f: got function, want data for an any",
		`json.encode(0 / 0)`:                   "unsupported value: NaN",
		`json.encode "\255"`:                   "not UTF-8",
		`local t = {} t[1] = t json.encode(t)`: "has a cycle",
	} {
		raises(t, json+body, want)
	}
}
