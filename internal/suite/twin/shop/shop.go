// Package shop has the name of another package, and a script of the same name too.
package shop

import "github.com/luaweave/luaweave/siteregistry"

// Registry is shared with the suite by the tests that want a clash.
//
//lua:registry
var Registry *siteregistry.Registry

//lua:export
func Twin() {}
