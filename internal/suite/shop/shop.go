// Package shop is the Go that the behaviour suite shows to Lua.
package shop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/luaweave/luaweave/siteregistry"
)

// Registry is shared with the suite.
//
//lua:registry
var Registry *siteregistry.Registry

//lua:export strings.Builder strings.ToUpper

//lua:export
const (
	MaxItems = 3
	Big      = 1<<63 + 1
	Name     = "corner shop"
)

//lua:export
var (
	Rate    = 20
	Origin  Point
	Default *Cart
)

// A Point is not exported to Lua, so it crosses as a table.
type Point struct{ X, Y int }

//lua:export
type Item struct {
	Name  string `lua:"name"`
	Cents int    `lua:"cents"`
}

func (i Item) String() string { return fmt.Sprintf("%s at %d", i.Name, i.Cents) }

func (i *Item) Double() { i.Cents *= 2 }

// Audit is embedded in Cart.
type Audit struct{ Touched int }

func (a *Audit) Touch() { a.Touched++ }

//lua:export
type Cart struct {
	Audit
	Owner  string
	Pos    Point
	Home   *Point
	Items  []Item
	Tags   []string
	Corner [2]int
	Stock  map[string]Item
	Next   *Cart
	OnAdd  func(Item)
	Secret string `lua:"-"`
	Done   chan bool
}

func (c *Cart) Add(items ...Item) *Cart {
	for _, item := range items {
		c.Items = append(c.Items[:len(c.Items):len(c.Items)], item) // always moves them
		if c.OnAdd != nil {
			c.OnAdd(item)
		}
	}
	return c
}

func (c *Cart) First() Item { return c.Items[0] }

func (c *Cart) Wait(<-chan bool) {}

//lua:export
type Stack []int

func (s *Stack) Push(n int) { *s = append(*s, n) }

//lua:export
func Tax(cents int) int { return cents * Rate / 100 }

//lua:export
func Split(s string) (string, string, bool) { return strings.Cut(s, "=") }

//lua:export
func Sum(points []Point, tags []string) int {
	sum := len(tags)
	for _, p := range points {
		sum += p.X + p.Y
	}
	return sum
}

// ErrSoldOut is what Reserve returns.
var ErrSoldOut = errors.New("sold out")

//lua:export
func Reserve(name string) (int, error) { return 0, fmt.Errorf("%s: %w", name, ErrSoldOut) }

//lua:export
func Explode() { panic("boom") }

// A UserKey finds the user in a context.
type UserKey struct{}

//lua:export
func User(ctx context.Context, prefix string) string { return fmt.Sprint(prefix, ctx.Value(UserKey{})) }

//lua:export
func NewCart() *Cart { return &Cart{} }

//lua:export
func Countdown(n int) (int, error) { return countdown(n) }

//lua:invoke countdown step
func countdown(n int) (int, error)
