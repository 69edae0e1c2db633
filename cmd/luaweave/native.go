package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/engines"
	"github.com/luaweave/luaweave/internal/tool/gocmd"
)

// chooseEngine reads -native and the engines' tags, and makes the line's tags
// and the analyzer agree with them.
func (j *job) chooseEngine() error {
	known, name := engines.Native(), j.line.Get("native")
	j.line.Delete("native")
	if j.line.Verb == "generate" && name == "true" {
		// One set of stubs serves every engine, so any will do.
		j.engine, name = &known[0], ""
		if len(j.line.Packages) > 0 && slices.ContainsFunc(known, func(e engines.Engine) bool { return e.Name == j.line.Packages[0] }) {
			j.line.Packages = j.line.Packages[1:] // as in "build -native lua54"
		}
	}

	var names, chosen []string
	for _, e := range known {
		names = append(names, e.Name)
		if e.Name == name || slices.Contains(j.line.Tags(), e.Tag) {
			j.engine, chosen = &e, append(chosen, e.Name)
		}
	}
	switch {
	case name != "" && !slices.Contains(names, name):
		return misusef("unknown engine %q; use -native=%s", name, strings.Join(names, " or -native="))
	case len(chosen) > 1:
		return misusef("a build has one engine, but -native, -tags and GOFLAGS choose %s", strings.Join(chosen, " and "))
	case j.engine == nil:
		return nil
	case j.line.Verb != "generate":
		j.addTag(j.engine.Tag)
	}
	return analysis.Analyzer.Flags.Set("native", j.engine.Name)
}

func (j *job) addTag(tag string) {
	if tags := j.line.Tags(); tag != "" && !slices.Contains(tags, tag) {
		j.line.Set("tags", strings.Join(append(tags, tag), ","))
	}
}

// findEngine checks that this machine can build the job's engine, and adds the
// tag for the name that pkg-config knows it by.
func (j *job) findEngine() error {
	if j.engine == nil {
		return nil
	}
	pkgConfig, err := gocmd.PkgConfig()
	if err != nil {
		return err
	}
	for _, tool := range []struct{ what, command string }{{"a C compiler", j.env.CC}, {"pkg-config", pkgConfig}} {
		words := append(gocmd.Split(tool.command), "")
		if _, err := exec.LookPath(words[0]); err != nil {
			return j.missing(nil, "%s, and %q was not found", tool.what, words[0])
		}
	}
	if j.env.CgoEnabled != "1" {
		return fmt.Errorf("-native=%s needs cgo, which is off; run\n\tCGO_ENABLED=1 luaweave %s -native=%[1]s %[3]s",
			j.engine.Name, j.line.Verb, strings.Join(j.line.Packages, " "))
	}

	libraries := j.engine.Libraries
	if i := slices.IndexFunc(libraries, func(l engines.Library) bool { return slices.Contains(j.line.Tags(), l.Tag) }); i >= 0 {
		libraries = libraries[i : i+1]
	}
	var tried, refused, found []string
	for _, library := range libraries {
		words := append(gocmd.Split(pkgConfig), "--modversion", library.PkgConfig)
		out, err := exec.Command(words[0], words[1:]...).Output()
		switch version := strings.TrimSpace(string(out)); {
		case err != nil:
			tried = append(tried, library.PkgConfig)
		case j.engine.Accepts(version):
			j.addTag(library.Tag)
			return nil
		default:
			refused, found = append(refused, library.PkgConfig), append(found, version+" as "+library.PkgConfig)
		}
	}
	if len(found) > 0 {
		return j.missing(refused, "%s, but pkg-config found only %s", j.engine.Title, strings.Join(found, ", "))
	}
	return j.missing(nil, "%s, which pkg-config did not find as %s", j.engine.Title, strings.Join(tried, ", "))
}

// missing returns an error that says what the engine needs, and how to install
// it other than as one of the refused libraries.
func (j *job) missing(refused []string, format string, args ...any) error {
	return fmt.Errorf("-native=%s needs %s; install it with%s", j.engine.Name, fmt.Sprintf(format, args...), j.engine.Advice(refused))
}
