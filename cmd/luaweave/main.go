// Luaweave turns Go declarations marked with //lua: directives into typed calls
// between Go and Lua.
//
// Add it to a module with
//
//	go get -tool github.com/luaweave/luaweave/cmd/luaweave
//
// and run "go tool luaweave help" for its commands.
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/internal/spell"
)

// An exitStatus is an error that has been reported already.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// findings is the status after a fault in the user's source, or a difference.
const findings exitStatus = 1

// A misuse is a fault in the command line.
type misuse string

func (m misuse) Error() string { return string(m) }

func misusef(format string, args ...any) error { return misuse(fmt.Sprintf(format, args...)) }

func main() { os.Exit(status(dispatch(os.Args[1:]))) }

// status reports err if need be, and returns the exit status for it.
func status(err error) int {
	if err == nil {
		return 0
	}
	if s, ok := errors.AsType[exitStatus](err); ok {
		return int(s)
	}
	fmt.Fprintln(os.Stderr, "luaweave:", err)
	if _, ok := errors.AsType[misuse](err); ok {
		return 2
	}
	return 1
}

func dispatch(args []string) error {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, overview())
		return exitStatus(2)
	}
	name, rest := args[0], args[1:]
	if c, ok := commands[name]; ok {
		return c.start(name, rest)
	}
	switch {
	case name == "help" || isHelpFlag(name):
		return help(rest)
	case name == "version" && len(rest) > 0:
		return misuse("version takes no arguments")
	case name == "version" || name == "-version" || name == "--version":
		return version()
	case name == toolexecVerb && len(rest) > 1:
		return toolexec(rest[0], rest[1:])
	case name == execVerb && len(rest) > 1:
		return execProgram(rest[0], rest[1:])
	case calledByVet(args):
		return vettool(args)
	case strings.HasPrefix(name, "-"):
		return misusef("the command comes first, as in: luaweave build %s", name)
	}
	return unknownCommand(name)
}

func unknownCommand(name string) error {
	names := append(slices.Sorted(maps.Keys(commands)), "help", "version")
	return misusef("unknown command %q%s\nRun \"luaweave help\" for usage.", name, spell.Hint(name, names))
}

func version() error {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return errors.New("this binary has no build information")
	}
	fmt.Println("luaweave", info.Main.Version, info.GoVersion)
	return nil
}
