package reference

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

const driver = "testdata/driver.lua"

// runReference returns what a script prints under lua5.1.
func runReference(t testing.TB, script, arg string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("lua5.1", script, arg)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("lua5.1 %s: %v\n%s", script, err, &stderr)
	}
	return string(output)
}

// runOurs returns what a script prints under package lua51.
func runOurs(t testing.TB, script, arg string, more ...lua51.Value) string {
	t.Helper()
	source, err := os.ReadFile(script)
	if err != nil {
		t.Fatal(err)
	}
	chunk, err := lua51.Compile(source, script)
	if err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	vm := lua51.New(lua51.Config{Stdout: &output, Trusted: true, MaxMemory: 1 << 30})
	defer vm.Close()
	vm.Begin(vm.Load(chunk, vm.Globals()), vm.World())
	defer vm.End()
	vm.Current.Push(value.String(arg))
	for _, v := range more {
		vm.Current.Push(v)
	}
	if err := vm.Call(t.Context()); err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return output.String()
}

func writeFile(t testing.TB, dir string, content []byte) (path string) {
	t.Helper()
	path = filepath.Join(dir, "input")
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// firstDifference describes the first line in which two outputs differ.
func firstDifference(got, want string) string {
	gotLines, wantLines := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	i := 0
	for i+1 < min(len(gotLines), len(wantLines)) && gotLines[i] == wantLines[i] {
		i++
	}
	return fmt.Sprintf("line %d of the output:\n   got %.500q\nlua5.1 %.500q", i+1, gotLines[i], wantLines[i])
}

// share is a module's function, so the tables that it returns have gopher-lua's form.
var share = value.Of(&lua.LFunction{IsG: true, GFunction: (*lua.LState).GetTop})

// comparePrograms runs programs through the driver on both implementations, and
// gives ours any more arguments. The batch is written in dir.
func comparePrograms(t testing.TB, dir string, programs []string, more ...lua51.Value) {
	t.Helper()
	var batch []byte
	for _, program := range programs {
		batch = fmt.Appendf(batch, "%d\n%s", len(program), program)
	}
	path := writeFile(t, dir, batch)
	const separator = "--- end of program ---\n"
	got := strings.Split(runOurs(t, driver, path, more...), separator)
	want := strings.Split(runReference(t, driver, path), separator)
	if len(got) != len(programs)+1 || len(want) != len(got) {
		t.Fatalf("of %d programs, we ran %d and lua5.1 ran %d", len(programs), len(got)-1, len(want)-1)
	}
	failures := 0
	for i, program := range programs {
		if got[i] != want[i] {
			t.Errorf("%s\nof this program:\n%s", firstDifference(got[i], want[i]), program)
			if failures++; failures == 5 {
				return
			}
		}
	}
}

// TestScripts runs scripts that print what they find, among them real libraries.
func TestScripts(t *testing.T) {
	t.Setenv("LUA_PATH", "/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua")
	for _, name := range []string{"libraries", "io", "debug"} {
		t.Run(name, func(t *testing.T) {
			script, dir := "testdata/"+name+".lua", t.TempDir()
			got, want := runOurs(t, script, dir), runReference(t, script, dir)
			if got != want || want == "" {
				t.Error(firstDifference(got, want))
			}
		})
	}
}

// TestSnippets runs the programs in a file that has one between blank lines.
func TestSnippets(t *testing.T) {
	source, err := os.ReadFile("testdata/snippets.txt")
	if err != nil {
		t.Fatal(err)
	}
	comparePrograms(t, t.TempDir(), strings.Split(string(source), "\n\n"))
}
