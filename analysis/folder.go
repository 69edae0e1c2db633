package analysis

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/luaweave/luaweave/internal/script"
	"github.com/luaweave/luaweave/internal/tool/disk"
)

// A folder is what was found in a folder of scripts. Paths are relative to it,
// with slashes.
type folder struct {
	*Scripts
	disk     disk.Overlay
	pkgDir   string            // absolute
	scripts  []string          // sorted
	leftOut  map[string]string // why a file or a folder is not among the scripts
	refused  []string          // the files that are left out only because go:embed cannot take them
	linked   []string          // symbolic links, which only a folder that is not embedded follows
	misnamed []string          // files that would be scripts but for an extension such as .LUA or .lua.txt
	broken   bool              // it could not be read, which was reported
}

func (c *checker) checkFolders() {
	var main, test *directive
	for _, d := range c.all("scripts") {
		slot := &main
		if c.isTest(d.file) {
			slot = &test
		}
		if *slot != nil {
			c.errorf(d, "duplicate //lua:scripts: the scripts are already in %s", (*slot).args[0].text)
		} else {
			*slot = d
		}
	}
	switch first := slices.IndexFunc(c.directives, func(d *directive) bool { return !c.isTest(d.file) }); {
	case main != nil:
		c.addFolder(main, true)
	case first >= 0:
		c.addFolder(c.directives[first], false)
	case test == nil:
		c.addFolder(c.directives[0], false)
	}
	if test != nil && (len(c.folders) == 0 || path.Clean(test.args[0].text) != c.folders[0].Dir) {
		c.addFolder(test, true)
	}
}

// addFolder adds the folder that d names, or else the package's own.
func (c *checker) addFolder(d *directive, explicit bool) {
	s := &Scripts{Decl: c.decl(d.file, d.Pos()), Explicit: explicit, Dir: "."}
	at := span{d.Pos(), d.End()}
	if explicit {
		s.Dir, at = path.Clean(d.args[0].text), d.args[0].span
	}
	s.Embedded = fs.ValidPath(s.Dir)
	f := &folder{Scripts: s, disk: c.disk, pkgDir: c.result.Dir, leftOut: map[string]string{}}
	c.folders, c.result.Scripts = append(c.folders, f), append(c.result.Scripts, s)

	err := f.checkRoot()
	if err == nil {
		err = f.scan(".")
	}
	if err != nil {
		c.errorf(at, "scripts folder %s: %v", s.Dir, err)
		f.broken = true
		return
	}
	if !s.Embedded && !c.wantsRegistry() {
		c.errorf(at, "scripts folder %s is outside the package, so it cannot be embedded; add a //lua:registry whose Options.Scripts supplies it", s.Dir)
	}
	slices.Sort(f.scripts)
	s.Names = f.scripts
	s.stamp("scripts "+strconv.Quote(s.Dir), nil)
	if s.Embedded {
		for _, name := range f.scripts {
			s.Files = append(s.Files, path.Join(s.Dir, name))
			s.Stamps = append(s.Stamps, scriptStamp(s.Files[len(s.Files)-1]))
		}
	}
}

// checkRoot returns why the folder cannot hold the package's scripts.
func (f *folder) checkRoot() error {
	if path.IsAbs(f.Dir) || filepath.VolumeName(f.Dir) != "" || strings.Contains(f.Dir, `\`) {
		return errors.New("want a path relative to the package, with slashes")
	}
	switch mode, err := f.disk.Stat(f.file(".")); {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("no such folder")
	case err != nil:
		return err
	case !mode.IsDir():
		return errors.New("not a folder")
	}
	for name := f.Dir; f.Embedded && name != "."; name = path.Dir(name) {
		mode, err := f.disk.Lstat(filepath.Join(f.pkgDir, filepath.FromSlash(name)))
		if err != nil {
			return err
		}
		if why := f.unembeddable(name, mode); why != "" {
			return errors.New(name + " " + why)
		}
	}
	return nil
}

// optionLike matches the paths that the go command will not hand to a tool.
var optionLike = regexp.MustCompile(`^(_cgo_|[^\w.[:^ascii:]])`)

// unembeddable returns why go:embed refuses a file or folder of the package, or "".
func (f *folder) unembeddable(name string, mode fs.FileMode) string {
	switch base := path.Base(name); {
	case mode&fs.ModeSymlink != 0:
		return "is a symbolic link, which go:embed cannot take"
	case !mode.IsDir() && !mode.IsRegular():
		return "is no regular file, which go:embed cannot take"
	case module.CheckFilePath(base) != nil || optionLike.MatchString(name) || slices.Contains([]string{".bzr", ".git", ".hg", ".svn"}, base):
		return "has a name that go:embed cannot take"
	case mode.IsDir() && f.disk.Exists(filepath.Join(f.pkgDir, filepath.FromSlash(name), "go.mod")):
		return "is another Go module, which go:embed cannot reach into"
	}
	return ""
}

var nearlyScript = regexp.MustCompile(`(?i)\.lua(\.txt)?$`)

// scan adds the scripts at and below dir.
func (f *folder) scan(dir string) error {
	entries, err := f.disk.ReadDir(f.file(dir))
	if err != nil {
		return err
	}
	bases := slices.Sorted(maps.Keys(entries))
	isGo := func(base string) bool { return !entries[base].IsDir() && strings.HasSuffix(base, ".go") }
	if f.Dir == "." && dir != "." && slices.ContainsFunc(bases, isGo) {
		f.leftOut[dir] = "is another Go package"
		return nil
	}
	for _, base := range bases {
		name, mode := path.Join(dir, base), entries[base]
		isScript := !mode.IsDir() && strings.HasSuffix(name, ".lua")
		if !isScript && !mode.IsDir() && mode&fs.ModeSymlink == 0 {
			if nearlyScript.MatchString(base) {
				f.misnamed = append(f.misnamed, name)
			}
			continue
		}
		switch why := f.excludes(name, mode); {
		case why != "":
			f.leftOut[name] = why
			if isScript && why == f.unembeddable(path.Join(f.Dir, name), mode) {
				f.refused = append(f.refused, name)
			}
		case isScript:
			f.scripts = append(f.scripts, name)
		case mode.IsDir():
			// A stray folder, such as a database's volume, need not be readable.
			if err := f.scan(name); errors.Is(err, fs.ErrPermission) && !f.Explicit {
				f.leftOut[name] = "cannot be read"
			} else if err != nil {
				return err
			}
		default:
			f.linked = append(f.linked, name)
		}
	}
	return nil
}

// excludes returns why a file or folder is not among the scripts, or "".
func (f *folder) excludes(name string, mode fs.FileMode) string {
	switch base := path.Base(name); {
	case strings.HasPrefix(base, "."):
		return "is hidden"
	case strings.HasSuffix(base, script.DefinitionSuffix):
		return "holds definitions for editors"
	case strings.HasSuffix(base, script.TestSuffix):
		return "is a test, which no build embeds"
	case f.Dir == "." && base == "testdata":
		return "is left out unless //lua:scripts names it"
	case base == "vendor" && f.disk.Exists(filepath.Join(f.file(name), "modules.txt")):
		return "holds other Go modules"
	case f.Embedded:
		return f.unembeddable(path.Join(f.Dir, name), mode)
	}
	return ""
}

func (f *folder) file(name string) string {
	return filepath.Join(f.pkgDir, filepath.FromSlash(path.Join(f.Dir, name)))
}

// has reports whether name is one of the scripts. Case matters, as it does once
// they are embedded, whatever the file system thinks.
func (f *folder) has(name string) bool {
	if _, found := slices.BinarySearch(f.scripts, name); found {
		return true
	}
	return slices.ContainsFunc(f.linked, func(link string) bool { return strings.HasPrefix(name, link+"/") }) && f.disk.Exists(f.file(name))
}

// whyLeftOut explains a file that is on disk but not among the scripts, or returns "".
func (f *folder) whyLeftOut(name string) string {
	_, err := f.disk.Lstat(f.file(name))
	for part := name; part != "." && err == nil; part = path.Dir(part) {
		if why := f.leftOut[part]; why != "" {
			return path.Join(f.Dir, part) + " " + why
		}
	}
	return ""
}

// whyMisnamed explains a file that would hold the module but for its extension, or returns "".
func (f *folder) whyMisnamed(module string) string {
	for _, name := range f.misnamed {
		meant := nearlyScript.ReplaceAllString(name, ".lua")
		if name == module || slices.ContainsFunc(script.Paths(module), func(p string) bool { return strings.EqualFold(p, meant) }) {
			return fmt.Sprintf("the name of %s does not end in .lua, in lower case; rename it to %s", path.Join(f.Dir, name), path.Base(meant))
		}
	}
	return ""
}
