package luatest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/script"
)

// find returns the files of tests at and below some paths.
func find(paths []string) (files []string, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, root := range paths {
		before := len(files)
		// With the separator, a root that is a link to a folder is followed.
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root = filepath.Clean(root) + string(filepath.Separator)
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case path != root && entry.IsDir() && isForeign(path):
				return fs.SkipDir
			case strings.HasSuffix(path, script.TestSuffix) && !entry.IsDir() && !strings.HasPrefix(entry.Name(), "."):
				files = append(files, filepath.Clean(path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s has no file whose name ends in %s", filepath.Clean(root), script.TestSuffix)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// isForeign reports whether a folder is no place for the package's tests.
func isForeign(dir string) bool {
	name := filepath.Base(dir)
	entries, err := os.ReadDir(dir)
	return err != nil || name == "testdata" || name == "vendor" || name == "node_modules" || strings.HasPrefix(name, ".") ||
		slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "go.mod" || filepath.Ext(e.Name()) == ".go" })
}
