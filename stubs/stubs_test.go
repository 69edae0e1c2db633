package stubs

import (
	"bytes"
	"go/format"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

func record(names ...string) *contract.Shape {
	return &contract.Shape{Kind: contract.Record, Struct: &contract.Struct{Names: names}, Fields: make([]*contract.Shape, len(names))}
}

func listOf(elem *contract.Shape) *contract.Shape {
	return &contract.Shape{Kind: contract.List, Elem: elem}
}

func endless() *contract.Shape {
	shape := listOf(nil)
	shape.Elem = shape
	return shape
}

func taking(shapes ...*contract.Shape) Signature { return Signature{Take: shapes} }

func distinct() []Signature {
	return []Signature{
		{}, {Title: "f"}, {Inbound: true}, {PushRest: true}, {Rest: listOf(nil)},
		{Push: []Push{PushBool}}, {Push: []Push{PushFloat}}, {Push: []Push{PushBool, PushBool}},
		{Take: []*contract.Shape{nil}, Scalars: []Scalar{Number}, Push: []Push{PushInteger}},
		{Take: []*contract.Shape{nil}, Scalars: []Scalar{Bool}, Push: []Push{PushInteger}},
		{Take: []*contract.Shape{nil, nil}, Scalars: []Scalar{Bool, Number}, Inbound: true},
		{Take: []*contract.Shape{nil}, Push: []Push{PushBool, PushFloat}, Inbound: true},
		taking(nil), taking(nil, nil), taking(listOf(nil)), taking(listOf(listOf(nil))), taking(endless()),
		taking(&contract.Shape{Kind: contract.Map}), taking(&contract.Shape{Kind: contract.Any}),
		taking(record()), taking(record("a", "b")), taking(record("a b")), taking(record("b", "a")), taking(record("a", "b", "c")),
	}
}

func TestKey(t *testing.T) {
	seen, again := map[string]int{}, distinct()
	for i, sig := range distinct() {
		if other, ok := seen[sig.Key()]; ok {
			t.Errorf("signatures %d and %d have one key", other, i)
		}
		seen[sig.Key()] = i
		if again[i].Users = []string{"Other"}; again[i].Key() != sig.Key() {
			t.Errorf("the key of signature %d depends on its users, or on where its shapes are", i)
		}
	}
}

func TestEqualSignaturesShareAStub(t *testing.T) {
	sigs := []Signature{{Title: "func()", Users: []string{"B"}}, {Title: "func(int)"}, {Title: "func()", Users: []string{"A", "B"}}}
	c, _ := Files("p", sigs)
	if want := "// Go calls Lua: func()\n//   for A\n//   for B\nstatic int stub_for_A("; !bytes.Contains(c, []byte(want)) || bytes.Count(c, []byte("static int stub_")) != 2 {
		t.Errorf("want two stubs, and %q, in:\n%s", want, c)
	}
	slices.Reverse(sigs)
	if reversed, _ := Files("p", sigs); !bytes.Equal(reversed, c) {
		t.Error("the file depends on the order of the signatures")
	}
}

var hostile = []string{"*/ x /*", "a\n#error", "a\r#error", "end\\", "end??/", `"); x("`, "\x001", "\xff", "\u202e", "\ufeff", "größe", "%s", ""}

// The program stands in for the run time, and prints the names that C sees.
const printNames = `
#include <stdio.h>
#define STEP(name) void luaweave_##name(luaweave_call *call) { (void)call; }
STEP(push_bool) STEP(push_float) STEP(push_rest) STEP(call_lua) STEP(call_go)
void luaweave_take(luaweave_call *call, const luaweave_shape *shape) { (void)call, (void)shape; }
void luaweave_take_rest(luaweave_call *call, const luaweave_shape *shape) {
	for (unsigned i = 0; !call && shape && i < shape->count; i++) fwrite(shape->fields[i].name, 1, shape->fields[i].length, stdout);
}
void luaweave_register_stubs_v1(luaweave_stubs *all) {
	for (unsigned i = 0; i < all->count; i++) all->stubs[i].run(0);
}
void luaweave_register_direct_stubs_v1(luaweave_direct_stubs *all) { (void)all; }
int main(void) { return 0; }
`

func TestCCompilesAndKeepsText(t *testing.T) {
	sigs := append(distinct(), Signature{Rest: record(hostile...)})
	for _, text := range hostile {
		sigs = append(sigs, Signature{Title: text, Users: []string{text}})
	}
	c, glue := Files("p", sigs)
	program := filepath.Join(t.TempDir(), "program")
	cc := exec.Command("cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-o", program, "-x", "c", "-", "-llua5.4")
	cc.Stdin = strings.NewReader(string(c) + printNames)
	if out, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if got, err := exec.Command(program).Output(); err != nil || string(got) != strings.Join(hostile, "") {
		t.Errorf("C sees the names %q (%v), want %q", got, err, hostile)
	}
	for _, file := range [][]byte{glue, Inline("p", sigs), Inline("p", nil)} {
		if formatted, err := format.Source(file); err != nil || !bytes.Equal(formatted, file) {
			t.Errorf("not as gofmt would have it (%v):\n%s", err, file)
		}
	}
}
