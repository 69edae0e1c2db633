// Package tool measures the luaweave command.
package tool

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/testmodule"
)

// BenchmarkUnchangedBuild builds a program of 200 packages, 10 of them with 10
// sites each, when nothing has changed. The base is go build on generated files.
func BenchmarkUnchangedBuild(b *testing.B) {
	luaweave := buildTool(b)
	b.Run("impl=base", func(b *testing.B) {
		dir := writeProgram(b)
		run(b, dir, luaweave, "generate", "./...")
		repeat(b, dir, "go", "build", "-o", "app", ".")
	})
	b.Run("impl=luaweave", func(b *testing.B) {
		repeat(b, writeProgram(b), luaweave, "build", "-o", "app", ".")
	})
}

// BenchmarkWeaveTenfold weaves a package of 5,000 sites. The base has 500.
func BenchmarkWeaveTenfold(b *testing.B) {
	luaweave := buildTool(b)
	for i, impl := range []string{"base", "luaweave"} {
		b.Run("impl="+impl, func(b *testing.B) {
			dir := newModule(b)
			writeSites(b, dir, "sites", []int{500, 5000}[i])
			repeat(b, dir, luaweave, "weave", "-o", "woven", "./sites")
		})
	}
}

// writeProgram writes main and a binary tree of packages below it. Those with
// sites are spread over its levels, so some import others.
func writeProgram(b *testing.B) string {
	const packages = 199
	dir := newModule(b)
	write(b, dir, "main.go", "package main\n\nimport \"example.com/app/p1\"\n\nfunc main() { println(p1.Name()) }\n")
	for i := 1; i <= packages; i++ {
		name, imports, calls := fmt.Sprint("p", i), "", ""
		for child := 2 * i; child <= min(2*i+1, packages); child++ {
			imports += fmt.Sprintf("import \"example.com/app/p%d\"\n", child)
			calls += fmt.Sprintf(", p%d.Name()", child)
		}
		write(b, dir, name+"/name.go", fmt.Sprintf("package %s\n\nimport \"fmt\"\n%s\nfunc Name() string { return fmt.Sprint(%[1]q%[3]s) }\n", name, imports, calls))
		if i%20 == 5 {
			writeSites(b, dir, name, 10)
		}
	}
	return dir
}

// writeSites writes n sites and their scripts. Each has a struct, and so a
// signature and a codec, of its own.
func writeSites(b *testing.B, dir, pkg string, n int) {
	var source, script strings.Builder
	fmt.Fprintf(&source, "package %s\n\nimport \"context\"\n", pkg)
	script.WriteString("local M = {}\n")
	for i := range n {
		fmt.Fprintf(&source, "\ntype Order%d struct {\n\tCents int\n\tTags  []string\n}\n", i)
		fmt.Fprintf(&source, "\n//lua:invoke rules price%d\nfunc Price%[1]d(ctx context.Context, o Order%[1]d) (int, error)\n", i)
		fmt.Fprintf(&script, "function M.price%d(order) return order.Cents end\n", i)
	}
	write(b, dir, pkg+"/sites.go", source.String())
	write(b, dir, pkg+"/rules.lua", script.String()+"return M\n")
}

func buildTool(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "luaweave")
	run(b, ".", "go", "build", "-o", path, "github.com/luaweave/luaweave/cmd/luaweave")
	return path
}

func newModule(b *testing.B) string {
	checkout, err := testmodule.Checkout()
	if err != nil {
		b.Fatal(err)
	}
	dir := b.TempDir()
	if err := testmodule.Write(checkout, dir, "example.com/app"); err != nil {
		b.Fatal(err)
	}
	return dir
}

// write dates the file in the past, since the go command does not index one that is new.
func write(b *testing.B, dir, name, text string) {
	path := filepath.Join(dir, name)
	past := time.Now().Add(-time.Minute)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666), os.Chtimes(path, past, past)); err != nil {
		b.Fatal(err)
	}
}

// repeat times a command, after a first run that fills the caches.
func repeat(b *testing.B, dir string, command ...string) {
	run(b, dir, command...)
	for b.Loop() {
		run(b, dir, command...)
	}
}

func run(b *testing.B, dir string, command ...string) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}
