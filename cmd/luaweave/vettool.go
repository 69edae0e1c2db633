package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/scriptsum"
	"golang.org/x/tools/go/analysis/unitchecker"
)

// calledByVet reports whether the arguments are those of go vet -vettool.
func calledByVet(args []string) bool {
	return args[0] == "-flags" || args[0] == "-V=full" || strings.HasSuffix(args[len(args)-1], ".cfg")
}

func vettool(args []string) error {
	if args[0] == "-V=full" {
		return printToolID()
	}
	unitchecker.Main(analysis.Analyzer) // exits
	return nil
}

// printToolID prints what go vet keys its cache by. The key has no other way to
// depend on scripts, so the ID covers them as well as this binary.
func printToolID() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	hash := sha256.New()
	hash.Write(binary)
	if err := scriptsum.Write(hash); err != nil {
		return err
	}
	fmt.Printf("luaweave version devel buildID=%x\n", hash.Sum(nil))
	return nil
}
