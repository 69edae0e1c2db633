package stubs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// Key returns the name by which generated Go finds the signature's stub. It
// depends on everything but Users, so a stale stub is never run.
func (s Signature) Key() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %t %d %t %d", s.Title, s.Inbound, s.Push, s.PushRest, len(s.Take))
	for _, shape := range s.Take {
		describe(hash, shape, map[*contract.Shape]int{})
	}
	describe(hash, s.Rest, map[*contract.Shape]int{})
	for _, scalar := range s.Scalars {
		fmt.Fprint(hash, scalarNames[scalar])
	}
	return hex.EncodeToString(hash.Sum(nil)[:10])
}

// describe writes a text that only shapes that read the same values have.
func describe(w io.Writer, shape *contract.Shape, seen map[*contract.Shape]int) {
	if n, ok := seen[shape]; ok {
		fmt.Fprintf(w, "#%d;", n)
		return
	}
	switch {
	case shallow(shape):
		fmt.Fprint(w, "shallow;")
	case shape.Kind == contract.Any:
		fmt.Fprint(w, "any;")
	case shape.Kind == contract.Record:
		seen[shape] = len(seen)
		fmt.Fprintf(w, "record%q", shape.Struct.Names)
		for _, field := range shape.Fields {
			describe(w, field, seen)
		}
	default:
		seen[shape] = len(seen)
		fmt.Fprintf(w, "%s of ", kindNames[shape.Kind])
		describe(w, shape.Elem, seen)
	}
}

func shallow(shape *contract.Shape) bool { return shape == nil || shape.Kind == contract.Shallow }

var kindNames = [...]string{
	contract.Any:    "any",
	contract.List:   "list",
	contract.Map:    "map",
	contract.Record: "record",
}
