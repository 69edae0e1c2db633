package scriptsum

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestHashScriptsFindsFoldersOutsideTheModule(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"app/a/a.go":  {Data: []byte("package a\r\n//lua:scripts ../../common // with b's\r\n")},
		"app/b/b.go":  {Data: []byte("package b\n//lua:scripts \"../../two words\"\n")},
		"app/c/c.go":  {Data: []byte("package c\n//lua:scripts ../a\n")},
		"app/a/x.lua": {Data: []byte("return 42")},
	})
	if err != nil {
		t.Fatal(err)
	}
	var hashed strings.Builder
	got := hashScripts(&hashed, filepath.Join(dir, "app"))
	if want := []string{filepath.Join(dir, "common"), filepath.Join(dir, "two words")}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !strings.Contains(hashed.String(), "return 42") {
		t.Errorf("the script is not in %q", hashed.String())
	}
}
