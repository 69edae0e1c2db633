package luadebug_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-dap"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
	"github.com/luaweave/luaweave/siteregistry/luadebug"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

var (
	game   = must(filepath.Abs("testdata/game.lua"))
	source = string(must(os.ReadFile(game)))
)

// line returns that of game.lua which ends with a mark.
func line(mark string) int {
	before, _, _ := strings.Cut(source, "--@"+mark+"\n")
	return 1 + strings.Count(before, "\n")
}

// A program has a registry, and a debugger on loopback.
type program struct {
	*siteregistry.Registry
	t        *testing.T
	listener net.Listener
}

func start(t *testing.T, options siteregistry.Options) *program {
	if options.Scripts == nil {
		options.Scripts = os.DirFS("testdata")
	}
	p := &program{siteregistry.New(options), t, must(net.Listen("tcp", "127.0.0.1:0"))}
	shop.Registry = p.Registry
	served := make(chan error)
	go func() { served <- luadebug.Serve(p.listener) }()
	t.Cleanup(func() {
		p.listener.Close()
		if err := <-served; !errors.Is(err, net.ErrClosed) {
			t.Errorf("Serve returned %v", err)
		}
		p.Close()
	})
	return p
}

// run calls a function of game.lua on a goroutine. What it returns waits for the first
// result, or the error's text.
func run(ctx context.Context, r *siteregistry.Registry, name string, args ...any) func() string {
	f := must(r.Eval(context.Background(), `return require("game").`+name))[0]
	ended := make(chan string, 1)
	go func() {
		var first any
		results, err := f.Call(ctx, args...)
		if err == nil {
			err = results[0].Decode(context.Background(), &first)
		}
		if err != nil {
			first = err
		}
		ended <- fmt.Sprint(first)
	}()
	return func() string { return <-ended }
}

func (p *program) run(name string, args ...any) func() string {
	return run(context.Background(), p.Registry, name, args...)
}

type message struct {
	Type, Event, Message string
	Success              bool
	Body                 json.RawMessage
}

type client struct {
	net.Conn
	t      *testing.T
	reader *bufio.Reader
	events []message
}

func (p *program) dial() *client {
	conn := must(net.Dial("tcp", p.listener.Addr().String()))
	p.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return &client{Conn: conn, t: p.t, reader: bufio.NewReader(conn)}
}

// attach returns a client with breakpoints at some marks.
func (p *program) attach(marks ...string) *client {
	c := p.dial()
	c.ask("initialize", object{"adapterID": "test"}, nil)
	c.await("initialized", nil)
	c.ask("attach", object{}, nil)
	c.breakAt(marks...)
	c.ask("configurationDone", nil, nil)
	return c
}

type object = map[string]any

func (c *client) read() (m message) {
	c.t.Helper()
	content, err := dap.ReadBaseMessage(c.reader)
	if err == nil {
		err = json.Unmarshal(content, &m)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return m
}

func (c *client) send(command string, arguments any) {
	_ = dap.WriteBaseMessage(c, must(json.Marshal(object{"seq": 1, "type": "request", "command": command, "arguments": arguments})))
}

func (c *client) try(command string, arguments any) message {
	c.t.Helper()
	for c.send(command, arguments); ; {
		m := c.read()
		if m.Type == "response" {
			return m
		}
		c.events = append(c.events, m)
	}
}

func (c *client) decode(m message, body any) {
	if body != nil {
		must(0, json.Unmarshal(m.Body, body))
	}
}

func (c *client) ask(command string, arguments, body any) {
	c.t.Helper()
	m := c.try(command, arguments)
	if !m.Success {
		c.t.Fatalf("%s %v: %s", command, arguments, m.Message)
	}
	c.decode(m, body)
}

func (c *client) refused(command string, arguments any, want string) {
	c.t.Helper()
	if m := c.try(command, arguments); m.Success || !strings.Contains(m.Message, want) {
		c.t.Errorf("%s %v: got %+v, want a refusal with %q", command, arguments, m, want)
	}
}

func (c *client) await(event string, body any) {
	c.t.Helper()
	for {
		if i := slices.IndexFunc(c.events, func(m message) bool { return m.Event == event }); i >= 0 {
			c.decode(c.events[i], body)
			c.events = slices.Delete(c.events, i, i+1)
			return
		}
		c.events = append(c.events, c.read())
	}
}

func (c *client) setBreakpoints(in dap.Source, points ...dap.SourceBreakpoint) []dap.Breakpoint {
	c.t.Helper()
	var body dap.SetBreakpointsResponseBody
	c.ask("setBreakpoints", dap.SetBreakpointsArguments{Source: in, Breakpoints: points}, &body)
	return body.Breakpoints
}

func (c *client) breakAt(marks ...string) {
	c.t.Helper()
	var points []dap.SourceBreakpoint
	for _, mark := range marks {
		points = append(points, dap.SourceBreakpoint{Line: line(mark)})
	}
	c.setBreakpoints(dap.Source{Path: game}, points...)
}

func (c *client) stack() []dap.StackFrame {
	c.t.Helper()
	var body dap.StackTraceResponseBody
	c.ask("stackTrace", object{"threadId": 1}, &body)
	return body.StackFrames
}

// stops waits for a stop, and checks why and, unless mark is empty, where.
func (c *client) stops(reason, mark string) (why dap.StoppedEventBody) {
	c.t.Helper()
	c.await("stopped", &why)
	if at := c.stack()[0].Line; why.Reason != reason || mark != "" && at != line(mark) {
		c.t.Fatalf("stopped for a %s at line %d, want a %s at %s, line %d", why.Reason, at, reason, mark, line(mark))
	}
	return why
}

func (c *client) goOn(command string) {
	c.t.Helper()
	c.ask(command, object{"threadId": 1}, nil)
}

func (c *client) steps(command string, marks ...string) {
	c.t.Helper()
	for _, mark := range marks {
		c.goOn(command)
		c.stops("step", mark)
	}
}

func (c *client) evaluate(frame int, expression string) (body dap.EvaluateResponseBody) {
	c.t.Helper()
	c.ask("evaluate", dap.EvaluateArguments{Expression: expression, FrameId: frame, Context: "repl"}, &body)
	return body
}

func (c *client) variables(args dap.VariablesArguments) []dap.Variable {
	c.t.Helper()
	var body dap.VariablesResponseBody
	c.ask("variables", args, &body)
	return body.Variables
}

// list returns the entries of a scope of a frame, or of what a path leads to from that.
func (c *client) list(frame int, scope string, path ...string) (lines []string) {
	c.t.Helper()
	var body dap.ScopesResponseBody
	c.ask("scopes", object{"frameId": frame}, &body)
	reference := body.Scopes[slices.IndexFunc(body.Scopes, func(s dap.Scope) bool { return s.Name == scope })].VariablesReference
	entries := c.variables(dap.VariablesArguments{VariablesReference: reference})
	for _, name := range path {
		reference = entries[slices.IndexFunc(entries, func(v dap.Variable) bool { return v.Name == name })].VariablesReference
		entries = c.variables(dap.VariablesArguments{VariablesReference: reference})
	}
	for _, v := range entries {
		lines = append(lines, v.Name+" = "+v.Value)
	}
	return lines
}
