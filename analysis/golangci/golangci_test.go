package golangci

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/golangci/plugin-module-register/register"
	framework "golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"
)

func analyzers(t *testing.T) []*framework.Analyzer {
	t.Helper()
	create, err := register.GetPlugin("luaweave")
	if err != nil {
		t.Fatal(err)
	}
	p, err := create(nil)
	if err != nil {
		t.Fatal(err)
	}
	all, err := p.BuildAnalyzers()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestPlugin(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module p\ngo 1.26\n")
	write("p.go", "package p\n//lua:run m // want `^m.lua:2:4: os.getenv is closed`\nfunc F()\n")
	write("m.lua", "\nos.getenv('HOME')")
	before := analyzers(t)
	analysistest.Run(t, dir, before[0], ".")

	if again := analyzers(t); again[1].Name != before[1].Name {
		t.Errorf("the cache's key went from %s to %s with no change", before[1].Name, again[1].Name)
	}
	write("m.lua", "")
	if after := analyzers(t); after[1].Name == before[1].Name {
		t.Error("the cache's key does not depend on scripts")
	}
}

func TestBadSettings(t *testing.T) {
	for _, settings := range []map[string]any{{"native": "lua53"}, {"nativ": "lua54"}} {
		if _, err := newPlugin(settings); err == nil {
			t.Errorf("%v is accepted", settings)
		}
	}
}
