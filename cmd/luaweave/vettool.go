package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/gocmd"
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
	j, err := newJob(&gocmd.Line{Verb: "vet"})
	if err != nil {
		return err
	}
	modules, err := gocmd.MainModules(j.line.Select(moduleFlags...))
	if err != nil {
		return err
	}
	for _, m := range modules {
		for _, outside := range hashScripts(hash, m.Dir) {
			hashScripts(hash, outside)
		}
	}
	fmt.Printf("luaweave version devel buildID=%x\n", hash.Sum(nil))
	return nil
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
