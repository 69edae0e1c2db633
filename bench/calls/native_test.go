//go:build luaweave_lua54 || luaweave_luajit

package calls

import (
	"os"
	"testing"

	"github.com/luaweave/luaweave/bench/cbase"
	"github.com/luaweave/luaweave/siteregistry"
)

func BenchmarkAddAgainstBare(b *testing.B) {
	state := cbase.New()
	defer state.Close()
	compare(b, defaults, 3003, func() (int, error) { return state.Add(left, right), nil }, wovenAdd)
}

func BenchmarkRunAgainstBare(b *testing.B) {
	source, err := os.ReadFile("sum.lua")
	if err != nil {
		b.Fatal(err)
	}
	script, err := cbase.Compile(string(source))
	if err != nil {
		b.Fatal(err)
	}
	compare(b, defaults, 3003, func() (int, error) { return script.Run(left, right) }, wovenRun)
}

func BenchmarkOrderAgainstJSONWithJIT(b *testing.B) {
	g := newGlue(b)
	compare(b, siteregistry.Options{JIT: true}, sampleQuote, func() (Quote, error) { return g.orderByJSON(sampleOrder) }, wovenOrder)
}
