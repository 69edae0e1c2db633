package debugger

import (
	"path"
	"slices"
	"sync"

	"github.com/google/go-dap"

	"github.com/luaweave/luaweave/internal/outline"
	"github.com/luaweave/luaweave/internal/runtime/inspect"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

type breakpoint struct {
	id, line  int
	condition *scripts.Script // or nil
}

// A marked is a source that the client has set breakpoints in, though it may have none now.
type marked struct {
	source
	breakpoints []*breakpoint
}

// breakpoints are all of a session's, at one time.
type breakpoints struct {
	sources  []marked
	lastID   int
	names    map[string]bool // the last element of the path of each source that has any
	byScript sync.Map        // of *inspect.Script to map[int]*breakpoint, by the lines of their statements
}

// at returns the breakpoint of a statement, or nil.
func (b *breakpoints) at(f inspect.Frame) *breakpoint {
	if !b.names[path.Base(f.Script.Path)] {
		return nil
	}
	if lines, ok := b.byScript.Load(f.Script); ok {
		return lines.(map[int]*breakpoint)[f.Line]
	}
	lines := map[int]*breakpoint{}
	for _, m := range b.sources {
		if m.is(f.Script) {
			for _, point := range m.breakpoints {
				lines[f.Script.Outline.Next(point.line)] = point
			}
		}
	}
	b.byScript.Store(f.Script, lines)
	return lines[f.Line]
}

// setBreakpoints replaces those of one source. Each moves down to the next statement.
func (s *session) setBreakpoints(args *dap.SetBreakpointsArguments) dap.SetBreakpointsResponseBody {
	old, m := s.breakpoints.Load(), marked{source: s.sourceFrom(&args.Source)}
	next := &breakpoints{lastID: old.lastID, names: map[string]bool{}}
	var shape *outline.Outline
	if text, ok := m.text(); ok {
		shape = outline.Of(text)
	}
	body := dap.SetBreakpointsResponseBody{Breakpoints: []dap.Breakpoint{}}
	for _, wanted := range args.Breakpoints {
		next.lastID++
		point := &breakpoint{id: next.lastID, line: wanted.Line - s.lineBase}
		answer := dap.Breakpoint{Id: point.id, Line: wanted.Line}
		if shape != nil {
			point.line = shape.Next(point.line)
		}
		var err error
		if wanted.Condition != "" {
			point.condition, err = compileExpression(wanted.Condition)
		}
		switch {
		case path.Ext(m.path) != ".lua" && m.script == nil:
			answer.Message = "this debugger is for Lua"
		case err != nil:
			answer.Message = "the condition does not compile: " + err.Error()
		case point.line == 0:
			answer.Message = "no statement begins on this line, or after it"
		default:
			answer.Verified, answer.Line = true, point.line+s.lineBase
			m.breakpoints = append(m.breakpoints, point)
		}
		body.Breakpoints = append(body.Breakpoints, answer)
	}
	others := slices.DeleteFunc(slices.Clone(old.sources), func(other marked) bool { return other.path == m.path && other.script == m.script })
	next.sources = append(others, m)
	for _, m := range next.sources {
		if len(m.breakpoints) > 0 {
			next.names[path.Base(m.path)] = true
		}
	}
	s.breakpoints.Store(next)
	return body
}
