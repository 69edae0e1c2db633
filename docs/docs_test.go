// Package docs tests that the README's snippets run, and that the manual's links lead somewhere.
package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// snippets returns the README's code blocks in a language.
func snippets(t *testing.T, language string) []string {
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, "../README.md"), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func shell(t *testing.T, dir, commands string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("sh", "-ec", commands)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", commands, err, &stderr)
	}
	return string(out)
}

func TestFirstCommandRunsTheExample(t *testing.T) {
	command, _, _ := strings.Cut(snippets(t, "sh")[0], "\n")
	if out := shell(t, "..", "export CGO_ENABLED=0; "+command); out != "1150 cents\n" {
		t.Errorf("%s printed %q", command, out)
	}
}

func TestInstallingAndRunningTheFirstProgram(t *testing.T) {
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	dir, program := t.TempDir(), snippets(t, "go")[0]
	for name, text := range map[string]string{"main.go": program, "pricing.lua": snippets(t, "lua")[0]} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("CHECKOUT", checkout)
	install := strings.Replace(snippets(t, "sh")[1], "../luaweave", `"$CHECKOUT"`, 1)
	// With the checkout's sums, the go command need not ask for any.
	out := shell(t, dir, "go mod init example.com/shop; cp \"$CHECKOUT/go.sum\" .\n"+install)
	if out == "" || !strings.HasSuffix(program, "// "+out) {
		t.Errorf("the program printed %q, which is not what its comment says", out)
	}
}

var (
	link        = regexp.MustCompile(`\]\(([^):# ]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func anchors(page string) []string {
	var names []string
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinks(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, "../README.md", "../CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}
