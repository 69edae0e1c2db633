// Package abi holds what the native engine and the generator of its stubs must
// agree on. It needs no cgo.
package abi

import (
	_ "embed"
	"maps"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Header is the C that every file of stubs starts with.
//
//go:embed stub.h
var Header string

//go:embed direct.h
var direct string

//go:embed api.h
var api string

// DirectHeader follows Header in a file that has direct stubs.
func DirectHeader() string { return direct + "\n" + api }

// MaxScalars is how many values a direct stub may move each way.
const MaxScalars = 8

// Folds returns the folds of a record with the given field names, as stub.h
// describes them, or nil if it needs none. With them, C compares keys as
// strings.EqualFold does, and needs no Unicode tables.
func Folds(names []string) []rune {
	least := map[rune]rune{}
	for _, name := range names {
		for _, r := range name {
			cases := []rune{r}
			for c := unicode.SimpleFold(r); c != r; c = unicode.SimpleFold(c) {
				cases = append(cases, c)
			}
			slices.Sort(cases)
			// The engine knows the cases of ASCII letters.
			if cases[0] >= utf8.RuneSelf {
				for _, c := range cases[1:] {
					least[c] = cases[0]
				}
			}
		}
	}
	if len(least) == 0 {
		return nil
	}
	var folds []rune
	for _, r := range slices.Sorted(maps.Keys(least)) {
		folds = append(folds, r, least[r])
	}
	return append(folds, 0)
}
