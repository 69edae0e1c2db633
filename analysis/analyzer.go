// Package analysis reads and validates luaweave's directives.
package analysis

import (
	"reflect"

	"golang.org/x/tools/go/analysis"
)

// The categories of diagnostics that do not stop weaving. All others do.
const (
	// CategorySuspect marks what is suspect but can be meant.
	CategorySuspect = "suspect"
	// CategoryStale marks generated code that is missing or out of date.
	CategoryStale = "stale"
)

// Analyzer checks //lua: directives. Its result is a [*Package].
var Analyzer = &analysis.Analyzer{
	Name:             "luaweave",
	Doc:              "check //lua: directives",
	Run:              func(pass *analysis.Pass) (any, error) { return &Package{Types: pass.Pkg}, nil },
	RunDespiteErrors: true,
	ResultType:       reflect.TypeFor[*Package](),
}

type directive struct{}
