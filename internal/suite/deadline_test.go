package suite

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

//lua:invoke m f
func callWith(ctx context.Context, args ...any) (any, error)

func soon(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

// Each of these would run for ever, so it passes by returning at all.
func TestDeadlineStopsAnyScript(t *testing.T) {
	for _, body := range []string{
		`spin()`,
		`while true do pcall(spin) end`,
		`pcall(spin) return "swallowed"`,
		`xpcall(spin, spin) return "swallowed"`,
		`xpcall(error, spin) return "swallowed"`,
		`while true do coroutine.resume(coroutine.create(spin)) end`,
		`coroutine.resume(earlier) return "swallowed"`,
		`table.sort({ 3, 2, 1 }, spin)`,
		`error(setmetatable({}, { __tostring = spin }))`,
		`return ("a"):rep(100000):find(".-.-.-.-b")`,
		`require "endless"`,
	} {
		use(t, siteregistry.Options{Scripts: files{
			"endless.lua": `while true do end`,
			"m.lua": `function spin() while true do end end earlier = earlier or coroutine.create(spin) ` +
				module(`if v then return "usable" end `+body),
		}.fs()})
		got(call(true)).is(t, "usable")
		if _, err := callWith(soon(t)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", body, err)
		}
		got(call(true)).is(t, "usable")
		got(callWith(t.Context(), true)).is(t, "usable")
	}
}

func TestTimeoutBoundsEveryCall(t *testing.T) {
	use(t, siteregistry.Options{Timeout: 20 * time.Millisecond, Scripts: files{
		"m.lua":     `return { f = function() return setmetatable({}, { __index = function() while true do end end }) end }`,
		"chunk.lua": `while true do end`,
	}.fs()})
	for range 2 { // a load that was stopped is not taken for a loop
		_, err := invokeIn("chunk")
		wraps(t, err, context.DeadlineExceeded)
	}
	_, err := run("chunk", nil)
	wraps(t, err, context.DeadlineExceeded)
	_, err = toRecord(record{})
	wraps(t, err, context.DeadlineExceeded)
}

func TestDoneContextRunsNothing(t *testing.T) {
	function(t, `calls = (calls or 0) + 1 return calls`)
	cause := errors.New("shutting down")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	_, err := callWith(ctx)
	wraps(t, err, context.Canceled)
	wraps(t, err, cause)
	got(call()).is(t, 1.0)
}

func TestDeadlineEndsTheWaitForAVM(t *testing.T) {
	function(t, `return v and v() or "ran"`)
	got(call(func() string {
		waited := make(chan error)
		go func() { _, err := callWith(soon(t)); waited <- err }()
		wraps(t, <-waited, context.DeadlineExceeded)
		return "held"
	})).is(t, "held")
	got(call()).is(t, "ran")
}

func TestDeadlineReachesNestedCalls(t *testing.T) {
	function(t, `if v then pcall(v) end while true do end`)
	for _, inner := range []any{
		func() (any, error) { return call() },
		func() (any, error) { return callWith(t.Context()) },
		func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		_, err := callWith(soon(t), inner)
		wraps(t, err, context.DeadlineExceeded)
	}
	// A nested call's own deadline is only its own.
	function(t, `if v then pcall(v) return "swallowed" end while true do end`)
	got(callWith(t.Context(), func() (any, error) { return callWith(soon(t)) })).is(t, "swallowed")
}

func TestTimeoutsLeaveMemoryFlat(t *testing.T) {
	use(t, siteregistry.Options{Timeout: 300 * time.Microsecond, Scripts: files{
		"m.lua": module(`local big = ("x"):rep(500000) coroutine.wrap(function() while big do end end)()`),
	}.fs()})
	staysFlat(t, 100, func() { wraps(t, onlyError(), context.DeadlineExceeded) })
}

func TestNestedCallHasTheOuterContextUnderATimeout(t *testing.T) {
	use(t, siteregistry.Options{Timeout: time.Minute, Scripts: files{"m.lua": module(`return v and v() or Go.shop.User("")`)}.fs()})
	got(callWith(context.WithValue(t.Context(), shop.UserKey{}, "ada"), func() (any, error) { return call() })).is(t, "ada")
}
