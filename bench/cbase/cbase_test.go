//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package cbase

import "testing"

func TestBaselinesDoTheWork(t *testing.T) {
	state := New()
	defer state.Close()
	if sum := state.Add(1001, 2002); sum != 3003 {
		t.Errorf("Add gave %d, want 3003", sum)
	}
	script, err := Compile("return math.max(a, b)")
	if err != nil {
		t.Fatal(err)
	}
	if most, err := script.Run(1, 2); most != 2 || err != nil {
		t.Errorf("Run gave %d, %v, want 2", most, err)
	}
}

func BenchmarkAdd(b *testing.B) {
	state := New()
	defer state.Close()
	for b.Loop() {
		state.Add(1001, 2002)
	}
}
