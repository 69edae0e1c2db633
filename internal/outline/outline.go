// Package outline finds the functions, statements, requires and global assignments in the
// Lua of any engine.
//
// Each engine has its own idea of which lines have code, and of how often a line is
// reached. Coverage, breakpoints and steps go by statements instead, and so agree.
package outline

import (
	"fmt"
	"slices"
	"strings"
)

// An Outline is the shape of a script.
type Outline struct {
	// Functions are in the order of the source, after the chunk itself.
	Functions []*Function
	// Lines are those on which a statement begins, in order.
	Lines []int
	// Requires are the calls of require with a constant name.
	Requires []Require
	// Defines are the globals that the chunk itself assigns, and Assigns those that its
	// functions do. Each is sorted.
	Defines, Assigns []string

	byLast map[int][]*Function
}

// A Require is a call that loads another script.
type Require struct {
	Module string
	// Guarded says that the call is under a condition or in a protected call.
	Guarded bool
}

// A Function is one function of a script, or its chunk.
type Function struct {
	Index int    // in Outline.Functions
	Name  string // as declared, or "function@12", and no other's; empty for the chunk
	// Member is the end of Name, such as ".join" or ":push", if the rest is the
	// variable that the chunk returns.
	Member      string
	First, Last int // 1 and 0 for the chunk

	open       int               // the line of its parameters
	statements map[int]Statement // by each line that they are on
}

// A Statement is something that a script does. The head of an if, an elseif or a loop
// is one, and so is an until. These are not, since an engine may have no code for
// them, or only to make a function: a declaration, break, goto and a constant condition.
type Statement struct {
	Line int // on which it begins, or 0 for no statement
	// Repeats says that it may run twice with no other line's statement in between.
	Repeats bool
}

// Of returns the outline of source. If that does not compile, it may be partial.
func Of(source []byte) *Outline {
	o := &Outline{byLast: map[int][]*Function{}}
	p := &parser{scanner: scanner{source, 1}, outline: o}
	p.chunk()
	slices.Sort(o.Lines)
	slices.Sort(o.Defines)
	slices.Sort(o.Assigns)
	o.Lines, o.Defines, o.Assigns = slices.Compact(o.Lines), slices.Compact(o.Defines), slices.Compact(o.Assigns)

	taken := map[string]bool{}
	for _, f := range o.Functions[1:] {
		for base, n := f.Name, 1; f.Name == "" || taken[f.Name]; n++ {
			if f.Name = fmt.Sprintf("%s@%d", base, f.First); base == "" {
				f.Name = "function" + f.Name
			}
			if n > 1 {
				f.Name += fmt.Sprint("#", n)
			}
		}
		taken[f.Name] = true
		if rest, ok := strings.CutPrefix(f.Name, p.returned); ok && p.returned != "" && strings.IndexAny(rest, ".:") == 0 {
			f.Member = rest
		}
	}
	return o
}

// Function returns the one that an engine says spans these lines, or else the chunk.
func (o *Outline) Function(first, last int) *Function {
	for _, f := range o.byLast[last] {
		if f.First <= first && first <= f.open {
			return f
		}
	}
	return o.Functions[0]
}

// Next returns the first line from this one on where a statement begins, or 0.
func (o *Outline) Next(line int) int {
	if i, _ := slices.BinarySearch(o.Lines, line); i < len(o.Lines) {
		return o.Lines[i]
	}
	return 0
}

// Statement returns the function's statement that begins on a line, or else goes on there.
func (f *Function) Statement(line int) Statement { return f.statements[line] }
