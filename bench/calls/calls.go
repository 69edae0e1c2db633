// Package calls measures woven functions against the glue that they replace.
//
// Each benchmark has the variants impl=base and impl=luaweave. The baselines use
// plain gopher-lua whatever the engine, except those named Bare.
package calls

import (
	"context"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:registry
var registry *siteregistry.Registry

// An Order is the argument of the "order" work.
type Order struct {
	Customer string `json:"customer"`
	Items    []Item `json:"items"`
}

// An Item is a line of an order.
type Item struct {
	SKU   string `json:"sku"`
	Qty   int    `json:"qty"`
	Cents int    `json:"cents"`
}

// A Quote is the result of the "order" work.
type Quote struct {
	Subtotal int    `json:"subtotal"`
	Discount int    `json:"discount"`
	Total    int    `json:"total"`
	Note     string `json:"note"`
}

//lua:invoke work add
func add(a, b int) (int, error)

//lua:invoke work add
func addWithin(ctx context.Context, a, b int) (int, error)

//lua:invoke work add
func addOn(in *siteregistry.Registry, a, b int) (int, error)

//lua:invoke work fib
func fib(ctx context.Context, n int) (int, error)

//lua:run {script}
func runScript(script *siteregistry.Script, a, b int) (int, error)

//lua:invoke work order
func order(o Order) (Quote, error)

//lua:invoke work echo
func echo(items []Item) ([]Item, error)

//lua:invoke work sum_with
func sumWithExport(n int) (int, error)

//lua:run sum
func runSum(a, b int) (int, error)

//lua:run health
func runHealth(obj map[string]any) (string, error)

//lua:export
func Plus(a, b int) int { return a + b }

// discount and plainDiscount are not inlined, so they differ by the prologue alone.
//
//lua:hotfix
//go:noinline
func discount(item Item) int { return item.Qty * item.Cents / 10 }

//go:noinline
func plainDiscount(item Item) int { return item.Qty * item.Cents / 10 }
