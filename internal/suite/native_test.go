//go:build luaweave_lua54 || luaweave_luajit

package suite

import (
	"context"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

type parcel struct {
	Label    string         `lua:"label"`
	Contents []parcel       `lua:"contents"`
	Notes    map[string]any `lua:"notes"`
}

//lua:invoke m f
func forward(p parcel, copies int) (parcel, error)

//lua:invoke m f
func callUntil(ctx context.Context) error

func TestNativeWarmCallIsOneCrossing(t *testing.T) {
	function(t, `return v`)
	inner := parcel{Label: "inner", Contents: []parcel{}, Notes: map[string]any{}}
	sent := parcel{Label: "outer", Contents: []parcel{inner}, Notes: map[string]any{"route": []any{"a", 1.5}}}
	// The first call is cold, and the cleanups of other tests' VMs cross too.
	least := int64(math.MaxInt64)
	for range 20 {
		before := runtime.NumCgoCall()
		got(forward(sent, 1)).is(t, sent)
		least = min(least, runtime.NumCgoCall()-before)
	}
	equal(t, least, 1)
}

func TestNativeMaxMemory(t *testing.T) {
	source := module(`local t = {} for i = 1, v do t[i] = { i } end return #t`)
	use(t, siteregistry.Options{Scripts: files{"m.lua": source}.fs(), MaxMemory: 4 << 20})
	for range 3 {
		got(call(1e9)).fails(t, "m.f: not enough memory")
		got(call(10000)).is(t, 10000.0)
	}
	use(t, siteregistry.Options{Scripts: files{"m.lua": source}.fs(), MaxMemory: 1000})
	got(call(1)).fails(t, "MaxMemory")
}

func TestNativeCompilerIsOnOnlyIfAsked(t *testing.T) {
	source := module(`return _VERSION == "Lua 5.4" and "none" or (jit.status())`)
	for _, on := range []bool{false, true} {
		use(t, siteregistry.Options{Scripts: files{"m.lua": source}.fs(), Trusted: true, JIT: on})
		if status := got(call()).must(t); status != "none" && status != on {
			t.Errorf("with JIT %t, the compiler's status is %v", on, status)
		}
	}
}

func TestNativeDeadlineStopsUncompiledCodeWithJIT(t *testing.T) {
	source := module(`return ("a"):rep(1e5):find(".-.-.-.-b")`)
	use(t, siteregistry.Options{Scripts: files{"m.lua": source}.fs(), JIT: true})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	wraps(t, callUntil(ctx), context.DeadlineExceeded)
}
