package analysis

import (
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// A directive is a well-formed //lua: comment in a place where it can stand.
type directive struct {
	*ast.Comment
	file  *ast.File
	name  string
	args  []argument // less the flags
	flags []string
	// on is the *ast.FuncDecl, *ast.TypeSpec or *ast.ValueSpec below it, or the
	// *ast.Field of an interface's method. A
	// directive above a group is repeated for each member.
	on ast.Node
}

// An argument is a word of a directive.
type argument struct {
	span
	text string // unquoted
}

// A form says how a directive is written, and where.
type form struct {
	usage    string
	min, max int    // arguments; a max below zero is no limit
	above    string // for messages
	fits     func(ast.Node) bool
	flags    []string
}

func (f form) takes(n int) bool { return n >= f.min && (n <= f.max || f.max < 0) }

var siteFlags = []string{"-json", "-raise", "-strict"}

var forms = map[string]form{
	"invoke":    {"//lua:invoke module method", 2, 2, "a function", isA[*ast.FuncDecl], siteFlags},
	"run":       {"//lua:run module [function]", 1, 2, "a function", isA[*ast.FuncDecl], siteFlags},
	"config":    {"//lua:config module", 1, 1, "a function", isA[*ast.FuncDecl], nil},
	"scripts":   {usage: "//lua:scripts dir", min: 1, max: 1},
	"registry":  {"//lua:registry", 0, 0, "a package-level var", isA[*ast.ValueSpec], nil},
	"interface": {"//lua:interface", 0, 0, "a package-level interface type", isA[*ast.TypeSpec], nil},
	"optional":  {"//lua:optional", 0, 0, "a method of a package-level interface type", isA[*ast.Field], nil},
	"export": {"//lua:export [package.Name ...]", 0, -1, "a package-level func, type, const or var",
		func(n ast.Node) bool { return !isA[*ast.Field](n) }, []string{"-async", "-return"}},
	"hotfix": {"//lua:hotfix", 0, 0, "a function, a method or a package-level type",
		func(n ast.Node) bool { return isA[*ast.FuncDecl](n) || isA[*ast.TypeSpec](n) }, nil},
}

func isSite(name string) bool {
	return name == string(Invoke) || name == string(Run) || name == string(Config)
}

var directiveNames = slices.Sorted(maps.Keys(forms))

func isA[T ast.Node](n ast.Node) bool {
	_, ok := n.(T)
	return ok
}

const prefix = "//lua:"

func (c *checker) readDirectives(file *ast.File) {
	var documented map[*ast.CommentGroup][]ast.Node
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if !strings.Contains(comment.Text, ":") {
				continue
			}
			match := lookalike.FindStringSubmatch(comment.Text)
			if match == nil {
				continue
			}
			if documented == nil {
				documented = docTargets(file)
			}
			d := &directive{Comment: comment, file: file, name: match[1]}
			if _, known := forms[d.name]; known && match[0] == prefix+d.name {
				c.accept(d, group, documented[group])
			} else {
				c.checkLookalike(d, match[0], documented[group])
			}
		}
	}
}

// docTargets maps the doc comments of package-level declarations to what they document.
func docTargets(file *ast.File) map[*ast.CommentGroup][]ast.Node {
	targets := map[*ast.CommentGroup][]ast.Node{}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			targets[decl.Doc] = []ast.Node{decl}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					targets[spec.Doc] = []ast.Node{spec}
					if literal, ok := spec.Type.(*ast.InterfaceType); ok {
						for _, method := range literal.Methods.List {
							if method.Names != nil {
								targets[method.Doc] = []ast.Node{method}
							}
						}
					}
				case *ast.ValueSpec:
					targets[spec.Doc] = []ast.Node{spec}
				default:
					continue
				}
				targets[decl.Doc] = append(targets[decl.Doc], spec)
			}
		}
	}
	return targets
}

// withoutRemark cuts a trailing "// ..." off a directive.
func withoutRemark(text string) string {
	if i := remark.FindStringIndex(text); i != nil {
		return text[:i[0]]
	}
	return text
}

var remark = regexp.MustCompile(`\s+//`)

// accept parses a directive with a known name, and records it if it is in place.
func (c *checker) accept(d *directive, group *ast.CommentGroup, targets []ast.Node) {
	form := forms[d.name]
	parsed, _ := ast.ParseDirective(d.Pos(), withoutRemark(d.Text))
	args, err := parsed.ParseArgs()
	if err != nil || parsed.Name != d.name {
		c.errorf(d, "malformed directive; want %s", form.usage)
		return
	}
	for i, arg := range args {
		written := parsed.Args[arg.Pos-parsed.ArgsPos:]
		if i+1 < len(args) {
			written = written[:args[i+1].Pos-arg.Pos]
		}
		d.args = append(d.args, argument{span{arg.Pos, arg.Pos + token.Pos(len(strings.TrimSpace(written)))}, arg.Arg})
	}
	if !c.takeFlags(d, form) {
		return
	}
	if !form.takes(len(d.args)) {
		c.errorf(d, "malformed directive; want %s", form.usage)
		return
	}

	if form.fits == nil || d.name == "export" && len(d.args) > 0 {
		c.directives = append(c.directives, d)
		return
	}
	if len(targets) == 0 || !form.fits(targets[0]) {
		c.report("", d, fmt.Sprintf("misplaced %s%s: it must be directly above %s", prefix, d.name, form.above), closeGap(d, group)...)
		return
	}
	for _, target := range targets {
		if c.unique(d, target) {
			each := *d
			each.on = target
			c.directives = append(c.directives, &each)
		}
	}
}

// unique reports whether d is the first of its kind on the target.
func (c *checker) unique(d *directive, target ast.Node) bool {
	for _, other := range slices.Backward(c.directives) {
		if other.file != d.file {
			break
		}
		if other.on != target || other.name != d.name && !(isSite(other.name) && isSite(d.name)) {
			continue
		}
		var fixes []analysis.SuggestedFix
		if strings.TrimSpace(withoutRemark(other.Text)) == strings.TrimSpace(withoutRemark(d.Text)) {
			fixes = append(fixes, replace("Remove the duplicate", c.lineOf(d), ""))
		}
		c.report("", d, "duplicate directive: this declaration already has "+strings.TrimSpace(withoutRemark(other.Text)), fixes...)
		return false
	}
	return true
}

// lineOf returns the range of a comment and of the line end that follows it.
func (c *checker) lineOf(d *directive) span {
	file := c.Fset.File(d.Pos())
	if line := file.PositionFor(d.Pos(), false).Line; line < file.LineCount() {
		return span{d.Pos(), file.LineStart(line + 1)}
	}
	return span{d.Pos(), d.End()}
}

// closeGap offers to remove the blank lines between a directive and the
// declaration that it was meant for.
func closeGap(d *directive, group *ast.CommentGroup) []analysis.SuggestedFix {
	i := slices.IndexFunc(d.file.Decls, func(decl ast.Decl) bool { return decl.End() > d.Pos() })
	if i < 0 || d.file.Decls[i].Pos() < d.Pos() || d.Pos() < d.file.Package {
		return nil
	}
	fn, ok := d.file.Decls[i].(*ast.FuncDecl)
	if !ok || fn.Body != nil || !forms[d.name].fits(fn) {
		return nil
	}
	next := fn.Pos()
	if fn.Doc != nil {
		next = fn.Doc.Pos()
	}
	if slices.ContainsFunc(d.file.Comments, func(g *ast.CommentGroup) bool { return g.Pos() > group.End() && g.Pos() < next }) {
		return nil
	}
	return []analysis.SuggestedFix{replace("Attach it to "+fn.Name.Name, span{group.End(), next}, "\n")}
}

// respell returns the fix that changes an argument to text, unless that is empty.
func respell(arg argument, text string) []analysis.SuggestedFix {
	if text == "" {
		return nil
	}
	written := text
	if strings.ContainsAny(text, " \t\"`") {
		written = strconv.Quote(text)
	}
	return []analysis.SuggestedFix{replace("Write "+text, arg, written)}
}
