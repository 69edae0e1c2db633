package engines

import (
	"bytes"
	"os"
	"testing"
)

func TestEnginesMatchTheRunTime(t *testing.T) {
	directives, err := os.ReadFile("../../runtime/engine/native/vm.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, engine := range Native() {
		for _, library := range engine.Libraries {
			if want := library.Tag + " pkg-config: " + library.PkgConfig + "\n"; !bytes.Contains(directives, []byte(want)) {
				t.Errorf("the run time has no directive that ends in %q", want)
			}
		}
	}
}
