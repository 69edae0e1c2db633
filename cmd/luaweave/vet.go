package main

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/load"
	"github.com/luaweave/luaweave/weaver"
)

// vet runs the analyzer in this process, and not under go vet, whose cache knows
// nothing of scripts.
func vet(j *job) error {
	if err := j.findEngine(); err != nil {
		return err
	}
	config := j.config()
	config.Vet = true
	program, err := load.Load(config)
	if err != nil {
		return err
	}
	var difference error
	if j.line.Bool("fix") {
		fixed, err := j.fixed(program)
		switch {
		case err != nil:
		case j.line.Bool("diff"):
			difference = showDiff(fixed, nil)
		case len(fixed) > 0:
			if err = update(fixed); err == nil {
				program, err = load.Load(config) // to report what is left
			}
		}
		if err != nil {
			return err
		}
	}
	files, err := weaver.Excuse(program.Packages, j.overlay)
	if err != nil {
		return err
	}
	goVet := j.runGo(files)

	problems := program.Unwoven
	inJSON := map[string]map[string][]jsonDiagnostic{}
	for _, p := range program.Roots() {
		own := slices.DeleteFunc(p.Problems, func(p load.Problem) bool { return p.Category == load.CategoryGo })
		if !j.line.Bool("json") {
			problems = append(problems, own...)
		} else if len(own) > 0 {
			inJSON[p.Path] = map[string][]jsonDiagnostic{analysis.Analyzer.Name: toJSON(own)}
		}
	}
	if len(inJSON) > 0 {
		if err := printJSON(inJSON); err != nil {
			return err
		}
	}
	return cmp.Or(goVet, report(problems), difference)
}

// A jsonDiagnostic is a finding as go vet -json prints it.
type jsonDiagnostic struct {
	Category string `json:"category,omitempty"`
	Posn     string `json:"posn"`
	Message  string `json:"message"`
}

func toJSON(problems []load.Problem) []jsonDiagnostic {
	var diagnostics []jsonDiagnostic
	for _, p := range problems {
		diagnostics = append(diagnostics, jsonDiagnostic{p.Category, p.Position.String(), p.Message})
	}
	return diagnostics
}

func printJSON(value any) error {
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	out.SetIndent("", "\t")
	return out.Encode(value)
}
