package analysis

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/script"
	"github.com/luaweave/luaweave/internal/spell"
	"github.com/luaweave/luaweave/internal/tool/luasource"
)

// A library is the scripts that some sites can see, each parsed when first needed.
type library struct {
	*checker
	folders   []*folder
	sites     []*Site
	parsed    map[string]*luasource.Script // by absolute path
	files     map[*luasource.Script]string
	outlines  map[reading]*luasource.Outline
	functions map[*Site]*luasource.Function // where there is only one that a site can call
	whole     *luasource.Outline            // of all the sites' modules together
}

// A reading is of one script, with those that it requires or alone.
type reading struct {
	root  *luasource.Script
	alone bool
}

// checkScripts checks each site against its script.
func (c *checker) checkScripts() {
	if slices.ContainsFunc(c.folders, func(f *folder) bool { return f.broken }) {
		return
	}
	parsed, files := map[string]*luasource.Script{}, map[*luasource.Script]string{}
	native, reported := c.native(), map[*luasource.Script]bool{}
	functions := map[*Site]*luasource.Function{}
	// A program's sites must be sound without the scripts that its tests add.
	var l *library
	for _, test := range []bool{false, true} {
		l = &library{checker: c, parsed: parsed, files: files, functions: functions, outlines: map[reading]*luasource.Outline{}}
		l.folders = slices.DeleteFunc(slices.Clone(c.folders), func(f *folder) bool { return f.Test && !test })
		l.sites = slices.DeleteFunc(slices.Clone(c.bound), func(s *Site) bool { return s.Test != test })
		for _, s := range l.sites {
			if root := l.module(s); root != nil {
				s.Script = files[root]
				if !native {
					l.checkSyntax(s, root, reported)
				}
				l.checkFunction(s, root)
			}
		}
	}
	// A declaration with a fault is not in the result, so its names would seem missing.
	if !c.failed && !c.options.FaultsOnly {
		l.checkTypos()
	}
}

// resolve returns the script of a module, or nil.
func (l *library) resolve(module string) *luasource.Script {
	for _, name := range script.Paths(module) {
		for _, f := range l.folders {
			if !f.has(name) {
				continue
			}
			file := f.file(name)
			if l.parsed[file] == nil {
				text, err := l.disk.ReadFile(file)
				s := luasource.Parse(path.Join(f.Dir, name), text)
				if err != nil {
					s.Err = err
				}
				l.parsed[file], l.files[s] = s, file
			}
			return l.parsed[file]
		}
	}
	return nil
}

func (l *library) outline(r reading) *luasource.Outline {
	if l.outlines[r] == nil {
		resolve := l.resolve
		if r.alone {
			resolve = func(string) *luasource.Script { return nil }
		}
		l.outlines[r] = luasource.Read(resolve, r.root)
	}
	return l.outlines[r]
}

func (l *library) wholeOutline() *luasource.Outline {
	if l.whole == nil {
		var roots []*luasource.Script
		for _, s := range l.bound {
			if script := l.resolve(s.Module); script != nil {
				roots = append(roots, script)
			}
		}
		l.whole = luasource.Read(l.resolve, roots...)
	}
	return l.whole
}

// module returns the script of a site. It returns nil if that is not known at
// build time, and reports it if it should be.
func (l *library) module(s *Site) *luasource.Script {
	arg := s.directive.args[0]
	if s.ModuleParam >= 0 {
		// The site may ask for any script, so none may go missing unseen.
		for _, f := range l.folders {
			for _, name := range f.refused {
				l.errorf(arg, "%s: %s", s.Func.Name(), f.whyLeftOut(name))
			}
			f.refused = nil
			for _, name := range f.misnamed {
				l.report(CategorySuspect, arg, s.Func.Name()+": "+f.whyMisnamed(name))
			}
		}
		return nil
	}
	if root := l.resolve(s.Module); root != nil || s.Kind == Invoke && luasource.IsBuiltIn(s.Module) {
		return root
	}
	if l.wantsRegistry() && !slices.ContainsFunc(l.folders, func(f *folder) bool { return f.Explicit }) {
		return nil
	}

	var tried, modules []string
	for _, f := range l.folders {
		for _, name := range script.Paths(s.Module) {
			if why := cmp.Or(f.whyLeftOut(name), f.whyMisnamed(s.Module)); why != "" {
				l.errorf(arg, "%s: module %q is not among the scripts: %s", s.Func.Name(), s.Module, why)
				return nil
			}
			tried = append(tried, path.Join(f.Dir, name))
		}
		for _, name := range f.scripts {
			if !strings.HasSuffix(s.Module, ".lua") {
				name = script.Module(name)
			}
			modules = append(modules, name)
		}
	}
	near := spell.Nearest(s.Module, modules)
	if i := slices.IndexFunc(modules, func(m string) bool {
		return strings.HasSuffix(m, "."+s.Module) || strings.HasSuffix(m, "/"+s.Module)
	}); i >= 0 {
		near = modules[i] // it is there, in a subfolder
	}
	message := fmt.Sprintf("%s: no module %q: there is no %s", s.Func.Name(), s.Module, strings.Join(tried, " or "))
	if near != "" {
		message += fmt.Sprintf("; did you mean %q?", near)
	}
	l.report("", arg, message, respell(arg, near)...)
	return nil
}

// checkSyntax reports the scripts that the site reaches and that do not compile,
// each at the first site that does.
func (l *library) checkSyntax(s *Site, root *luasource.Script, reported map[*luasource.Script]bool) {
	arg := s.directive.args[0]
	if root.Err != nil && !reported[root] {
		reported[root] = true
		l.errorf(arg, "%v", root.Err)
	}
	for _, r := range l.wholeOutline().Requires(root) {
		if r.To.Err == nil || reported[r.To] {
			continue
		}
		category := ""
		if r.Guarded {
			category = CategorySuspect
		} else {
			reported[r.To] = true
		}
		l.report(category, arg, fmt.Sprintf("%v (required at %s:%d)", r.To.Err, r.From.Name, r.Line))
	}
}

func (l *library) checkFunction(s *Site, root *luasource.Script) {
	if s.isChunk() || s.MethodParam >= 0 || root.Err != nil {
		return
	}
	find := func(o *luasource.Outline) luasource.Finding {
		if s.Kind == Run {
			return o.Global(root, s.Method)
		}
		return o.Method(root, s.Path.Path)
	}
	// Most modules define their own functions, which spares reading all that each requires.
	found := find(l.outline(reading{root, true}))
	if found.Function == nil {
		found = find(l.outline(reading{root, false}))
	}
	switch {
	// Another site's module may add to a table of root's, as a plug-in does. It
	// cannot add to root's captured globals.
	case found.Missing && (s.Kind == Run || !l.wholeOutline().Assigns(root, s.Path.Path)):
		l.reportMissing(s, root, found)
	case found.Function != nil:
		l.functions[s] = found.Function
		s.Script, s.Line = l.files[found.Function.Script], found.Function.Line
		if s.Signature != nil {
			l.checkCall(s, found.Function)
		}
	}
}

func (l *library) reportMissing(s *Site, root *luasource.Script, found luasource.Finding) {
	arg, keys := s.directive.args[1], s.Path.Path
	name, want := strings.Join(keys[:found.Step+1], "."), "function"
	if found.Step < len(keys)-1 {
		want = "table"
	} else if s.Kind == Run {
		want = "global function"
	}
	if found.Type != "" {
		l.errorf(arg, "%s has no %s %q: that is a %s", root.Name, want, name, found.Type)
		return
	}
	message := fmt.Sprintf("%s has no %s %q", root.Name, want, name)
	switch near := spell.Nearest(keys[found.Step], found.Names); {
	case found.Local:
		l.errorf(arg, "%s: the one that it defines is local", message)
	case found.Global && len(keys) == 1:
		l.errorf(arg, "%s: the one that it defines is global, and not in the table that it returns", message)
	case near == "":
		l.errorf(arg, "%s", message)
	default:
		meant := script.Method{Path: slices.Clone(keys), Self: s.Path.Self}
		meant.Path[found.Step] = near
		message += fmt.Sprintf("; did you mean %q?", strings.Join(meant.Path[:found.Step+1], "."))
		l.report("", arg, message, respell(arg, formatMethod(meant))...)
	}
}

func formatMethod(m script.Method) string {
	if last := len(m.Path) - 1; m.Self {
		return strings.Join(m.Path[:last], ".") + ":" + m.Path[last]
	}
	return strings.Join(m.Path, ".")
}
