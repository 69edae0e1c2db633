package docs

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/testmodule"
)

// TestInside follows inside.md in a copy of the room server, up to the debugger, which
// .ci/dap follows. A transcript shows some lines of a command's output.
func TestInside(t *testing.T) {
	r := &reader{T: t, dir: t.TempDir()}
	checkout, err := filepath.Abs("..")
	r.check(err)
	r.check(os.CopyFS(r.dir, os.DirFS("../examples/arena")))
	r.check(testmodule.Write(checkout, r.dir, "example.com/arena"))
	tool := strings.TrimSpace(shell(t, r.dir, "go tool -n luaweave"))
	t.Setenv("PPROF_TMPDIR", t.TempDir())

	game, profiler := r.freeAddress(), r.freeAddress()
	page := strings.NewReplacer(
		"$ luaweave ", "$ '"+tool+"' ", "localhost:4000", game, "localhost 4000", strings.Replace(game, ":", " ", 1), "localhost:6060", profiler,
	).Replace(read(t, "inside.md"))
	steps := 0
	for _, match := range block.FindAllStringSubmatch(page, -1) {
		if match[1] == "go" {
			r.check(os.WriteFile(filepath.Join(r.dir, fileName.FindStringSubmatch(match[2])[1]), []byte(match[2]), 0o600))
		}
		if match[1] != "console" {
			continue
		}
		for _, step := range strings.Split("\n"+strings.TrimSuffix(match[2], "\n"), "\n$ ")[1:] {
			command, want, _ := strings.Cut(step, "\n")
			if steps++; strings.HasSuffix(command, " &") {
				r.serve(strings.TrimSuffix(command, " &"), game)
			} else {
				r.shows(command, want)
			}
		}
	}
	if _, err := os.Stat(filepath.Join(r.dir, "coverage", "game", "room.lua.gcov.html")); err != nil || steps == 0 {
		t.Errorf("after %d commands, genhtml has made no page of room.lua: %v", steps, err)
	}
}

// serve starts a command, and waits for the game's server. The player ends when that does.
func (r *reader) serve(command, address string) {
	if !strings.HasPrefix(command, "(") {
		command = "exec " + command
	}
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = r.dir
	r.check(cmd.Start())
	r.Cleanup(func() {
		if cmd.Process.Signal(syscall.SIGTERM) == nil {
			_ = cmd.Wait() // which reports the signal
		}
	})
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
			return
		}
		if time.Now().After(deadline) {
			r.Fatal(err)
		}
	}
}

// timings are the columns of a profile, which are never the same twice.
var timings = regexp.MustCompile(`(?m)^( +[\d.]+(ms|s|%))+`)

func (r *reader) shows(command, want string) {
	got := shell(r.T, r.dir, command+" 2>&1")
	if strings.Contains(command, "pprof") {
		got, want = timings.ReplaceAllString(got, "some time"), timings.ReplaceAllString(want, "some time")
	}
	for line := range strings.Lines(want) {
		if !strings.Contains(got, line) {
			r.Errorf("$ %s\n%s\nlacks the line %q", command, got, line)
		}
	}
}
