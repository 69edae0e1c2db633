// Package spell suggests the name that a misspelt one was meant to be.
package spell

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate closest to name, or "" if none is close.
// Case is ignored, and ties go to the candidate that sorts first.
func Nearest(name string, candidates []string) string {
	name = strings.ToLower(name)
	length := utf8.RuneCountInString(name)
	best, least := "", min(length/3+1, 4)+1
	if length > 3 {
		least = max(least, 3) // two swapped letters are two edits
	}
	for _, c := range candidates {
		if length > len(c)+least {
			continue
		}
		d := levenshtein.ComputeDistance(name, strings.ToLower(c))
		if d < length && (d < least || d == least && c < best) {
			best, least = c, d
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` for the nearest candidate, or "".
func Hint(name string, candidates []string) string {
	if near := Nearest(name, candidates); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// Slip returns the nearest candidate that name differs from only by a slip of the
// fingers, or "". That is one edit or a swap of letters, or two edits in a long name.
func Slip(name string, candidates []string) string {
	const long = 8
	name = strings.ToLower(name)
	letters := func(s string) string { return string(slices.Sorted(slices.Values([]rune(s)))) }
	return Nearest(name, slices.DeleteFunc(slices.Clone(candidates), func(c string) bool {
		c = strings.ToLower(c)
		d := levenshtein.ComputeDistance(name, c)
		return d > 2 || d == 2 && len(name) < long && letters(name) != letters(c)
	}))
}
