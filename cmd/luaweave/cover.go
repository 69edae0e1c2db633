package main

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/google/renameio/v2/maybe"
	"github.com/luaweave/luaweave/internal/coverage"
	"github.com/luaweave/luaweave/internal/script"
	"github.com/luaweave/luaweave/internal/tool/load"
	"github.com/luaweave/luaweave/weaver"
)

// runCovered runs the job, and then writes the file of -luacover.
func (j *job) runCovered(program *load.Program, files []weaver.File) error {
	if _, err := os.Stat(filepath.Dir(j.coverFile)); err != nil {
		return misusef("-luacover=%s: %v", j.coverFile, err)
	}
	report, err := j.scriptsOf(program)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "luaweave-cover-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := os.Setenv(coverage.Variable, dir); err != nil {
		return err
	}

	failure := j.runGo(files)
	runs, err := coverage.Read(dir)
	if err != nil {
		return err
	}
	if failure != nil && len(runs) == 0 { // as when it did not build
		return failure
	}
	for _, run := range runs {
		if !report.Add(run) && j.isOwnFile(run) {
			report.List(run.File, "", run.Source)
			report.Add(run)
		}
	}
	if err := maybe.WriteFile(j.coverFile, report.LCOV(), 0o666); err != nil {
		return err
	}
	return errors.Join(failure, printShares(report))
}

// scriptsOf returns a report in which none of the program's scripts has run.
func (j *job) scriptsOf(program *load.Program) (*coverage.Report, error) {
	report := new(coverage.Report)
	for _, p := range program.Packages {
		for _, unit := range p.Units() {
			for _, folder := range unit.Scripts {
				for _, name := range folder.Names {
					file := filepath.Join(p.Dir, filepath.FromSlash(folder.Dir), filepath.FromSlash(name))
					text, err := j.overlay.ReadFile(file)
					if err != nil {
						return nil, err
					}
					report.List(file, path.Join(p.Path, folder.Dir, name), script.Source(text))
				}
			}
		}
	}
	return report, nil
}

// isOwnFile reports whether a script that no package lists, and that Options.Scripts
// has supplied, is a file of the user's module.
func (j *job) isOwnFile(run coverage.Run) bool {
	rel, err := filepath.Rel(filepath.Dir(j.env.GOMOD), run.File)
	if err != nil || !filepath.IsLocal(rel) || strings.HasSuffix(rel, script.TestSuffix) ||
		strings.HasPrefix(filepath.ToSlash(rel), "vendor/") {
		return false
	}
	text, err := j.overlay.ReadFile(run.File)
	return err == nil && slices.Equal(script.Source(text), run.Source)
}

func printShares(report *coverage.Report) error {
	table := tabwriter.NewWriter(os.Stderr, 0, 0, 2, ' ', 0)
	line := func(name string, hit, all int) {
		if all == 0 {
			fmt.Fprintf(table, "%s\tno statements\n", name)
		} else { // rounded down, so that 100% means all
			fmt.Fprintf(table, "%s\t%5.1f%% of %d lines\n", name, float64(1000*hit/all)/10, all)
		}
	}
	totalHit, total := 0, 0
	for _, s := range report.Scripts() {
		hit, all := s.Lines()
		line(short(s.File), hit, all)
		totalHit, total = totalHit+hit, total+all
	}
	line("all scripts", totalHit, total)
	return table.Flush()
}
