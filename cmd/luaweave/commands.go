package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/spell"
	"github.com/luaweave/luaweave/internal/tool/gocmd"
)

// A command is one of those that work on packages.
type command struct {
	run     func(*job) error
	usage   string
	summary string
	details string
	// flags are those that it takes besides selectionFlags. A command with none
	// passes all flags on, for the go command to judge.
	flags []string
}

// selectionFlags choose the packages and files that a command looks at.
var selectionFlags = []string{"C", "tags", "mod", "modfile", "native"}

// commandOrder is that of the help.
var commandOrder = []string{"build", "run", "test", "install", "generate", "weave", "vet", "list", "defs"}

var commands = map[string]command{
	"build":   wrapping("build", "[packages]"),
	"run":     wrapping("run", "package [arguments]"),
	"test":    wrapping("test", "[packages] [test flags]"),
	"install": wrapping("install", "[packages]"),
	"generate": {
		run:     generate,
		usage:   "[-diff] [-native] [packages]",
		summary: "write generated files to commit, for the plain go command",
		details: `It writes luaweave_*.go beside the source, for every platform, and removes
those of its files that are no longer needed.

  -diff    change nothing; show what would change, and exit with 1 if anything would
  -native  add the C stubs, which serve both native engines`,
		flags: []string{"diff"},
	},
	"weave": {
		run:     weave,
		usage:   "(-o dir | -diff) [-native=engine] [packages]",
		summary: "write or show the woven sources",
		details: `It weaves the packages, their tests and their imports for the current build.

  -o dir  write the files and dir/overlay.json, for go build -overlay
  -diff   show how they differ from the source, and exit with 1 if they do`,
		flags: []string{"o", "diff", "overlay", "trimpath", "race", "msan", "asan"},
	},
	"vet": {
		run:     vet,
		usage:   "[-fix [-diff]] [-native=engine] [go vet flags] [packages]",
		summary: "run go vet's checks and luaweave's",
		details: `It needs no generated files, and reports any that are stale. It also reports
typos in scripts.

  -fix   apply go vet's fixes and luaweave's, to Go and to Lua, and report what is left
  -diff  with -fix, show the fixes and change nothing`,
	},
	"list": {
		run:     list,
		usage:   "[-json] [packages]",
		summary: "list sites, interfaces, exports and hotfix targets",
		details: `It also lists the fields and methods that are left out, and why.

  -json  print an array of objects`,
		flags: []string{"json"},
	},
	"defs": {
		run:     writeDefs,
		usage:   "-o dir [-luarc] [-native=engine] [packages]",
		summary: "write definitions for lua-language-server",
		details: `  -o dir  the folder for the .d.lua files
  -luarc  also print the .luarc.json for that folder and the engine`,
		flags: []string{"o", "luarc"},
	},
}

func wrapping(verb, operands string) command {
	inspection := ""
	if runsPrograms(verb) {
		inspection = `
  -luacover=file  write the scripts' coverage as LCOV, and print each one's share
  -luadebug=addr  wait for a debugger at a loopback address, such as 127.0.0.1:4711`
	}
	return command{
		run:     build,
		usage:   "[-native=engine] [go " + verb + " flags] " + operands,
		summary: "weave, then go " + verb,
		details: `The source tree is not touched. See "go help ` + verb + `" for the other flags.

  -native=engine  use lua54 or luajit, through cgo, in place of gopher-lua` + inspection,
	}
}

func (c command) start(name string, args []string) error {
	if len(args) > 0 && isHelpFlag(args[0]) {
		fmt.Print(c.help(name))
		return nil
	}
	line, err := gocmd.Parse(name, args)
	if err != nil {
		return misusef("%v\nusage: luaweave %s %s", err, name, c.usage)
	}
	known := slices.Concat(c.flags, selectionFlags)
	for _, f := range line.Flags() {
		if c.flags != nil && !slices.Contains(known, f.Name) {
			return misusef("%s has no flag -%s%s\nusage: luaweave %s %s", name, f.Name, spell.Hint(f.Name, known), name, c.usage)
		}
	}
	j, err := newJob(line)
	if err != nil {
		return err
	}
	return c.run(j)
}

func (c command) help(name string) string {
	return fmt.Sprintf("usage: luaweave %s %s\n\n%s%s.\n\n%s\n", name, c.usage, strings.ToUpper(c.summary[:1]), c.summary[1:], c.details)
}

func help(topics []string) error {
	if len(topics) == 0 || topics[0] == "help" || topics[0] == "version" {
		fmt.Print(overview())
		return nil
	}
	c, ok := commands[topics[0]]
	if !ok {
		return unknownCommand(topics[0])
	}
	fmt.Print(c.help(topics[0]))
	return nil
}

func overview() string {
	var table strings.Builder
	for _, name := range commandOrder {
		fmt.Fprintf(&table, "  %-9s %s\n", name, commands[name].summary)
	}
	return `Luaweave turns Go declarations marked with //lua: directives into typed calls
between Go and Lua.

usage: luaweave command [flags] [packages]

` + table.String() + `  version   print the version
  help      describe a command

Packages are the go command's patterns, and every command takes its -C, -tags,
-mod and -modfile. The exit status is 0 if all is well, 1 for findings or a
difference, and 2 for misuse, or else it is the go command's.
`
}

func isHelpFlag(arg string) bool {
	return slices.Contains([]string{"-h", "--h", "-help", "--help"}, arg)
}
