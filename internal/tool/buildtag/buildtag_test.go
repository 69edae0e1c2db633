package buildtag

import (
	"go/build/constraint"
	"go/parser"
	"go/token"
	"reflect"
	"strings"
	"testing"
)

func expr(t *testing.T, text string) Expr {
	t.Helper()
	x, err := constraint.Parse("//go:build " + text)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestOf(t *testing.T) {
	for _, c := range []struct{ name, src, want string }{
		{"a.go", "package p", ""},
		{"windows.go", "package p", ""},
		{"a_unix.go", "package p", ""},
		{"a_windows_b.go", "package p", ""},
		{"a_windows.go", "package p", "windows"},
		{"a_linux_windows.go", "package p", "windows"},
		{"a_arm64.pb.go", "package p", "arm64"},
		{"a_linux_arm64_test.go", "package p", "linux && arm64"},
		{"a_linux.go", "//go:build linux && (a || b)\n\npackage p", "linux && (a || b)"},
		{"a.go", "\uFEFF//go:build !a\r\n\r\npackage p\r\nimport \"C\"", "!a && cgo"},
		{"a.go", "package p\n//go:build a", ""},
	} {
		file, err := parser.ParseFile(token.NewFileSet(), c.name, c.src, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		if got := String(Of(c.name, file)); got != c.want {
			t.Errorf("%s, %q: got %q, want %q", c.name, c.src, got, c.want)
		}
	}
}

func TestFind(t *testing.T) {
	for text, want := range map[string]Build{
		"!unix":                               {OS: "windows", Arch: "amd64"},
		"linux && riscv64":                    {OS: "linux", Arch: "riscv64"},
		"darwin && cgo && my_linux":           {OS: "darwin", Arch: "arm64", Cgo: true, Tags: []string{"my_linux"}},
		"linux && windows":                    {},
		"go1.999":                             {OS: "linux", Arch: "amd64", Tags: []string{"go1.999"}},
		"ignore":                              {},
		"!go1.27 && !goexperiment.greenteagc": {OS: "linux", Arch: "amd64"},
		"go1.28 && !go1.27":                   {},
		"!go1.21":                             {},
	} {
		got, ok, err := Find(expr(t, text))
		if err != nil || ok != (want.OS != "") || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v, %v; want %+v", text, got, ok, err, want)
		}
	}
	_, _, err := Find(expr(t, strings.Join(strings.Split("abcdefghijklm", ""), " && ")))
	if err == nil || !strings.Contains(err.Error(), "13 build tags") {
		t.Errorf("with too many tags, got %v", err)
	}
}

func TestRegion(t *testing.T) {
	terms := []Expr{expr(t, "windows"), expr(t, "linux"), nil, expr(t, "pro"), expr(t, "!pro")}
	for want, b := range map[string]Build{
		"!pro && linux":              {OS: "linux", Arch: "amd64"},
		"pro && windows":             {OS: "windows", Arch: "amd64", Tags: []string{"pro"}},
		"!pro && !linux && !windows": {OS: "darwin", Arch: "arm64"},
	} {
		if got, err := b.Region(terms); err != nil || String(got) != want {
			t.Errorf("%+v: got %q, %v; want %q", b, got, err, want)
		}
	}
}
