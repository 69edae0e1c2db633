package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/tool/disk"
	"github.com/luaweave/luaweave/internal/tool/engines"
	"github.com/luaweave/luaweave/internal/tool/gocmd"
	"github.com/luaweave/luaweave/internal/tool/load"
	"github.com/luaweave/luaweave/internal/tool/overlay"
)

// The go command's flags that loading needs.
var (
	// moduleFlags say where the source is, in every build.
	moduleFlags = []string{"mod", "modfile", "modcacherw", "overlay"}
	// buildFlags bear on which files one build has, or let loading share its cached work.
	buildFlags = []string{"tags", "race", "msan", "asan", "trimpath"}
)

// A job is one run of a command.
type job struct {
	line    *gocmd.Line
	env     *gocmd.Env
	engine  *engines.Engine // nil for gopher-lua
	overlay disk.Overlay    // the user's own

	coverFile, debugAddress string // of -luacover and -luadebug
}

func newJob(line *gocmd.Line) (*job, error) {
	if dir := line.Get("C"); dir != "" {
		if err := os.Chdir(dir); err != nil {
			return nil, misuse(err.Error())
		}
		line.Delete("C")
	}
	env, err := gocmd.ReadEnv()
	if err != nil {
		return nil, err
	}
	line.SetDefaults(env.GOFLAGS)

	j := &job{line: line, env: env}
	if path := line.Get("overlay"); path != "" {
		path = overlay.Unwoven(path)
		line.Set("overlay", path)
		if j.overlay, err = overlay.Read(path); err != nil {
			return nil, err
		}
	}
	if err := j.readInspection(); err != nil {
		return nil, err
	}
	return j, j.chooseEngine()
}

func (j *job) config() load.Config {
	return load.Config{
		Patterns: j.line.Packages,
		Flags:    j.line.Select(slices.Concat(moduleFlags, buildFlags)...),
		Arch:     j.env.GOARCH,
		Overlay:  j.overlay,
		Tests:    !slices.Contains([]string{"build", "run", "install"}, j.line.Verb),
	}
}

// roots loads the packages that the patterns match, which must have no faults.
func (j *job) roots() ([]*load.Package, error) {
	program, err := load.Load(j.config())
	if err != nil {
		return nil, err
	}
	roots := program.Roots()
	return roots, report(slices.Concat(program.Unmatched, load.Faults(roots)))
}

// report prints problems, and fails if there are any.
func report(problems []load.Problem) error {
	for _, p := range load.Sorted(problems) {
		if p.Position.IsValid() {
			p.Position.Filename = short(p.Position.Filename)
			fmt.Fprintf(os.Stderr, "%s: ", p.Position)
		}
		fmt.Fprintln(os.Stderr, p.Message)
	}
	if len(problems) > 0 {
		return findings
	}
	return nil
}

// short returns a path relative to the working directory, if that is shorter.
func short(path string) string {
	wd, _ := os.Getwd() // without it, Rel fails
	if rel, err := filepath.Rel(wd, path); err == nil && (len(rel) < len(path) || !strings.HasPrefix(rel, "..")) {
		return rel
	}
	return path
}
