// Package shop has a type for each rule.
package shop

import (
	"context"
	"encoding/json"
	"iter"
	"math/big"
	"sync"
	"time"
	"unsafe"

	"github.com/luaweave/luaweave/bridgecatalog/testdata/lib"
)

// Tests name these packages in expressions.
var _ func(context.Context, json.RawMessage, iter.Seq[int], big.Int, unsafe.Pointer, lib.Public)

type (
	Alias       = string
	Page[T any] struct{ Items []T }
	Loop        *Loop

	Tree struct {
		Kids []Tree `json:"kids"`
	}
	Cyclic struct {
		Next *Cyclic
		Self func() chan int
	}
	Chain struct {
		Next []Chain
		Bad  complex64
	}

	Base      struct{ ID int }
	Other     Base
	Embedding struct {
		*Base
		Name   string `lua:"name" json:"other"`
		Secret string `json:"-"`
		Other  `lua:"Named"`
	}

	Printed int
	Word    string
	Opaque  struct{ text string }
	Mixed   struct{ text string }

	LevelExport     int
	PluginInterface interface{ Clone() PluginInterface }
	CartExport      struct {
		sync.Mutex
		Owner  string
		Stamp  Opaque
		Events chan int
		Hidden int `lua:"-"`
		tree   *Tree
		since  time.Time
	}
)

func (Printed) MarshalText() ([]byte, error) { return nil, nil }
func (Word) MarshalText() ([]byte, error)    { return nil, nil }
func (*Word) UnmarshalText([]byte) error     { return nil }
func (*Opaque) MarshalText() ([]byte, error) { return nil, nil }
func (Mixed) MarshalJSON() ([]byte, error)   { return nil, nil }
func (*Mixed) UnmarshalText([]byte) error    { return nil }

func (*CartExport) String() string { return "" }
func (*CartExport) Watch(chan int) {}
func (*CartExport) grow()          {}
