package lua51

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/luaweave/luaweave/internal/lua51/value"
)

var osLibrary = library{
	"execute": osExecute,
	"exit":    func(t *Thread) int { t.errorf("os.exit is not allowed: a script cannot end the process"); return 0 },
	"getenv":  osGetenv,
	"remove":  func(t *Thread) int { return t.pushOutcome(os.Remove(t.checkString(1)), t.checkString(1)) },
	"rename": func(t *Thread) int {
		return t.pushOutcome(os.Rename(t.checkString(1), t.checkString(2)), t.checkString(1))
	},
	"setlocale": osSetLocale,
	"tmpname":   osTmpName,
}

// describeError words err as C's strerror would, after the path if there is one.
func describeError(err error, path string) (message string, code syscall.Errno) {
	message = err.Error()
	if errors.As(err, &code) {
		message = code.Error()
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	if path != "" {
		message = path + ": " + message
	}
	return message, code
}

// pushOutcome returns true, or else nil, a message and an error number.
func (t *Thread) pushOutcome(err error, path string) int {
	if err == nil {
		return t.push(value.True)
	}
	message, code := describeError(err, path)
	if code == 0 {
		return t.push(value.Nil, t.newString(message))
	}
	return t.push(value.Nil, t.newString(message), value.Int(int(code)))
}

// shell returns a command that the end of ctx kills.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "cmd.exe", "/c", command)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}

// osExecute returns the status as C's system does: on Unix, the exit code times
// 256.
func osExecute(t *Thread) int {
	if t.lacks(1) {
		return t.push(value.Int(1))
	}
	ctx := t.vm.bound.lasting()
	if ctx == nil {
		ctx = context.Background()
	}
	cmd := shell(ctx, t.checkString(1))
	cmd.Run() // the exit code, -1 if there is none, tells the outcome
	if ctx.Err() != nil && cmd.ProcessState.ExitCode() < 0 {
		t.vm.Stop() // the command was cut short, so the script must not go on as if it had failed
	}
	code := cmd.ProcessState.ExitCode()
	if code > 0 && runtime.GOOS != "windows" {
		code <<= 8
	}
	return t.push(value.Int(code))
}

func osGetenv(t *Thread) int {
	if text, ok := os.LookupEnv(t.checkString(1)); ok {
		return t.pushString(text)
	}
	return t.push(value.Nil)
}

func osSetLocale(t *Thread) int {
	locale := t.optString(1, "")
	t.checkOption(2, "all", "collate", "ctype", "monetary", "numeric", "time")
	if locale == "" || locale == "C" || locale == "POSIX" {
		return t.pushString("C")
	}
	return t.push(value.Nil)
}

func osTmpName(t *Thread) int {
	f, err := os.CreateTemp("", "lua_")
	if err != nil || f.Close() != nil {
		t.errorf("unable to generate a unique filename")
	}
	return t.pushString(f.Name())
}
