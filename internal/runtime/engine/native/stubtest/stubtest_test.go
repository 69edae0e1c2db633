// On a native engine the stubs are compiled, and this test has nothing to link them to.
//go:build !luaweave_lua54 && !luaweave_luajit

package stubtest

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/luaweave/luaweave/stubs"
)

var update = flag.Bool("update", false, "write the stubs again")

func TestStubsAreCurrent(t *testing.T) {
	c, glue := stubs.Files("stubtest", []stubs.Signature{Add, Check, Plus, Order, Walk, Prune})
	for name, want := range map[string][]byte{"stubs.c": c, "stubs.go": glue} {
		// Under its own heading, luaweave generate would remove the file as stale.
		want = bytes.Replace(want, []byte("by luaweave."), []byte("by go test -update."), 1)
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
