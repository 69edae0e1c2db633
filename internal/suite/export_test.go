package suite

import (
	"context"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/suite/shop"
	twin "github.com/luaweave/luaweave/internal/suite/twin/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

func TestExportedFunctions(t *testing.T) {
	evaluates(t, `return Go.shop.Tax(500)`, 100.0)
	evaluates(t, `return { Go.shop.Split("a=b") }`, []any{"a", "b", true})
	evaluates(t, `return Go.shop.Sum({ { X = 1, Y = 2 }, { x = 3 } })`, 6.0)
	evaluates(t, `return Go.strings.ToUpper("é")`, "É")
	evaluates(t, `return Go.shop.Tax == Go.shop.Tax and rawget(Go.shop, "Split") == nil`, true)
	function(t, `return Go.shop.User("user ")`)
	got(callWith(context.WithValue(t.Context(), shop.UserKey{}, 7))).is(t, "user 7")
	got(call()).is(t, "user <nil>")
}

func TestWrongArguments(t *testing.T) {
	raises(t, `Go.shop.Tax("5")`, "m.f: m.lua:1: shop.Tax: argument 1 (cents): got string, want int")
	raises(t, `Go.shop.Tax()`, "shop.Tax: argument 1 (cents): got nil, want int")
	raises(t, `Go.shop.User(1)`, "shop.User: argument 1 (prefix): got number, want string")
	raises(t, `Go.shop.Sum({ {}, { Y = 0.5 } })`, "argument 1 (points): [2].Y: 0.5 is not a whole number")
	raises(t, `Go.shop.Cart():Add({}, Go.shop.Cart())`, "shop.Cart.Add: argument 2 (items): got shop.Cart, want shop.Item")
	raises(t, `Go.shop.Cart().Add({})`, "shop.Cart.Add: got table as self, want shop.Cart; call it with a colon")
}

func TestUnknownNames(t *testing.T) {
	raises(t, `return Go.shop.Taxx`, `m.lua:1: Go.shop has no export "Taxx"; did you mean "Tax"?`)
	raises(t, `return Go.shp`, `Go has no package "shp"; did you mean "shop"?`)
	raises(t, `return Go.shop.ErrSoldOut`, `has no export`)
}

func TestConstantsAndVariables(t *testing.T) {
	t.Cleanup(func() { shop.Rate, shop.Origin, shop.Default = 20, shop.Point{}, nil })
	evaluates(t, `return { Go.shop.MaxItems, Go.shop.Big, Go.shop.Name }`, []any{3.0, uint64(shop.Big), shop.Name})
	function(t, `local s = Go.shop s.Rate = s.Rate + 1 s.Origin.X = 4 s.Default = s.Default or s.Cart { Owner = "x" }`)
	succeeds(t, onlyError())
	shop.Rate += 10
	succeeds(t, onlyError())
	equal(t, []any{shop.Rate, shop.Origin.X, shop.Default.Owner}, []any{32, 4, "x"})
	raises(t, `Go.shop.MaxItems = 4`, "Go.shop.MaxItems is not a variable")
	raises(t, `Go.shop.Rate = "x"`, "Go.shop: Rate: got string, want int")
}

func TestGoErrorsPassThroughLua(t *testing.T) {
	evaluates(t, `local ok, err = pcall(Go.shop.Reserve, "tea") return { ok, tostring(err), "<" .. err .. ">" }`,
		[]any{false, "tea: sold out", "<tea: sold out>"})
	for _, body := range []string{
		`Go.shop.Reserve("tea")`,
		`error(select(2, pcall(Go.shop.Reserve, "tea")))`,
		`return nil, select(2, pcall(Go.shop.Reserve, "tea"))`,
		`return (select(2, pcall(Go.shop.Reserve, "tea")))`,
		`coroutine.wrap(function() Go.shop.Reserve("tea") end)()`,
	} {
		function(t, body)
		err := onlyError()
		wraps(t, err, shop.ErrSoldOut)
		equal(t, err.Error(), "m.f: shop.Reserve: tea: sold out")
	}
}

func TestPanicBecomesAnError(t *testing.T) {
	function(t, `if v then return "usable" end Go.shop.Explode()`)
	_, err := call()
	fails(t, err, "shop.Explode: panic: boom")
	fails(t, err, "shop.go:")
	got(call(true)).is(t, "usable")
}

func TestGoAndLuaNest(t *testing.T) {
	function(t, `local kept = 0 local function bump() kept = kept + 1 end
		local ok, n = pcall(Go.shop.Countdown, v) bump() return ok and n + kept or tostring(n)`)
	got(call(100)).is(t, 101.0)
	if text, _ := got(call(100_000)).must(t).(string); !strings.Contains(text, "overflow") {
		t.Errorf("nesting without end gave %.200q", text)
	}
	got(call(3)).is(t, 4.0)
}

func TestExportsReachOnlyTheirRegistry(t *testing.T) {
	function(t, `return v and lw.typeof(v).name or Go.shop.Tax`)
	shop.Registry = siteregistry.New(siteregistry.Options{})
	got(call()).fails(t, `Go has no package "shop": github.com/luaweave/luaweave/internal/suite/shop exports it to another registry; to share one`)
	got(call(&shop.Item{})).is(t, "shop.Item") // an exported type goes by reference on every registry
}

func TestPackagesThatClash(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{"m.lua": complete(`return Go.shop`)}.fs()})
	twin.Registry = registry
	t.Cleanup(func() { twin.Registry = nil })
	const suite = "github.com/luaweave/luaweave/internal/suite"
	_, callErr := call()
	for _, err := range []error{callErr, registry.Check(t.Context())} {
		fails(t, err, "Go.shop is ambiguous: packages "+suite+"/shop and "+suite+"/twin/shop")
	}
	got(shop.Countdown(1)).fails(t, `module "countdown" is embedded twice, by `+suite+"/shop (countdown.lua) and by "+suite+"/twin/shop")
}

func TestSuppliedScriptsComeBeforeEmbeddedOnes(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{"countdown.lua": `return { step = function() return -1 end }`}.fs()})
	got(shop.Countdown(5)).is(t, -1)
}
