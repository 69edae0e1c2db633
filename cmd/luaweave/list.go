package main

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/tool/load"
)

// An entry is one line of luaweave list.
type entry struct {
	Kind      string   `json:"kind"` // invoke, run, config, interface, export, method, hotfix or omitted
	Package   string   `json:"package"`
	Name      string   `json:"name"`
	File      string   `json:"file"`
	Line      int      `json:"line"`
	Column    int      `json:"column"`
	Signature string   `json:"signature,omitempty"` // a Go type
	Flags     []string `json:"flags,omitempty"`

	Module     string `json:"module,omitempty"`
	Function   string `json:"function,omitempty"`
	Script     string `json:"script,omitempty"`
	ScriptLine int    `json:"scriptLine,omitempty"`

	Reason string `json:"reason,omitempty"`
}

func list(j *job) error {
	roots, err := j.roots()
	if err != nil {
		return err
	}
	entries := []entry{}
	for _, p := range roots {
		// Test has all that Plain has.
		for _, unit := range []*load.Unit{cmp.Or(p.Test, p.Plain), p.External} {
			if unit != nil {
				entries = append(entries, entriesOf(unit.Package)...)
			}
		}
	}
	if j.line.Bool("json") {
		return printJSON(entries)
	}
	for _, e := range entries {
		fmt.Println(e)
	}
	return nil
}

func (e entry) String() string {
	text := fmt.Sprintf("%s:%d:%d: %s %s", short(e.File), e.Line, e.Column, strings.Join(append([]string{e.Kind}, e.Flags...), " "), e.Name)
	if e.Signature != "" {
		text += " " + e.Signature
	}
	if e.Reason != "" {
		text += ": " + e.Reason
	}
	if e.Module != "" {
		text += strings.TrimSuffix(" => "+e.Module+" "+e.Function, " ")
	}
	if e.Script != "" {
		text += " (" + token.Position{Filename: short(e.Script), Line: e.ScriptLine}.String() + ")"
	}
	return text
}

// entriesOf lists a package in source order. A type is followed by its methods that
// have flags, and by what it leaves out.
func entriesOf(p *analysis.Package) []entry {
	var entries []entry
	add := func(kind, name string, pos token.Pos, t types.Type) *entry {
		at := p.Fset.Position(pos)
		e := entry{Kind: kind, Package: p.Types.Path(), Name: name, File: at.Filename, Line: at.Line, Column: at.Column}
		if t != nil {
			e.Signature = types.TypeString(t, func(other *types.Package) string {
				if other == p.Types {
					return ""
				}
				return other.Name()
			})
		}
		entries = append(entries, e)
		return &entries[len(entries)-1]
	}

	addFlagged := func(owner string, pos token.Pos, methods []*bridgecatalog.Method) {
		for _, m := range methods {
			if m.Flags != 0 {
				add("method", owner+"."+m.Func.Name(), pos, m.Func.Type()).Flags = m.Flags.Words()
			}
		}
	}

	for _, s := range p.Sites {
		e := add(string(s.Kind), s.Func.Name(), s.Pos, s.Func.Type())
		e.Module, e.Function, e.Script, e.ScriptLine, e.Flags = s.Module, s.Method, s.Script, s.Line, s.Flags
	}
	for _, i := range p.Interfaces {
		add("interface", i.Name.Name(), i.Pos, nil)
		addFlagged(i.Name.Name(), i.Pos, i.Type.Methods)
	}
	for _, x := range p.Exports {
		name := "Go." + x.Package + "." + x.Name
		if x.Class == nil {
			add("export", name, x.Pos, x.Object.Type()).Flags = x.Flags.Words()
			continue
		}
		add("export", name, x.Pos, nil).Signature = "type"
		addFlagged(name, x.Pos, x.Class.Methods)
		for _, o := range x.Class.Omitted {
			add("omitted", name+"."+o.Object.Name(), x.Pos, nil).Reason = o.Reason
		}
	}
	for _, h := range p.Hotfixes {
		add("hotfix", h.Target, h.Func.Pos(), h.Func.Type())
	}
	for _, u := range p.Unpatchable {
		add("omitted", u.Target, u.Func.Pos(), nil).Reason = u.Reason
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return entries
}
