// Package model has no directives.
package model

// An Item is a line of an order.
type Item struct {
	SKU string `json:"sku"` // the stock-keeping unit
	Qty uint8  `json:"qty"`
}

// A Page is some of many.
type Page[T any] struct{ Items []T }
