// Package lib has types with parts that an importer cannot name.
package lib

import "github.com/luaweave/luaweave/bridgecatalog/testdata/lib/internal/hidden"

type (
	mode  int
	inner struct{ Inner int }

	Promoting struct {
		inner
		Mode mode
	}
	ByPointer  struct{ *inner }
	Unexported struct{ List []mode }
	Leaking    struct{ Value hidden.T }
	Public     = hidden.T
)
