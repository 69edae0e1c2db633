package analysis_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestDrivers runs one multichecker binary by itself and as go vet's tool.
func TestDrivers(t *testing.T) {
	t.Parallel()
	tool := filepath.Join(t.TempDir(), "multichecker")
	if out, err := exec.Command("go", "build", "-o", tool, "./testdata/multichecker").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	dir := filepath.Join(gopath(t, `
-- app/go.mod --
module example.com/app

go 1.26
-- app/model/model.go --
package model

//lua:export
type Cart struct{ items []int }
-- app/store/store.go --
package store

import "example.com/app/model"

type Visit struct{ Cart *model.Cart }
-- app/pricing.lua --
return { discount = function(visit) return 1 end }
-- app/app.go --
package app

import "example.com/app/store"

//lua:invoke pricing discont
func Discount(v store.Visit) int
`), "src/app")

	// The mark on Cart arrives as a fact, through a package that has no directives.
	const want = `app.go:5:22: pricing.lua has no function "discont"; did you mean "discount"?`
	for _, args := range [][]string{{tool, "./..."}, {"go", "vet", "-vettool=" + tool, "./..."}} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
		out, err := cmd.CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "Cart") {
			t.Errorf("%s: %v, want a failure with only %s, got:\n%s", args, err, want, out)
		}
	}
}
