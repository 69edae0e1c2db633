// Package shop uses every directive. Its scripts use the definitions.
package shop

import (
	"context"
	"iter"
	_ "strings"
	"time"

	"github.com/luaweave/luaweave/internal/tool/defs/testdata/shop/model"
	"github.com/luaweave/luaweave/siteregistry"
)

//lua:registry
var Registry *siteregistry.Registry

//lua:export strings.ToUpper

// An Order is what a customer asks for.
// @class is only text here.
type Order struct {
	// Cents is the price before discounts.
	Cents   int          `lua:"cents"`
	ID      int64        `lua:"id"`
	Items   []model.Item `lua:"items"`
	Parent  *Order       `lua:"parent"`
	Placed  time.Time    `lua:"placed-at"`
	Private bool         `lua:"private,omitempty"`
	Size    struct{ W, H float64 }
	Notes   Notes
}

// Notes nest.
type Notes map[string]Notes

// A Quote is a price.
type Quote struct {
	Cents int    `lua:"cents,required"`
	Note  string `lua:"note"`
}

// Discount prices an order.
//
//lua:invoke pricing discount
func Discount(ctx context.Context, o Order) (Quote, error)

//lua:invoke pricing :each
func Each(page model.Page[model.Item], visit func(model.Item) bool, end int, tags ...string) iter.Seq[int]

//lua:invoke pricing plugin
func NewPlugin() Plugin

//lua:run health
func Health(order Order, limit int) bool

// A Plugin hears of carts.
//
//lua:interface
type Plugin interface {
	// OnCheckout may refuse.
	OnCheckout(cart *Cart) error
	//lua:optional
	Close()
}

// A Cart holds items.
//
//lua:export
//lua:hotfix
type Cart struct {
	Owner string
	items []model.Item
}

// Add adds an item.
func (c *Cart) Add(item model.Item) error { c.items = append(c.items, item); return nil }

// Count counts the items.
func (c *Cart) Count() int { return len(c.items) }

// Stock counts items by their names.
//
//lua:export
type Stock map[string]int

// Tax is the tax on a price.
//
//lua:export
func Tax(cents int) int { return cents / 5 }

// Currency is that of all prices.
//
//lua:export
const Currency = "EUR"

// A Size is that of a parcel.
//
//lua:export
type Size int

// The sizes.
const (
	Small Size = iota
	Large
)

// A Vec is a place on a shelf.
//
//lua:export
type Vec struct{ X, Y float64 }

// Add moves v.
func (v Vec) Add(by Vec) Vec { return Vec{v.X + by.X, v.Y + by.Y} }

// Ship sends a parcel.
//
//lua:export -async -return
func Ship(size Size, within time.Duration) (tracking string, err error) { return "", nil }

// Carts yields the open carts.
//
//lua:export
func Carts() iter.Seq2[*Cart, error] { return nil }

//lua:invoke -raise pricing plugin
func MustPlugin() (Plugin, error)

//lua:config health
func Settings(order Order, region string) (Quote, error)
