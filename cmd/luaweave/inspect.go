package main

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/load"
	"github.com/luaweave/luaweave/weaver"
)

// debugVariable is how package withdebug learns its address.
const debugVariable = "LUAWEAVE_DEBUG"

func runsPrograms(verb string) bool { return verb == "run" || verb == "test" }

func (j *job) inspects() bool { return j.coverFile != "" || j.debugAddress != "" }

// readInspection takes -luacover and -luadebug off the line.
func (j *job) readInspection() (err error) {
	for _, flag := range []struct {
		name, example string
		value         *string
	}{{"luacover", "lua.info", &j.coverFile}, {"luadebug", "127.0.0.1:4711", &j.debugAddress}} {
		if len(j.line.Select(flag.name)) == 0 {
			continue
		}
		*flag.value = j.line.Get(flag.name)
		j.line.Delete(flag.name)
		if !runsPrograms(j.line.Verb) || j.line.Bool("c") {
			return misusef("-%s is for luaweave run and luaweave test, when they run what they build", flag.name)
		}
		// A forgotten value takes the place of the next argument.
		if info, err := os.Stat(*flag.value); *flag.value == "" || (*flag.value)[0] == '-' || err == nil && info.IsDir() || isSource(*flag.value) {
			return misusef("-%s cannot be %q; give it a value, as in -%[1]s=%[3]s", flag.name, *flag.value, flag.example)
		}
	}
	if j.debugAddress != "" {
		j.debugAddress, err = loopback(j.debugAddress)
	}
	return err
}

func isSource(path string) bool {
	return filepath.Ext(path) == ".go" || filepath.Ext(path) == ".lua" || filepath.Base(path) == "..."
}

// loopback returns an address that only this machine can reach. It looks no name up.
func loopback(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if _, notPort := strconv.ParseUint(port, 10, 16); err != nil || notPort != nil {
		return "", misusef("-luadebug=%s: want a host and a port, as in -luadebug=127.0.0.1:4711", address)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return "", misusef("-luadebug=%s: a debugger can run any Lua, so it listens only on a loopback address; use -luadebug=127.0.0.1:%s", address, port)
	}
	return net.JoinHostPort(host, port), nil
}

// runInspected is runGo, with what -luacover and -luadebug ask for.
func (j *job) runInspected(program *load.Program, files []weaver.File) error {
	if !j.inspects() {
		return j.runGo(files)
	}
	if len(program.Packages) == 0 {
		return errors.Join(report(program.Unmatched), errors.New("there is no Lua to cover or debug: none of these packages, nor any of yours that they import, has a //lua: directive"))
	}
	j.setForTest("count", "1") // a result from the cache runs nothing
	if j.debugAddress != "" {
		files = append(files, j.importing(program, "withdebug")...)
		if err := os.Setenv(debugVariable, j.debugAddress); err != nil {
			return err
		}
		// Test binaries take turns at the address, say so at once, and may stop for long.
		j.setForTest("p", "1")
		j.setForTest("v", "true")
		j.setForTest("timeout", "0")
	}
	if j.coverFile == "" {
		return j.runGo(files)
	}
	return j.runCovered(program, append(files, j.importing(program, "withcover")...))
}

// setForTest gives a flag of go test a value, unless it has one.
func (j *job) setForTest(name, value string) {
	if j.line.Verb == "test" && j.line.Get(name) == "" {
		j.line.Set(name, value)
	}
}

// importing returns a file for each package, which imports one of bridge's. That is
// then initialised before any of them can call Lua.
func (j *job) importing(program *load.Program, name string) (files []weaver.File) {
	for _, p := range program.Packages {
		path := filepath.Join(p.Dir, "luaweave_"+name+"_gen.go")
		for n := 2; j.overlay.Exists(path); n++ {
			path = filepath.Join(p.Dir, fmt.Sprintf("luaweave%d_%s_gen.go", n, name))
		}
		source := fmt.Appendf(nil, "%s\n\npackage %s\n\nimport _ %q\n", analysis.Header, p.Name, runtimePath+"/"+name)
		files = append(files, weaver.File{Path: path, Package: p.Path, Source: source})
	}
	return files
}
