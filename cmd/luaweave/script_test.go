package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/testmodule"
	"github.com/luaweave/luaweave/internal/tool/gocmd"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"luaweave": main}) }

// TestScripts runs testdata/script. Scripts share the build cache, and reach no
// network unless they set GOPROXY from $UPSTREAM.
func TestScripts(t *testing.T) {
	checkout, err := testmodule.Checkout()
	if err != nil {
		t.Fatal(err)
	}
	out, err := gocmd.Output(nil, "env", "GOCACHE", "GOMODCACHE", "GOPROXY")
	if err != nil {
		t.Fatal(err)
	}
	settings := strings.Split(string(out), "\n")
	self, err := exec.LookPath("luaweave")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(checkout, "testdata", "script"),
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars,
				"GOCACHE="+settings[0], "GOMODCACHE="+settings[1], "UPSTREAM="+settings[2],
				"GOPROXY=off", "GOSUMDB=off", "GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false",
				"CHECKOUT="+checkout, "LUAWEAVE="+self)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"module": module, "status": wantStatus, "replace": replace, "windows": saveAsOnWindows,
			"tree": tree, "copymodule": copyModule, "await": await, "signal": sendSignal,
			"copyfiles": copyFiles, "kept": kept,
		},
	})
}

// module PATH makes the working directory a module that uses the checkout.
func module(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(testmodule.Write(ts.Getenv("CHECKOUT"), ts.MkAbs("."), args[0]))
}

// status N COMMAND... runs a command that must exit with N.
func wantStatus(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// replace FILE OLD NEW edits a file.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o666))
}

// windows FILE... gives files a byte order mark and CRLF line endings.
func saveAsOnWindows(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		text := "\uFEFF" + strings.ReplaceAll(ts.ReadFile(name), "\n", "\r\n")
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o666))
	}
}

// tree DIR prints the name and hash of each file below a folder.
func tree(ts *testscript.TestScript, _ bool, args []string) {
	root := os.DirFS(ts.MkAbs(args[0]))
	ts.Check(fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(root, path)
		fmt.Fprintf(ts.Stdout(), "%s %x\n", path, sha256.Sum256(text))
		return err
	}))
}

// copymodule DIR copies the checkout, less its tests and hidden files. In a git
// worktree .git is a file, through which a script would commit to the checkout.
func copyModule(ts *testscript.TestScript, _ bool, args []string) {
	root := os.DirFS(ts.Getenv("CHECKOUT"))
	ts.Check(fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		to := filepath.Join(ts.MkAbs(args[0]), path)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(to, 0o777)
		case !entry.Type().IsRegular() || entry.Name()[0] == '.' || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(root, path)
		return errors.Join(err, os.WriteFile(to, text, 0o666))
	}))
}

// copyfiles DIR copies the files below a folder over those of the working directory.
func copyFiles(ts *testscript.TestScript, _ bool, args []string) {
	root := os.DirFS(ts.MkAbs(args[0]))
	ts.Check(fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(root, path)
		return errors.Join(err, os.WriteFile(ts.MkAbs(path), text, 0o666))
	}))
}

var regenerate = regexp.MustCompile(`(?m)^\S*luaweave\w*\.(go|c):\d+:.*run luaweave generate`)

// kept COMMAND... runs a go command that must succeed, unless the compiler says
// of a generated file to run luaweave generate.
func kept(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[0], args[1:]...); err != nil && !regenerate.MatchString(ts.ReadFile("stderr")) {
		ts.Fatalf("%v, and the compiler does not say to run luaweave generate", err)
	}
}

// await FILE waits until a background command has written a line to a file.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if text, _ := os.ReadFile(ts.MkAbs(args[0])); bytes.HasSuffix(text, []byte("\n")) {
			return
		}
	}
	ts.Fatalf("nothing wrote %s", args[0])
}

// signal sends SIGTERM to the last background command, and not to its children.
func sendSignal(ts *testscript.TestScript, _ bool, _ []string) {
	commands := ts.BackgroundCmds()
	ts.Check(commands[len(commands)-1].Process.Signal(syscall.SIGTERM))
}
