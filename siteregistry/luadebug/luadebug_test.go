package luadebug_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-dap"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

func cart() *shop.Cart {
	return &shop.Cart{
		Owner: "ada", Items: []shop.Item{{Name: "tea", Cents: 2}, {Name: "jam", Cents: 5}},
		Stock: map[string]shop.Item{"b": {}, "a": {}},
	}
}

func TestABreakpointStopsOnceForEachRunOfItsStatement(t *testing.T) {
	p := start(t, siteregistry.Options{})
	c := p.attach("add")
	result := p.run("total", cart())
	for _, name := range []string{`"tea"`, `"jam"`} {
		c.stops("breakpoint", "add")
		equal(t, c.evaluate(0, "item.name").Result, name)
		c.goOn("continue")
	}
	equal(t, result(), "21")
}

func TestSettingBreakpoints(t *testing.T) {
	p := start(t, siteregistry.Options{})
	c := p.attach()
	got := c.setBreakpoints(dap.Source{Path: game},
		dap.SourceBreakpoint{Line: line("header"), Condition: "cart.Owner == 'bo'"},
		dap.SourceBreakpoint{Line: line("add"), Condition: "item.cents > scale(1) and level == 7"},
		dap.SourceBreakpoint{Line: line("result"), Condition: "nested.absent.field"},
		dap.SourceBreakpoint{Line: line("scale"), Condition: "n =="},
		dap.SourceBreakpoint{Line: 1000})
	equal(t, []any{got[0].Verified, got[0].Line, got[3].Verified, got[4].Verified}, []any{true, line("header") + 1, false, false})

	result := p.run("total", cart())
	equal(t, c.stops("breakpoint", "add").HitBreakpointIds, []int{got[1].Id})
	equal(t, c.evaluate(0, "item.name").Result, `"jam"`)
	c.goOn("continue")
	c.stops("breakpoint", "result")
	var output dap.OutputEventBody
	if c.await("output", &output); !strings.Contains(output.Output, "the breakpoint's condition failed: expression:1: attempt to index") {
		t.Errorf("got the output %q", output.Output)
	}
	c.goOn("continue")
	equal(t, result(), "21")
}

func TestVariables(t *testing.T) {
	p := start(t, siteregistry.Options{})
	c := p.attach("result")
	result := p.run("total", cart(), "more", int64(1)<<60)
	c.stops("breakpoint", "result")
	equal(t, c.list(1, "Locals"), []string{
		"cart = shop.Cart", "sum = 21", `note = "a \"quoted\"\nline"`, `nested = { 10, 20, inner = {...}, name = "box" }`,
		`... = { "more", 1152921504606846976 }`,
	})
	equal(t, c.list(1, "Upvalues"), []string{"scale = function"})
	equal(t, c.list(1, "Globals"), []string{"level = 7"})
	equal(t, c.list(1, "Locals", "nested", "inner"), []string{"deep = true", "(metatable) = { __index = function }"})
	equal(t, c.list(1, "Locals", "cart"), []string{
		"Touched = 0", `Owner = "ada"`, "Pos = shop.Point", "Home = nil", "Items = []shop.Item of 2", "Tags = []string of 0",
		"Corner = [2]int of 2", "Stock = map[string]shop.Item of 2", "Next = nil", "OnAdd = nil",
	})
	equal(t, c.list(1, "Locals", "cart", "Items", "[2]"), []string{`name = "jam"`, "cents = 5"})
	equal(t, c.list(1, "Locals", "cart", "Stock"), []string{"a = shop.Item", "b = shop.Item"})
	c.refused("variables", object{"variablesReference": 9999}, "no value has that reference")
	c.refused("scopes", object{"frameId": 9}, "the stack has no frame 9")
	c.goOn("continue")
	equal(t, result(), "21")
}

func TestALargeTableComesInPages(t *testing.T) {
	p := start(t, siteregistry.Options{})
	c := p.attach("large")
	result := p.run("large")
	c.stops("breakpoint", "large")
	equal(t, c.list(1, "Locals"), []string{"list (shadowed) = { 1, 2, 3, 4, 5, ... }", "list = { 1, 2, 3, 4, 5, ... }"})
	equal(t, c.list(1, "Locals", "list")[999:], []string{"[1000] = 1000", "... = 500 more"})
	list := c.evaluate(0, "list")
	page := c.variables(dap.VariablesArguments{VariablesReference: list.VariablesReference, Filter: "indexed", Start: 1498, Count: 100})
	equal(t, []any{list.IndexedVariables, len(page), page[1].Value}, []any{1500, 2, "1500"})
	c.goOn("continue")
	result()
}

func TestEvaluation(t *testing.T) {
	p := start(t, siteregistry.Options{})
	c := p.attach("scaled")
	order := cart()
	result := p.run("total", order, "more")
	c.stops("breakpoint", "scaled")
	for expression, want := range map[string]string{
		"scaled + n * rate + level": "19",
		"1, nil, 'x'":               `1, nil, "x"`,
		"('a'):rep(2):upper()":      `"AA"`,
		"math.floor(0.5), 0.1+0.2":  "0, 0.30000000000000004",
		"Go.shop.Tax(100)":          "20",
		"Go.shop.Countdown(3)":      fmt.Sprint(3),
		"require('game').tail(2)":   "6", // which passes the breakpoint
		"sum, io, debug.getinfo":    "nil, nil, nil",
	} {
		equal(t, c.evaluate(1, expression).Result, want)
	}
	equal(t, c.evaluate(2, "#cart.Items, ...").Result, `2, "more"`)
	c.refused("evaluate", object{"expression": "n +"}, "expression:1:")
	c.refused("evaluate", object{"expression": "n()"}, "attempt to call")
	c.refused("evaluate", object{"expression": "Go.shop.Reserve('tea')"}, "tea: sold out")
	c.refused("evaluate", object{"expression": "n = 1", "context": "hover"}, "expression:1:")

	c.evaluate(1, "scaled, rate = 100, 1000")
	c.evaluate(2, "cart.Owner = 'bo'; later = function() return sum, level end")
	c.goOn("continue")
	c.stops("breakpoint", "scaled")
	equal(t, c.evaluate(1, "later()").Result, "nil, 7")
	c.goOn("continue")
	equal(t, []string{result(), order.Owner}, []string{"5100", "bo"})
	c.refused("evaluate", object{"expression": "1"}, "no Lua is stopped")
}

func TestStepping(t *testing.T) {
	p := start(t, siteregistry.Options{})
	c := p.attach("add", "outer")
	result := p.run("total", cart())
	c.stops("breakpoint", "add")
	c.breakAt("outer")
	c.steps("stepIn", "scale", "scaled", "loop")
	c.steps("next", "add", "loop", "after", "result")
	c.goOn("continue")
	result()

	result = p.run("outer")
	c.stops("breakpoint", "outer")
	c.steps("stepIn", "branch", "tail")
	c.steps("next", "back")
	c.goOn("continue")
	result()

	result = p.run("outer")
	c.stops("breakpoint", "outer")
	c.steps("stepIn", "branch")
	c.steps("stepOut", "back")
	c.goOn("next") // off the end of the call
	equal(t, result(), "3")
}

func TestAStackGoesThroughGoAndCoroutines(t *testing.T) {
	p := start(t, siteregistry.Options{})
	c := p.attach("callback")
	result := p.run("through", func(f func(int)) { f(2) })
	c.stops("breakpoint", "callback")
	var got []string
	for _, f := range c.stack() {
		if got = append(got, fmt.Sprint(f.Name, " ", f.Line)); f.Line != 0 && f.Source.Path != game {
			t.Errorf("%s is in %+v", f.Name, f.Source)
		}
	}
	equal(t, got, []string{"game.function@32 33", "Go.func(func(int)) 0", "game.function@31 32", "game.through 37"})
	equal(t, c.list(3, "Locals"), []string{"base = 40"})
	equal(t, c.list(4, "Locals"), []string{"each = function", "resumed = function"})
	c.refused("evaluate", object{"expression": "1", "frameId": 2}, "is Go's")
	c.steps("next", "yield", "resumed")
	c.goOn("continue")
	equal(t, result(), "42")
}

func TestStoppingOnErrors(t *testing.T) {
	p := start(t, siteregistry.Options{})
	c := p.attach()
	c.ask("setExceptionBreakpoints", object{"filters": []string{"uncaught"}}, nil)
	for _, test := range []struct{ how, mark, text, expression, value, result string }{
		{"plain", "broken", "attempt to index", "divisor", "1", "attempt to index"},
		{"coroutine", "broken", "attempt to index", "divisor", "2", "attempt to index"},
		{"export", "export", "tea: sold out", "how", `"export"`, "tea: sold out"},
		{"module", "", "{ code = 5 }", "setting", "5", "false"},
	} {
		result := p.run("fail", test.how)
		if why := c.stops("exception", test.mark); !strings.Contains(why.Text, test.text) {
			t.Errorf("%s: the error is %q", test.how, why.Text)
		}
		equal(t, c.evaluate(0, test.expression).Result, test.value)
		c.refused("evaluate", object{"expression": "error('another')"}, "another")
		c.goOn("continue")
		if got := result(); !strings.Contains(got, test.result) {
			t.Errorf("%s: the call gave %q", test.how, got)
		}
	}
	c.ask("setExceptionBreakpoints", object{"filters": []string{}}, nil)
	p.run("fail", "plain")()
}

func TestPausingACallThatBeganBeforeTheClientCame(t *testing.T) {
	p := start(t, siteregistry.Options{})
	begun := make(chan struct{})
	result := p.run("spin", func() { close(begun) })
	<-begun
	c := p.attach()
	c.goOn("pause")
	c.stops("pause", "")
	equal(t, c.stack()[0].Name, "game.spin")
	c.evaluate(0, "stop = true")
	c.goOn("continue")
	result()
}

func TestDeadlinesAreHeldWhileACallIsStopped(t *testing.T) {
	const limit = time.Second
	p := start(t, siteregistry.Options{})
	c := p.attach("patient", "forever")
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	alive := func(ctx context.Context) bool {
		deadline, _ := ctx.Deadline()
		return ctx.Err() == nil && time.Until(deadline) > 0
	}
	stopped := run(ctx, p.Registry, "patient", alive)
	c.stops("breakpoint", "patient")
	c.breakAt("forever")
	waiting := make(chan error)
	go func() {
		_, err := p.Eval(ctx, "return 1")
		waiting <- err
	}()
	timed := p.Fork(func(o *siteregistry.Options) { o.Timeout = limit / 4 })
	endless := run(t.Context(), timed, "forever") // which waits for its turn to stop
	<-ctx.Done()
	time.Sleep(300 * time.Millisecond) // past any grace
	c.goOn("continue")
	c.stops("breakpoint", "forever")
	equal(t, stopped(), "1")
	equal(t, <-waiting, nil)
	c.goOn("continue")
	equal(t, endless(), "Value.Call: context deadline exceeded")
}

func TestCallsStopInTurnAndAStepComesFirst(t *testing.T) {
	p := start(t, siteregistry.Options{})
	c := p.attach("outer")
	var results []func() string
	for range 10 {
		results = append(results, run(t.Context(), p.Fork(nil), "outer"))
	}
	for range 2 {
		c.stops("breakpoint", "outer")
		c.steps("stepIn", "branch", "tail", "scale")
		c.goOn("continue")
	}
	c.stops("breakpoint", "outer")
	c.breakAt() // which lets the others go as well
	c.goOn("continue")
	for _, result := range results {
		equal(t, result(), "3")
	}
}

func TestTheProgramGoesOnWithoutItsClient(t *testing.T) {
	for name, leave := range map[string]func(*program, *client){
		"disconnect":        func(_ *program, c *client) { c.ask("disconnect", object{}, nil) },
		"hang up":           func(_ *program, c *client) { c.Close() },
		"nonsense":          func(_ *program, c *client) { fmt.Fprint(c, "hello\r\n\r\n") },
		"listener is ended": func(p *program, c *client) { p.listener.Close(); c.await("terminated", nil) },
		"in an endless evaluation": func(_ *program, c *client) {
			c.send("evaluate", object{"expression": "print() while true do end"})
			time.Sleep(20 * time.Millisecond)
			c.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := start(t, siteregistry.Options{Stdout: io.Discard})
			c := p.attach("add")
			result := p.run("total", cart())
			c.stops("breakpoint", "add")
			leave(p, c)
			equal(t, result(), "21")
		})
	}
}

func TestOneClientAtATime(t *testing.T) {
	p := start(t, siteregistry.Options{})
	p.dial() // one that says nothing keeps nobody out
	first := p.attach()
	p.dial().refused("initialize", object{}, "another debugger is attached")
	p.dial().refused("evaluate", object{"expression": "1"}, "the first request must be initialize")
	first.refused("stepBack", object{}, "not supported")
	first.refused("unheardOf", object{}, "unheardOf")
	first.ask("disconnect", object{}, nil)

	page := p.dial()
	fmt.Fprint(page, "POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}")
	if answer, _ := io.ReadAll(page); len(answer) > 0 {
		t.Errorf("a web page's request got %q", answer)
	}

	c := p.attach("outer")
	result := p.run("outer")
	c.stops("breakpoint", "outer")
	c.goOn("continue")
	equal(t, result(), "3")
}

func TestScriptsAreMatchedToTheClientsFiles(t *testing.T) {
	const elsewhere = `C:\Users\ada\project\game.lua`
	edited := strings.Replace(source, "rate = 3", "rate = 4", 1)
	for _, test := range []struct {
		name, text, path string
		stops            bool
	}{
		{"a copy of the file, as Windows saves it", "\uFEFF" + source, game, true},
		{"another script of the same name", edited, game, false},
		{"a file on another machine", edited, elsewhere, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := start(t, siteregistry.Options{Scripts: fstest.MapFS{"game.lua": {Data: []byte(test.text)}}})
			c := p.attach()
			c.setBreakpoints(dap.Source{Path: test.path}, dap.SourceBreakpoint{Line: line("outer")})
			result := p.run("outer")
			if test.stops {
				c.stops("breakpoint", "outer")
				equal(t, c.stack()[0].Source.Path, test.path)
				c.goOn("continue")
			}
			result()
		})
	}
}

func TestAScriptWithNoFileIsSentToTheClient(t *testing.T) {
	p := start(t, siteregistry.Options{Scripts: fstest.MapFS{"game.lua": {Data: []byte(source + "-- from a database")}}})
	c := p.attach()
	must(p.Eval(t.Context(), `require "game"`))
	c.goOn("pause")
	c.ask("threads", nil, nil) // by which the pause has begun
	result := p.run("outer")
	c.stops("pause", "outer")
	from := c.stack()[0].Source
	var body dap.SourceResponseBody
	c.ask("source", object{"sourceReference": from.SourceReference}, &body)
	equal(t, []string{from.Path, body.Content}, []string{"", source + "-- from a database"})
	c.setBreakpoints(*from, dap.SourceBreakpoint{Line: line("scale")})
	c.goOn("continue")
	c.stops("breakpoint", "scale")
	c.goOn("continue")
	equal(t, result(), "3")
}
