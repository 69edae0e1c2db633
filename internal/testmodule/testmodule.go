// Package testmodule makes modules, for tests and benchmarks, that use luaweave
// as it is in this checkout.
package testmodule

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/luaweave/luaweave/internal/tool/gocmd"
	"golang.org/x/mod/modfile"
)

// Checkout returns the root of the module that holds the working directory.
func Checkout() (string, error) {
	out, err := gocmd.Output(nil, "env", "GOMOD")
	return filepath.Dir(strings.TrimSpace(string(out))), err
}

// Write makes dir the root of a module that has luaweave as a tool. It needs no
// more modules than the checkout does.
func Write(checkout, dir, path string) error {
	text, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	if err != nil {
		return err
	}
	mod, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		return err
	}
	luaweave := mod.Module.Mod.Path
	for _, tool := range mod.Tool {
		err = errors.Join(err, mod.DropTool(tool.Path))
	}
	err = errors.Join(err,
		mod.AddModuleStmt(path),
		mod.AddRequire(luaweave, "v0.0.0"),
		mod.AddReplace(luaweave, "", checkout, ""),
		mod.AddTool(luaweave+"/cmd/luaweave"))
	if err != nil {
		return err
	}
	mod.Cleanup()
	sums, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	return errors.Join(err,
		os.MkdirAll(dir, 0o777),
		os.WriteFile(filepath.Join(dir, "go.mod"), modfile.Format(mod.Syntax), 0o666),
		os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o666))
}
