package load

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/gocmd"
	"golang.org/x/mod/modfile"
)

// Folders returns the user's folders that the patterns match and that have
// directives or generated files in any build. [Load] sees only one build, and the
// go command's "..." passes over a folder that has no file for it.
func Folders(config Config) ([]string, error) {
	records, err := gocmd.Records[listed](nil,
		slices.Concat([]string{"list", "-e", "-find", "-json=Dir,Module,Standard"}, config.Flags, []string{"--"}, config.Patterns)...)
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, r := range records {
		if r.Dir != "" && r.editable() && !r.Standard {
			dirs = append(dirs, r.Dir)
		}
	}
	modules, err := gocmd.MainModules(config.Flags)
	if err != nil {
		return nil, err
	}
	for _, pattern := range config.Patterns {
		for _, m := range modules {
			dirs = append(dirs, walk(m, pattern)...)
		}
	}
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return !hasMarkedFile(dir) }), nil
}

// walk returns the folders of a module that a pattern with a wildcard matches.
func walk(m *gocmd.Module, pattern string) (dirs []string) {
	switch rest, inside := strings.CutPrefix(pattern, m.Path+"/"); {
	case inside:
		pattern = filepath.Join(m.Dir, rest)
	case pattern == "all" || pattern == "work" || wildcard(pattern).MatchString(m.Path):
		pattern = filepath.Join(m.Dir, "...")
	case strings.HasPrefix(pattern, "."):
		pattern, _ = filepath.Abs(pattern) // go list has used the working directory
	}
	prefix, _, found := strings.Cut(pattern, "...")
	if !found || m.Dir == "" || !filepath.IsAbs(prefix) {
		return nil
	}
	root, matcher := filepath.Dir(prefix+"x"), wildcard(filepath.ToSlash(pattern))
	if rel, err := filepath.Rel(m.Dir, root); err != nil || !filepath.IsLocal(rel) {
		root = m.Dir
	}
	ignored := ignoredBy(m)
	// A folder that cannot be read has nothing to generate for.
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		dir, name := filepath.Join(root, path), entry.Name()
		_, noGoMod := os.Stat(filepath.Join(dir, "go.mod"))
		if noGoMod == nil && dir != m.Dir || ignored(dir) || path != "." && (name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor") {
			return fs.SkipDir
		}
		if matcher.MatchString(filepath.ToSlash(dir)) {
			dirs = append(dirs, dir)
		}
		return nil
	})
	return dirs
}

// ignoredBy returns a test for the folders that a module's ignore directives keep
// from wildcards. A path with "./" starts at the module's root, and others anywhere.
func ignoredBy(m *gocmd.Module) func(dir string) bool {
	var ignores []*modfile.Ignore
	text, _ := os.ReadFile(m.GoMod) // the go command has just read it
	if file, err := modfile.ParseLax(m.GoMod, text, nil); err == nil {
		ignores = file.Ignore
	}
	return func(dir string) bool {
		below := filepath.ToSlash(strings.TrimPrefix(dir, m.Dir)) + "/"
		return slices.ContainsFunc(ignores, func(ignore *modfile.Ignore) bool {
			path, rooted := strings.CutPrefix(ignore.Path, "./")
			at := strings.Index(below, "/"+strings.Trim(path, "/")+"/")
			return at == 0 || at > 0 && !rooted
		})
	}
}

// wildcard compiles a pattern of the go command, in which "x/..." matches x too.
func wildcard(pattern string) *regexp.Regexp {
	expr := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD")), `\.\.\.`, `.*`)
	if parent, ok := strings.CutSuffix(expr, `/.*`); ok {
		expr = parent + `(/.*)?`
	}
	return regexp.MustCompile(`^` + expr + `$`)
}

func hasMarkedFile(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if ext := filepath.Ext(entry.Name()); ext != ".go" && ext != ".c" {
			return false
		}
		src, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		return IsGenerated(entry.Name(), src) || analysis.HasDirectives(src)
	})
}
