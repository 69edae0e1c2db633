package gocmd

import (
	"regexp"
	"strings"
)

var word = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// Split breaks up a list of words, as in GOFLAGS, CC and -toolexec. Quotes may
// enclose a whole word, and there are no escapes.
func Split(list string) []string {
	var words []string
	for _, m := range word.FindAllStringSubmatch(list, -1) {
		words = append(words, m[1]+m[2]+m[3])
	}
	return words
}

// Join is the inverse of [Split].
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quote := "'"
		if strings.Contains(w, quote) {
			quote = `"`
		}
		quoted[i] = quote + w + quote
	}
	return strings.Join(quoted, " ")
}
