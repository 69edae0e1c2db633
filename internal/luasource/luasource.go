// Package luasource reads Lua scripts, without running them, to tell which
// functions they offer.
package luasource

import (
	"regexp"
	"slices"
	"strings"
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	keywords   = strings.Fields("and break do else elseif end false for function goto if in local nil not or repeat return then true until while")
)

// IsName reports whether s can name a variable in Lua.
func IsName(s string) bool { return identifier.MatchString(s) && !slices.Contains(keywords, s) }
