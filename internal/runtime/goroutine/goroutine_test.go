package goroutine

import (
	"runtime"
	"strings"
	"testing"
)

func TestThisReleasePasses(t *testing.T) {
	if err := Check(); err != nil {
		t.Fatal(err)
	}
}

func TestAWrongFieldIsRefused(t *testing.T) {
	mine := ID()
	for name, id := range map[string]func() int64{
		"zero":                   func() int64 { return 0 },
		"right on one goroutine": func() int64 { return mine },
		"off by one":             func() int64 { return ID() + 1 },
	} {
		err := check(id)
		if err == nil || !strings.Contains(err.Error(), runtime.Version()) || !strings.Contains(err.Error(), "go get") {
			t.Errorf("%s: got %v, want an error with the release and the remedy", name, err)
		}
	}
}
