package analysis

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// stamp sets the one stamp of the declaration known as what: a fingerprint, then what.
func (d *Decl) stamp(what string, graph *bridgecatalog.Graph, details ...string) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q\n", what, details)
	if graph != nil {
		fmt.Fprint(hash, graph)
	}
	d.Stamps = []string{fmt.Sprintf("%s%x %s", stampPrefix, hash.Sum(nil)[:6], what)}
}

// scriptStamp records that a script is embedded. It has no fingerprint, since the
// go command itself notices a change of contents.
func scriptStamp(file string) string { return stampPrefix + "- script " + strconv.Quote(file) }

// subject returns what a stamp is the stamp of.
func subject(stamp string) string {
	_, what, _ := strings.Cut(strings.TrimPrefix(stamp, stampPrefix), " ")
	return what
}

// Decls returns all the package's declarations.
func (p *Package) Decls() []*Decl {
	var decls []*Decl
	if p.Registry != nil {
		decls = append(decls, &p.Registry.Decl)
	}
	for _, s := range p.Scripts {
		decls = append(decls, &s.Decl)
	}
	for _, s := range p.Sites {
		decls = append(decls, &s.Decl)
	}
	for _, i := range p.Interfaces {
		decls = append(decls, &i.Decl)
	}
	for _, e := range p.Exports {
		decls = append(decls, &e.Decl)
	}
	for _, h := range p.Hotfixes {
		decls = append(decls, &h.Decl)
	}
	return decls
}

// checkStamps compares the declarations with what generated files, if the
// package has any, were made from.
func (c *checker) checkStamps() {
	if len(c.generated) == 0 {
		return
	}
	stale := func(pos token.Pos, message string) {
		c.report(CategoryStale, span{pos, pos}, message+"; run `luaweave generate`")
	}
	var found []*ast.Comment
	lines, subjects := map[string]bool{}, map[string]bool{}
	for _, file := range c.generated {
		for comment := range comments(file) {
			if strings.HasPrefix(comment.Text, stampPrefix) {
				found = append(found, comment)
				lines[comment.Text], subjects[subject(comment.Text)] = true, true
			}
		}
	}
	// The stamps were made without cgo's help, so with it the types may differ.
	seesC := slices.ContainsFunc(c.result.Files, c.translated)
	declared := map[string]bool{}
	for _, d := range c.result.Decls() {
		for _, stamp := range d.Stamps {
			what := subject(stamp)
			declared[what] = true
			switch {
			case lines[stamp], subjects[what] && seesC:
			case subjects[what]:
				stale(d.Pos, "the generated code for "+what+" is stale")
			case strings.HasPrefix(what, "script "):
				stale(d.Pos, what+" is not embedded yet")
			default:
				stale(d.Pos, "there is no generated code for "+what)
			}
		}
	}
	for _, comment := range found {
		if what := subject(comment.Text); !declared[what] {
			// Many drivers hide what is reported in generated files.
			pos := comment.Pos()
			if len(c.result.Files) > 0 {
				pos = c.result.Files[0].Name.Pos()
			}
			stale(pos, "the generated code still has "+what+", which is gone")
		}
	}
}
