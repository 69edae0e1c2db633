package weaver

import (
	"cmp"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/buildtag"
	"github.com/luaweave/luaweave/internal/tool/load"
)

// A plan sorts one package's declarations into groups, a build at a time.
//
// A declaration's region is the set of builds that agree with the loaded one on
// every constraint that the declaration depends on. Declarations with equal
// regions make a group, and the plan is complete when each declaration's regions
// cover all the builds that have its file.
type plan struct {
	*folder
	survey *surveyor

	unseen  []*source // files that may declare something, and that no build has had
	tracked map[declarationID]*progress
	groups  map[groupKey]*group
	// constraints are those of the files with declarations, by whether they are
	// in the external test package.
	constraints map[bool][]buildtag.Expr

	problems []load.Problem
	doubtful []load.Problem // of declarations that were left out of a build that does not compile
	// seenIn holds the first build that had each of those.
	seenIn map[load.Problem]buildtag.Build
}

// A declarationID identifies a declaration across builds.
type declarationID struct {
	path   string
	offset int
	kind   string // one name may have two directives
}

type progress struct {
	own   buildtag.Expr   // the constraint of its file
	terms []buildtag.Expr // all that it is known to depend on
	rest  buildtag.Expr   // the builds that no region covers yet
}

type groupKey struct {
	part       part
	constraint string
}

func newPlan(dir string, survey *surveyor) (*plan, error) {
	f, err := readFolder(&load.Package{Dir: dir}, nil)
	if err != nil {
		return nil, err
	}
	// Any method may be one of a //lua:hotfix type.
	hotfix := slices.ContainsFunc(f.sources, func(s *source) bool { return s.marked && hasComment(s.syntax, "//lua:hotfix") })
	unseen := slices.DeleteFunc(slices.Clone(f.sources), func(s *source) bool {
		return !s.marked && !(hotfix && slices.ContainsFunc(functions(s.syntax), func(f *ast.FuncDecl) bool { return f.Recv != nil }))
	})
	return &plan{
		folder: f, survey: survey, unseen: unseen,
		tracked: map[declarationID]*progress{}, groups: map[groupKey]*group{}, constraints: map[bool][]buildtag.Expr{},
		seenIn: map[load.Problem]buildtag.Build{},
	}, nil
}

// lacking returns constraints on the builds that are still to be loaded.
func (p *plan) lacking() []buildtag.Expr {
	var wanted []buildtag.Expr
	for _, s := range p.unseen {
		wanted = append(wanted, s.constraint)
	}
	for _, t := range p.tracked {
		wanted = append(wanted, t.rest)
	}
	return buildtag.Sorted(wanted)
}

// next returns a build that the plan needs, and whether there is one.
func (p *plan) next() (buildtag.Build, bool, error) {
	for _, x := range p.lacking() {
		if build, ok, err := buildtag.Find(x); ok || err != nil {
			return build, ok, err
		}
	}
	return buildtag.Build{}, false, nil
}

func (p *plan) wants(build buildtag.Build) bool {
	return slices.ContainsFunc(p.lacking(), build.Satisfies)
}

func (p *plan) isOf(loaded *load.Package) bool { return loaded.Dir == p.dir }

// add takes what is new from the package as one build has it.
func (p *plan) add(program *load.Program, build buildtag.Build) error {
	loaded := new(load.Package) // if the build has none of its directives
	if i := slices.IndexFunc(program.Packages, p.isOf); i >= 0 {
		loaded = program.Packages[i]
	}
	p.path, p.name = cmp.Or(p.path, loaded.Path), cmp.Or(p.name, loaded.Name)
	p.unseen = slices.DeleteFunc(p.unseen, func(s *source) bool { return build.Satisfies(s.constraint) })

	var present []declarationID
	for _, unit := range loaded.Units() {
		part := partOf(loaded, unit)
		for _, d := range declarations(unit, part) {
			at := declarationID{unit.Path(d.Pos), unit.Fset.Position(d.Pos).Offset, d.kind}
			if d.object != nil {
				present = append(present, at)
			}
			if err := p.assign(d, at, unit, part, build); err != nil {
				return err
			}
		}
	}
	// A declaration that this build should have had is of no use in its region,
	// where a type is undefined, say.
	for _, t := range p.tracked {
		if build.Satisfies(t.rest) {
			if _, err := t.cover(build, t.terms); err != nil {
				return err
			}
		}
	}

	for _, problem := range load.Faults([]*load.Package{loaded}) {
		if _, seen := p.seenIn[problem]; !seen {
			p.seenIn[problem] = build
		}
		switch {
		case problem.Category == load.CategoryGo:
		case loaded.IllTyped && !slices.ContainsFunc(present, p.declarationAt(problem.Position)):
			p.doubtful = append(p.doubtful, problem)
		default:
			p.problems = append(p.problems, problem)
		}
	}
	return nil
}

// assign puts d into the group for its region, unless it is there already.
func (p *plan) assign(d declaration, at declarationID, unit *load.Unit, part part, build buildtag.Build) error {
	own := p.source(at.path).constraint
	p.constraints[part == externalPart] = append(p.constraints[part == externalPart], own)

	var region buildtag.Expr
	if d.object != nil {
		if p.tracked[at] == nil {
			p.tracked[at] = &progress{own: own, rest: own}
		}
		t := p.tracked[at]
		if !build.Satisfies(t.rest) {
			return nil
		}
		terms, err := p.survey.dependencies(unit, d)
		if err != nil {
			return err
		}
		if region, err = t.cover(build, terms); err != nil {
			return err
		}
	}

	key := groupKey{part, buildtag.String(region)}
	if p.groups[key] == nil {
		p.groups[key] = &group{unit: unit, part: part, constraint: region}
	}
	switch g := p.groups[key]; {
	case g.unit == unit:
		g.decls = append(g.decls, d.Decl)
	case !slices.ContainsFunc(g.decls, func(other *analysis.Decl) bool { return slices.Equal(other.Stamps, d.Stamps) }):
		p.problems = append(p.problems, load.Problem{
			Position: unit.Fset.Position(d.Pos),
			Message:  "generated files serve every build, but this " + d.kind + " is not the same in all; declare it in a file with no build constraint",
		})
	}
	return nil
}

// cover marks as done the region of the build, and returns it.
func (t *progress) cover(build buildtag.Build, terms []buildtag.Expr) (buildtag.Expr, error) {
	region, err := build.Region(append(slices.Clone(terms), t.own))
	t.terms = buildtag.Sorted(slices.Concat(t.terms, terms))
	t.rest = buildtag.And(t.rest, buildtag.Not(region))
	return region, err
}

// declarationAt returns a test for what is declared by the Go declaration that holds position.
func (p *plan) declarationAt(position token.Position) func(declarationID) bool {
	from, to := p.enclosing(position)
	return func(at declarationID) bool {
		return at.path == position.Filename && from <= at.offset && at.offset < to
	}
}

// faults returns the problems that other builds than the host showed. A package
// need not compile everywhere, but each declaration must be sound somewhere.
// Likewise an import need not have an exported name everywhere.
func (p *plan) faults() []load.Problem {
	sound := slices.Collect(maps.Keys(p.tracked))
	faults := append(p.problems, slices.DeleteFunc(p.doubtful, func(problem load.Problem) bool {
		return slices.ContainsFunc(sound, p.declarationAt(problem.Position))
	})...)
	faults = slices.DeleteFunc(faults, func(problem load.Problem) bool {
		return p.tracked[declarationID{problem.Position.Filename, problem.Position.Offset, foreignExport}] != nil
	})
	for i, problem := range faults {
		if build, ok := p.seenIn[problem]; ok {
			faults[i].Message += " (with " + build.String() + ")"
		}
	}
	return faults
}

func hasComment(file *ast.File, text string) bool {
	return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
		return slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, text) })
	})
}

// sortedGroups returns the groups in the order to emit them. Those with no
// constraint of their own come first, and get that of the package as a whole: a
// generated file must not bring a package into a build that has none of it.
func (p *plan) sortedGroups() []*group {
	var groups []*group
	for _, key := range slices.SortedFunc(maps.Keys(p.groups), func(a, b groupKey) int {
		return cmp.Or(cmp.Compare(a.part, b.part), cmp.Compare(a.constraint, b.constraint))
	}) {
		g := p.groups[key]
		g.name = describe(g.constraint)
		if g.constraint == nil {
			g.constraint = buildtag.Or(p.constraints[g.part == externalPart]...)
		}
		last := len(groups) - 1
		if last >= 0 && groups[last].unit == g.unit && buildtag.String(groups[last].constraint) == key.constraint {
			groups[last].decls = append(groups[last].decls, g.decls...)
		} else {
			groups = append(groups, g)
		}
	}
	return groups
}
