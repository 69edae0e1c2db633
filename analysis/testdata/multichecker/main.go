// Command multichecker runs luaweave's analyzer beside another.
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/passes/printf"

	"github.com/luaweave/luaweave/analysis"
)

func main() { multichecker.Main(analysis.Analyzer, printf.Analyzer) }
