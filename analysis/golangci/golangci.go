// Package golangci is luaweave's analyzer as a module plugin of golangci-lint.
// Importing it registers the linter "luaweave".
package golangci

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/golangci/plugin-module-register/register"
	framework "golang.org/x/tools/go/analysis"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/scriptsum"
)

func init() { register.Plugin(analysis.Analyzer.Name, newPlugin) }

// plugin holds the linter's settings.
type plugin struct {
	Native string `json:"native"` // the engine that the scripts are for
}

func newPlugin(settings any) (register.LinterPlugin, error) {
	p, err := register.DecodeSettings[plugin](settings)
	if err != nil {
		return nil, err
	}
	if err := analysis.Analyzer.Flags.Set("native", p.Native); err != nil {
		return nil, fmt.Errorf("native: %w", err)
	}
	return p, nil
}

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }

func (plugin) BuildAnalyzers() ([]*framework.Analyzer, error) {
	// golangci-lint keeps a package's findings until its Go files, or the names of
	// the analyzers, change. So one that does nothing is named after the scripts.
	hash := sha256.New()
	if err := scriptsum.Write(hash); err != nil {
		return nil, err
	}
	key := &framework.Analyzer{
		Name: fmt.Sprintf("luaweave_scripts_%x", hash.Sum(nil)[:8]),
		Doc:  "make the cache depend on scripts",
		Run:  func(*framework.Pass) (any, error) { return nil, nil },
	}
	checks := *analysis.Analyzer
	checks.Run = run
	return []*framework.Analyzer{&checks, key}, nil
}

// run reports a finding in a script at a directive of its package, since
// golangci-lint drops any that is not in a Go file.
func run(pass *framework.Pass) (any, error) {
	var found []framework.Diagnostic
	inner := *pass
	inner.Report = func(d framework.Diagnostic) { found = append(found, d) }
	result, err := analysis.Analyzer.Run(&inner)
	if err != nil {
		return nil, err
	}
	for _, d := range found {
		if at := pass.Fset.Position(d.Pos); filepath.Ext(at.Filename) == ".lua" {
			pkg := result.(*analysis.Package)
			if at.Filename, err = filepath.Rel(pkg.Dir, at.Filename); err != nil {
				return nil, err
			}
			d = framework.Diagnostic{Pos: pkg.Scripts[0].Pos, Category: d.Category, Message: fmt.Sprintf("%s: %s", at, d.Message)}
		}
		pass.Report(d)
	}
	return result, nil
}
