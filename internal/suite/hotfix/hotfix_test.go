package hotfix

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/luaweave/luaweave/siteregistry"
)

// reports has what OnError got. A test must take all of it.
var reports = make(chan error, 1000)

// use gives the test a registry, and returns the function that saves a module.
func use(t *testing.T) (save func(module, source string)) {
	scripts := fstest.MapFS{}
	registry = siteregistry.New(siteregistry.Options{Scripts: scripts, OnError: func(err error) { reports <- err }})
	t.Cleanup(func() {
		registry.Close()
		for len(reports) > 0 {
			t.Errorf("OnError got %v", <-reports)
		}
	})
	save = func(module, source string) { scripts[module+".lua"] = &fstest.MapFile{Data: []byte(source)} }
	save("peek", `return { secret = function(till) return till.secret end }`)
	return save
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %.300v, want one with %q", err, want)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGoBodiesRunAsWritten(t *testing.T) {
	use(t)
	equal(t, Tax(100), 20)
	equal(t, (&Cart{prices: []int{1, 2}, owed: &Receipt{}}).Total(), 3)
	_, err := peek(&Till{secret: 7})
	fails(t, err, `hotfix.Till has no field or method "secret"`)
	if allocs := testing.AllocsPerRun(100, func() { Serial(Receipt{serial: Tax(5)}, "") }); allocs != 0 {
		t.Errorf("unpatched calls made %v allocations", allocs)
	}
}
