// Package scriptsum hashes scripts, for the linters whose caches know only of Go files.
package scriptsum

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/luaweave/luaweave/internal/tool/gocmd"
)

// Write writes to hash all the scripts that the main modules' packages can have.
func Write(hash io.Writer) error {
	env, err := gocmd.ReadEnv()
	if err != nil {
		return err
	}
	var line gocmd.Line
	line.SetDefaults(env.GOFLAGS)
	modules, err := gocmd.MainModules(line.Select("mod", "modfile"))
	for _, m := range modules {
		for _, outside := range hashScripts(hash, m.Dir) {
			hashScripts(hash, outside)
		}
	}
	return err
}

var scriptsDirective = regexp.MustCompile(`//lua:scripts .*`)

// scriptFolders returns the arguments of the //lua:scripts directives in Go source.
func scriptFolders(src []byte) (folders []string) {
	for _, line := range scriptsDirective.FindAll(src, -1) {
		line, _, _ = bytes.Cut(line, []byte(" //"))
		directive, _ := ast.ParseDirective(token.NoPos, string(line))
		if args, _ := directive.ParseArgs(); len(args) == 1 {
			folders = append(folders, args[0].Arg)
		}
	}
	return folders
}

// hashScripts writes the names and text of the Lua files below root to hash. It
// returns the folders outside root that //lua:scripts names there.
// What cannot be read is the analyzer's to report.
func hashScripts(hash io.Writer, root string) (folders []string) {
	tree := os.DirFS(root)
	_ = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case strings.HasSuffix(path, ".lua"):
			text, _ := fs.ReadFile(tree, path)
			fmt.Fprintf(hash, "%q %d\n%s", path, len(text), text)
		case strings.HasSuffix(path, ".go"):
			text, _ := fs.ReadFile(tree, path)
			for _, dir := range scriptFolders(text) {
				if dir = filepath.Join(filepath.Dir(path), dir); !filepath.IsLocal(dir) {
					folders = append(folders, filepath.Join(root, dir))
				}
			}
		}
		return nil
	})
	return folders
}
