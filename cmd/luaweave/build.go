package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/tool/gocmd"
	"github.com/luaweave/luaweave/internal/tool/load"
	"github.com/luaweave/luaweave/internal/tool/overlay"
	"github.com/luaweave/luaweave/weaver"
)

// The verbs with which the go command calls luaweave back. Each is followed by
// the job's temporary folder and a command.
const (
	toolexecVerb = "-toolexec-shim"
	execVerb     = "-exec-shim"
)

// build serves build, run, test and install.
func build(j *job) error {
	if err := j.findEngine(); err != nil {
		return err
	}
	// What is built at a version comes from the module cache, generated files and all.
	if slices.ContainsFunc(j.line.Packages, isVersioned) && !j.inspects() {
		return j.runGo(nil)
	}
	program, err := load.Load(j.config())
	if err != nil {
		return err
	}
	files, err := j.weave(program)
	if err != nil {
		return err
	}
	flags := j.line.Select(moduleFlags...) // runGo names an overlay that does not outlast it
	err = j.runInspected(program, files)
	if err != nil && len(files) > 0 && !hasRuntime(flags) {
		fmt.Fprintf(os.Stderr, "luaweave: this module lacks the run time that woven code imports; add it with\n\tgo get -tool %s\n", toolPath)
	}
	return err
}

func isVersioned(pattern string) bool {
	return strings.Contains(pattern, "@") && !strings.HasPrefix(pattern, ".") && !filepath.IsAbs(pattern) && filepath.Ext(pattern) != ".go"
}

// weave weaves all of a program that has no faults, and otherwise reports them.
func (j *job) weave(program *load.Program) ([]weaver.File, error) {
	if err := report(slices.Concat(program.Unwoven, load.Faults(program.Packages))); err != nil {
		return nil, err
	}
	return weaver.Weave(program.Packages, j.overlay, j.engine != nil)
}

func hasRuntime(flags []string) bool {
	_, err := gocmd.Output(nil, slices.Concat([]string{"list", "-find"}, flags, []string{runtimePath})...)
	return err == nil
}

func (j *job) overlayOf(files []weaver.File) *overlay.Overlay {
	return &overlay.Overlay{Files: files, Base: j.overlay, Trimpath: j.line.Bool("trimpath")}
}

// runGo runs the job's line with files laid over the source tree.
func (j *job) runGo(files []weaver.File) error {
	dir, err := os.MkdirTemp("", "luaweave-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}

	if len(files) > 0 {
		o := j.overlayOf(files)
		if err := o.Write(dir); err != nil {
			return err
		}
		j.line.Set("overlay", filepath.Join(dir, overlay.Name))
		if j.line.Files() {
			j.line.Packages = withFiles(j.line.Packages, files)
		}
		if j.line.Cover() {
			if err := o.WriteCoverPlan(dir); err != nil {
				return err
			}
			j.line.Set("toolexec", gocmd.Join(self, toolexecVerb, dir)+" "+j.line.Get("toolexec"))
		}
	}
	// For another platform, the go command looks for an -exec program of its own.
	local := j.env.GOOS == runtime.GOOS && j.env.GOARCH == runtime.GOARCH
	if j.line.Verb == "run" && gocmd.CanBecome && local && j.line.Get("exec") == "" {
		j.line.Set("exec", gocmd.Join(self, execVerb, dir))
	}
	return run(append([]string{"go"}, j.line.Args()...), pidFile(dir))
}

// withFiles brings a command line's list of Go files into line with an overlay.
// Added files go last, because the first one names the binary.
func withFiles(listed []string, files []weaver.File) []string {
	dir := filepath.Dir(listed[0])
	for _, file := range files {
		if file.Package != load.FileList || file.Changes != nil || filepath.Ext(file.Path) != ".go" {
			continue
		}
		name := filepath.Base(file.Path)
		listed = slices.DeleteFunc(listed, func(path string) bool { return filepath.Base(path) == name })
		if file.Source != nil {
			listed = append(listed, filepath.Join(dir, name))
		}
	}
	return listed
}

func run(command []string, pidFile string) error {
	code, err := gocmd.Run(command, pidFile)
	if err == nil && code != 0 {
		return exitStatus(code)
	}
	return err
}

func pidFile(dir string) string { return filepath.Join(dir, "program.pid") }

func toolexec(dir string, command []string) error {
	return overlay.Cover(dir, command, func(command []string) error { return run(command, "") })
}

func execProgram(dir string, command []string) error { return gocmd.Become(command, pidFile(dir)) }
