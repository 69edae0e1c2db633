package gocmd

import (
	"slices"
	"strings"
	"testing"
)

func parse(t *testing.T, line string) *Line {
	t.Helper()
	words := Split(line)
	l, err := Parse(words[0], words[1:])
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return l
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ line, packages, tags string }{
		{"build", "", ""},
		{"build -o out -tags a,b ./x ./y", "./x ./y", "a b"},
		{"build --tags=a -race -tags 'b c' .", ".", "b c"},
		{"build -native lua54 .", ".", ""},
		{"generate -native ./...", "./...", ""},
		{"run . -tags=mine x.go", ".", ""},
		{"run -exec env a.go b.go arg c.go", "a.go b.go", ""},
		{"test -c ./x", "./x", ""},
		{"vet -c 3 ./x", "./x", ""},
		{"test -run X ./x ./y -v -tags a", "./x ./y", "a"},
		{"test -test.run X ./x", "./x", ""},
		{"test ./x -mine value -tags a", "./x", "a"},
		{"test ./x -mine=value plain -tags a", "./x", ""},
		{"test -mine ./x", "", ""},
		{"test ./x -args -tags a", "./x", ""},
	} {
		l := parse(t, c.line)
		if got := strings.Join(l.Packages, " "); got != c.packages {
			t.Errorf("%s: packages are %q, want %q", c.line, got, c.packages)
		}
		if got := strings.Join(l.Tags(), " "); got != c.tags {
			t.Errorf("%s: tags are %q, want %q", c.line, got, c.tags)
		}
		if got := l.Args(); !slices.Equal(got, Split(c.line)) {
			t.Errorf("%s: arguments became %q", c.line, got)
		}
	}
}

func TestSetOverridesLineAndDefaults(t *testing.T) {
	l := parse(t, "test -v ./x -tags a -args -tags b")
	l.SetDefaults("-tags=c '-toolexec=time -p' -covermode=set")
	l.Set("tags", "d")
	if got, want := strings.Join(l.Args(), " "), "test -v -tags=d ./x -args -tags b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if l.Get("tags") != "d" || l.Get("toolexec") != "time -p" || !l.Cover() {
		t.Errorf("tags %q, toolexec %q, cover %v", l.Get("tags"), l.Get("toolexec"), l.Cover())
	}
}

func TestJoin(t *testing.T) {
	words := []string{"/a b/tool", "it's", `say "x"`}
	if got := Split(Join(words...)); !slices.Equal(got, words) {
		t.Errorf("got %q, want %q", got, words)
	}
}
