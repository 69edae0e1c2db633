package docs

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var (
	block    = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	fileName = regexp.MustCompile(`^(?://|--) (\S+)\n`)
	curl     = regexp.MustCompile(`^curl (\S+) -d '(.*)'$`)
)

// A reader does what the tutorial says, in a folder of their own.
type reader struct {
	*testing.T
	dir string
	log *bufio.Reader // of the server, once it has been started
}

func TestTutorial(t *testing.T) {
	r := &reader{T: t, dir: t.TempDir()}
	checkout, err := filepath.Abs("..")
	r.check(err)
	t.Setenv("CHECKOUT", checkout)
	// With the checkout's sums, the go command need not ask for any.
	shell(t, r.dir, `cp "$CHECKOUT/go.sum" .`)

	page := strings.NewReplacer("=../luaweave", `="$CHECKOUT"`, "localhost:8080", r.freeAddress()).Replace(read(t, "tutorial.md"))
	for _, match := range block.FindAllStringSubmatch(page, -1) {
		switch language, text := match[1], match[2]; {
		case language == "sh":
			shell(t, r.dir, text)
		case language == "console":
			r.follow(text)
		case fileName.MatchString(text):
			path := filepath.Join(r.dir, fileName.FindStringSubmatch(text)[1])
			r.check(os.MkdirAll(filepath.Dir(path), 0o700))
			r.check(os.WriteFile(path, []byte(text), 0o600))
		default:
			t.Fatalf("this is neither commands nor a named file:\n%s", text)
		}
	}
	if r.log == nil {
		t.Error("the tutorial started no server")
	}
}

func (r *reader) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *reader) freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	defer listener.Close()
	return listener.Addr().String()
}

// follow runs the commands of a transcript, and compares their output. Lines that a
// command does not print must come from the server.
func (r *reader) follow(transcript string) {
	for _, step := range strings.Split("\n"+strings.TrimSuffix(transcript, "\n"), "\n$ ") {
		command, want, _ := strings.Cut(step+"\n", "\n")
		got := r.run(command)
		for r.log != nil && strings.Count(got, "\n") < strings.Count(want, "\n") {
			line, err := r.log.ReadString('\n')
			r.check(err)
			got += line
		}
		if got != want {
			r.Fatalf("$ %s\n got %q\nwant %q", command, got, want)
		}
	}
}

func (r *reader) run(command string) (output string) {
	if program, ok := strings.CutSuffix(command, " &"); ok {
		r.start(program)
		return ""
	}
	if match := curl.FindStringSubmatch(command); match != nil {
		reply, err := http.Post("http://"+match[1], "application/x-www-form-urlencoded", strings.NewReader(match[2]))
		r.check(err)
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		r.check(err)
		return string(body)
	}
	// A command may fail, as vet does, since the page shows what it says.
	return shell(r.T, r.dir, "{ :\n"+command+"\n} 2>&1 || true")
}

// start runs a server until the test ends, or has waited too long for its log.
func (r *reader) start(program string) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Minute)
	server := exec.CommandContext(ctx, program)
	server.Dir = r.dir
	log, err := server.StderrPipe()
	r.check(err)
	r.check(server.Start())
	r.Cleanup(func() {
		cancel()
		server.Wait()
	})
	r.log = bufio.NewReader(log)
}
