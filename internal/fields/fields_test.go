package fields

import (
	"fmt"
	"testing"
)

func TestVisible(t *testing.T) {
	field := func(name string) Declared[string] { return Declared[string]{Name: name, Exported: true} }
	embed := func(name string) Declared[string] { return Declared[string]{Name: name, Embeds: name} }
	structs := map[string][]Declared[string]{
		"root": {
			field("Shallow"), embed("left"), embed("right"), embed("root"),
			{Name: "Renamed", Exported: true, Tag: `lua:",required" json:"renamed,omitempty"`},
			{Name: "Dash", Exported: true, Tag: `lua:"-,omitempty"`},
			{Name: "Shown", Exported: true, Tag: `lua:"shown" json:"-"`},
			{Name: "Hidden", Exported: true, Tag: `json:"-"`},
			{Name: "unexported", Tag: `lua:"u"`},
		},
		"left":   {field("Shallow"), field("Tie"), {Name: "X", Exported: true, Tag: `json:"Won"`}, embed("shared")},
		"right":  {field("Tie"), field("Won"), field("Only"), embed("shared")},
		"shared": {field("Twice")},
	}
	var got string
	for _, f := range Visible("root", func(name string) []Declared[string] { return structs[name] }) {
		got += fmt.Sprintln(f.Name, f.Index, f.OmitEmpty, f.Required)
	}
	const want = `Shallow [0] false false
Won [1 2] false false
Only [2 2] false false
renamed [4] false true
- [5] true false
shown [6] false false
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestMarshalersOf(t *testing.T) {
	all := func(Method) bool { return true }
	streaming := func(m Method) bool { return m == Method{Name: "MarshalJSONTo", Coder: "Encoder"} }
	for i, c := range [][2]Marshalers{
		{MarshalersOf("time", "Time", all), {ToText: true, FromText: true}},
		{MarshalersOf("example.com/time", "Time", all), {true, true, true, true}},
		{MarshalersOf("example.com/shop", "Secret", streaming), {ToJSON: true}},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %+v, want %+v", i, c[0], c[1])
		}
	}
}
