// Package stubtest has generated stubs for the engine's tests, which cannot use
// cgo themselves. To write them again: go test -update
package stubtest

import (
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/stubs"
)

func record(names ...string) *contract.Shape {
	return &contract.Shape{Kind: contract.Record, Struct: &contract.Struct{Names: names}, Fields: make([]*contract.Shape, len(names))}
}

func tree() *contract.Shape {
	shape := record("name", "Größe", "kids")
	shape.Fields[2] = &contract.Shape{Kind: contract.List, Elem: shape}
	return shape
}

// The signatures that have stubs.
var (
	Add = stubs.Signature{
		Title:   "func(int, int) (int, error)",
		Users:   []string{"Add", "Multiply"},
		Push:    []stubs.Push{stubs.PushInteger, stubs.PushInteger},
		Take:    []*contract.Shape{nil},
		Scalars: []stubs.Scalar{stubs.Number},
	}
	Check = stubs.Signature{
		Title:   "func(bool, float64) (bool, float64)",
		Users:   []string{"Check"},
		Push:    []stubs.Push{stubs.PushBool, stubs.PushFloat},
		Take:    []*contract.Shape{nil, nil},
		Scalars: []stubs.Scalar{stubs.Bool, stubs.Number},
	}
	Plus = stubs.Signature{
		Title:   "func(int, int) int",
		Users:   []string{"calls.Plus"},
		Inbound: true,
		Push:    []stubs.Push{stubs.PushInteger},
		Take:    []*contract.Shape{nil, nil},
		Scalars: []stubs.Scalar{stubs.Number, stubs.Number},
	}
	Order = stubs.Signature{
		Title: "func(Order) (Quote, error)",
		Users: []string{"Price"},
		Push:  []stubs.Push{stubs.PushValue},
		Take:  []*contract.Shape{record("subtotal", "discount", "total", "note")},
	}
	Walk = stubs.Signature{
		Title:    "func(bool, float64, string, ...any) (Tree, map[string]any)",
		Users:    []string{"Walk"},
		Push:     []stubs.Push{stubs.PushBool, stubs.PushFloat, stubs.PushString},
		PushRest: true,
		Take:     []*contract.Shape{tree(), {Kind: contract.Map, Elem: &contract.Shape{Kind: contract.Any}}},
	}
	Prune = stubs.Signature{
		Title:   "func(Tree, ...[]int) (int, string)",
		Users:   []string{"forest.Prune"},
		Inbound: true,
		Push:    []stubs.Push{stubs.PushInteger, stubs.PushString},
		Take:    []*contract.Shape{tree()},
		Rest:    &contract.Shape{Kind: contract.List},
	}
)
