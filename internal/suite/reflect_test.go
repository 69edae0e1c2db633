package suite

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

// An account has no generated binding.
type account struct {
	*Extra
	Owner   string `lua:"owner"`
	Opened  time.Time
	Lines   []line
	Limits  map[string]line
	Partner *account
	Cart    *shop.Cart
	Hidden  int `lua:"-"`
	balance int
}

var errOverdrawn = errors.New("overdrawn")

func (a *account) Deposit(_ context.Context, amounts ...int) (int, error) {
	for _, n := range amounts {
		if a.balance += n; a.balance < 0 {
			return 0, errOverdrawn
		}
	}
	return a.balance, nil
}

func (a *account) With(l line) *account {
	a.Lines = append(a.Lines, l)
	return a
}

func (a *account) Map(f func(line) (line, error)) (line, error) { return f(a.Lines[0]) }

func (a *account) Feed(chan int) {}

//lua:invoke m f
func withObject(o siteregistry.Object) (siteregistry.Object, error)

func TestReflect(t *testing.T) {
	function(t, `v.owner, v.Note, v.Opened = v.owner .. v:Deposit(1, 2), "n", "2026-01-02T00:00:00Z"
		v:With({ QTY = 1 }):With({}).Lines[2].qty = v:Map(function(l) return { qty = l.qty + 1 } end).qty
		v.Limits.day = { qty = 3 } v.Limits.day.qty = 4
		v.Partner.owner = "p" v.Cart:Touch()
		return v`)
	a := &account{Owner: "a", Partner: &account{}, Cart: &shop.Cart{}}
	equal(t, got(withObject(siteregistry.Reflect(a))).must(t).Value() == any(a), true)
	equal(t, a, &account{
		Extra: &Extra{"n"}, Owner: "a3", Opened: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC), Lines: []line{{1}, {2}},
		Limits: map[string]line{"day": {4}}, Partner: &account{Owner: "p"}, Cart: &shop.Cart{Audit: shop.Audit{Touched: 1}}, balance: 3,
	})

	wrapped := siteregistry.Reflect(a)
	raises(t, `v:With({ qty = 300 })`, "suite.account.With: argument 1: qty: 300 overflows uint8", wrapped)
	function(t, `v:Deposit(-9)`)
	_, err := call(wrapped)
	wraps(t, err, errOverdrawn)
}

func TestTypeofAReflectedValue(t *testing.T) {
	evaluates(t, `local T = lw.typeof(v) return { T.name, T.fields, T.methods, T.new { owner = "new" } }`, []any{
		"suite.account", []any{"Note", "owner", "Opened", "Lines", "Limits", "Partner", "Cart"}, []any{"Deposit", "Map", "With"}, &account{Owner: "new"},
	}, siteregistry.Reflect(account{}))
}

func TestOnlyWhatIsWrappedIsOpenToReflection(t *testing.T) {
	a := &account{Partner: &account{}}
	evaluates(t, `return type(v) .. tostring(v.Deposit)`, "tablenil", a)
	for _, member := range []string{"balance", "Hidden", "Feed", "Partner.Deposit"} {
		raises(t, `return v.`+member, "has no field or method", siteregistry.Reflect(a))
	}
}
