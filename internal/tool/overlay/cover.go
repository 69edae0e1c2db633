package overlay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/tool/disk"
	"github.com/luaweave/luaweave/weaver"
)

// The go command gives its cover tool the files on disk, whatever the overlay
// says, and compiles what the tool writes. So under -cover the weaving is done
// again, on the tool's output. That is also why a profile is just what it would
// be without luaweave: the tool sees no prologue and no generated code.

const coverPlanName = "cover.json"

// A coverPlan tells [Cover] what to do with each file, by its path.
type coverPlan struct {
	Base    disk.Overlay
	Changes map[string][]weaver.Change
	Added   disk.Overlay
}

// WriteCoverPlan readies dir, which Write has filled, for [Cover].
func (o *Overlay) WriteCoverPlan(dir string) error {
	plan := coverPlan{o.Base, map[string][]weaver.Change{}, disk.Overlay{}}
	for _, file := range o.Files {
		if file.Changes != nil {
			plan.Changes[file.Path] = file.Changes
		} else if file.Source != nil {
			plan.Added[file.Path] = copyPath(dir, file)
		}
	}
	return writeJSON(filepath.Join(dir, coverPlanName), plan)
}

// Cover wraps one run of a toolchain program. If that is the cover tool, Cover
// changes its inputs and weaves its outputs by the plan in dir.
func Cover(dir string, command []string, run func(command []string) error) error {
	if n := len(command); n > 1 && command[n-1] == "-V=full" && strings.TrimSuffix(filepath.Base(command[n-2]), ".exe") == "cover" {
		return printCoverID(command)
	}
	at := slices.Index(command, "-outfilelist")
	if at < 0 || at+2 >= len(command) {
		return run(command)
	}
	var plan coverPlan
	text, err := os.ReadFile(filepath.Join(dir, coverPlanName))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &plan); err != nil {
		return err
	}
	list, err := os.ReadFile(command[at+1])
	if err != nil {
		return err
	}
	// The first output holds the counters, and the rest match the inputs.
	inputs, outputs := command[at+2:], strings.Split(strings.TrimSpace(string(list)), "\n")[1:]

	command = slices.Clone(command[:at+2])
	for i, input := range inputs {
		if input, err = plan.input(input, outputs[i]+".empty"); err != nil {
			return err
		}
		command = append(command, input)
	}
	if err := run(command); err != nil {
		return err
	}
	for i, input := range inputs {
		if err := plan.mend(input, outputs[i]); err != nil {
			return err
		}
	}
	return nil
}

// printCoverID prints the identity by which the go command caches the tool's
// output. It must differ from that of the bare tool, whose output is not woven.
func printCoverID(command []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	id, err := cmd.Output()
	if err != nil {
		return err
	}
	// With no space, since only the last word of a development version counts.
	_, err = fmt.Printf("%s+luaweave\n", bytes.TrimSpace(id))
	return err
}

// input returns the file that the tool should read for path. For an added file
// that is an empty one, which it writes to scratch.
func (p *coverPlan) input(path, scratch string) (string, error) {
	if added, ok := p.Added[path]; ok {
		file, err := parser.ParseFile(token.NewFileSet(), added, nil, parser.PackageClauseOnly)
		if err != nil {
			return "", err
		}
		return scratch, os.WriteFile(scratch, fmt.Appendf(nil, "package %s\n", file.Name), 0o666)
	}
	if actual, ok := p.Base[path]; ok {
		return actual, nil
	}
	return path, nil
}

// mend turns what the tool made of the file at path into what should be compiled.
func (p *coverPlan) mend(path, output string) error {
	var src []byte
	var err error
	if added, ok := p.Added[path]; ok {
		src, err = os.ReadFile(added)
		src = named(path, src)
	} else if src, err = os.ReadFile(output); err == nil {
		// The tool puts a line of its own before a byte order mark.
		src = bytes.Replace(src, []byte("\uFEFF"), nil, 1)
		if changes := p.Changes[path]; changes != nil {
			src, err = weaver.Rewrite(path, src, changes)
		}
	}
	if err != nil {
		return err
	}
	return os.WriteFile(output, src, 0o666)
}

var packageClause = regexp.MustCompile(`(?m)^package .*\n`)

// named gives generated source its path, by which the run time finds a package's
// folder. That comes after the package clause, since in a cgo package vet opens the
// file that the clause seems to be in.
func named(path string, src []byte) []byte {
	clause := packageClause.FindIndex(src)
	if clause == nil {
		return src
	}
	head, rest := src[:clause[1]], src[clause[1]:]
	return fmt.Appendf(nil, "%s//line %s:%d:1\n%s", head, path, bytes.Count(head, []byte("\n"))+1, rest)
}
