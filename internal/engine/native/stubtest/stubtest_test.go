package stubtest

import (
	"flag"
	"os"
	"testing"

	"github.com/luaweave/luaweave/stubs"
)

var update = flag.Bool("update", false, "write the stubs again")

func TestStubsAreCurrent(t *testing.T) {
	c, glue := stubs.Files("stubtest", []stubs.Signature{Add, Order, Walk, Prune})
	for name, want := range map[string][]byte{"stubs.c": c, "stubs.go": glue} {
		if *update {
			if err := os.WriteFile(name, want, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(name); err != nil || string(got) != string(want) {
			t.Errorf("%s is out of date (%v); run: go test -update", name, err)
		}
	}
}
