package debugger

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-dap"

	"github.com/luaweave/luaweave/internal/runtime/inspect"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

const (
	maxEvaluation = 5 * time.Second
	maxEntries    = 1000 // in one answer
	pagedFrom     = 100  // entries, which a client may then ask for in parts
)

var errTooLong = fmt.Errorf("it ran for more than %v", maxEvaluation)

// ask calls the prelude. Its bound is no deadline, since that would be held.
func (s *session) ask(vm *inspect.VM, function string, result any, args ...any) error {
	ctx, cancel := context.WithCancelCause(s.ctx)
	defer cancel(nil)
	defer time.AfterFunc(maxEvaluation, func() { cancel(errTooLong) }).Stop()
	err := vm.Ask(ctx, function, result, args...)
	if errors.Is(err, errTooLong) {
		return errTooLong
	}
	return err
}

// A shown is the prelude's Shown.
type shown struct {
	Name, Type, Text string
	Handle, Count    int
}

func (v shown) pages() int {
	if v.Count > pagedFrom {
		return v.Count
	}
	return 0
}

// examine returns the body of the answer to a request about the stopped call.
func (s *stop) examine(request dap.RequestMessage) (body any, err error) {
	s.evaluating.Store(true)
	defer s.evaluating.Store(false)
	switch r := request.(type) {
	case *dap.StackTraceRequest:
		return s.stackTrace(&r.Arguments), nil
	case *dap.ScopesRequest:
		return s.scopes(r.Arguments.FrameId)
	case *dap.VariablesRequest:
		return s.variables(&r.Arguments)
	}
	return s.evaluate(&request.(*dap.EvaluateRequest).Arguments)
}

func (s *stop) stackTrace(args *dap.StackTraceArguments) dap.StackTraceResponseBody {
	body := dap.StackTraceResponseBody{StackFrames: []dap.StackFrame{}, TotalFrames: len(s.frames)}
	sources := map[*inspect.Script]*dap.Source{}
	for i := max(args.StartFrame, 0); i < len(s.frames) && (args.Levels <= 0 || len(body.StackFrames) < args.Levels); i++ {
		f := s.frames[i]
		frame := dap.StackFrame{Id: i + 1, Name: f.Name(), PresentationHint: "subtle"}
		if f.Script != nil {
			if sources[f.Script] == nil {
				sources[f.Script] = s.sourceOf(f.Script)
			}
			frame.Source, frame.Line, frame.Column, frame.PresentationHint = sources[f.Script], f.Line+s.lineBase, s.firstCol, ""
		}
		body.StackFrames = append(body.StackFrames, frame)
	}
	return body
}

// frame returns the one with an ID, or with 0 the innermost.
func (s *stop) frame(id int) (inspect.Frame, error) {
	if id < 0 || id > len(s.frames) {
		return inspect.Frame{}, fmt.Errorf("the stack has no frame %d", id)
	}
	return s.frames[max(id-1, 0)], nil
}

func (s *stop) scopes(frameID int) (dap.ScopesResponseBody, error) {
	body := dap.ScopesResponseBody{Scopes: []dap.Scope{}}
	f, err := s.frame(frameID)
	if err != nil || f.Go != "" {
		return body, err
	}
	var handles [3]int
	err = s.ask(s.vm, "scopes", &handles, f.Level)
	body.Scopes = []dap.Scope{
		{Name: "Locals", PresentationHint: "locals", VariablesReference: handles[0]},
		{Name: "Upvalues", VariablesReference: handles[1]},
		{Name: "Globals", VariablesReference: handles[2]},
	}
	return body, err
}

func (s *stop) variables(args *dap.VariablesArguments) (dap.VariablesResponseBody, error) {
	body := dap.VariablesResponseBody{Variables: []dap.Variable{}}
	var page struct {
		Entries []shown
		Left    int
	}
	count := maxEntries
	if 0 < args.Count && args.Count < count {
		count = args.Count
	}
	if args.Filter == "named" { // a client asks this of a value with pages, and all its entries are in those
		return body, nil
	}
	err := s.ask(s.vm, "entries", &page, args.VariablesReference, max(args.Start, 0), count)
	for _, v := range page.Entries {
		body.Variables = append(body.Variables, dap.Variable{
			Name: v.Name, Value: v.Text, Type: v.Type, VariablesReference: v.Handle, IndexedVariables: v.pages(),
		})
	}
	if page.Left > 0 && count != args.Count {
		body.Variables = append(body.Variables, dap.Variable{Name: "...", Value: fmt.Sprintf("%d more", page.Left)})
	}
	return body, err
}

func compileExpression(text string) (*scripts.Script, error) {
	return scripts.Compile("expression", []byte("return "+text))
}

// evaluate runs an expression, or else statements.
func (s *stop) evaluate(args *dap.EvaluateArguments) (body dap.EvaluateResponseBody, err error) {
	f, err := s.frame(args.FrameId)
	if err != nil {
		return body, err
	}
	if f.Go != "" {
		return body, fmt.Errorf("%s is Go's; choose a frame of Lua", f.Go)
	}
	code, err := compileExpression(args.Expression)
	if err != nil && args.Context != "hover" && args.Context != "watch" {
		code, err = scripts.Compile("expression", []byte(" "+args.Expression)) // a # at its start would begin a comment
	}
	if err != nil {
		return body, err
	}
	var results []shown
	if err := s.ask(s.vm, "evaluate", &results, f.Level, code.Chunk, code.Words); err != nil {
		return body, err
	}
	texts := make([]string, len(results))
	for i, v := range results {
		texts[i] = v.Text
	}
	if body.Result = strings.Join(texts, ", "); len(results) == 1 {
		body.Type, body.VariablesReference, body.IndexedVariables = results[0].Type, results[0].Handle, results[0].pages()
	}
	return body, nil
}
