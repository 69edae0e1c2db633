//go:build luaweave_never

package main

// These are what -luacover and -luadebug add to a program, imported here for the same
// reason as the run time. They start work as they are initialised, so no build has this file.
import (
	_ "github.com/luaweave/luaweave/siteregistry/bridge/withcover"
	_ "github.com/luaweave/luaweave/siteregistry/bridge/withdebug"
)
