package main

// A module's tool directive keeps what this command imports through go mod tidy
// and go mod vendor. Woven code is invisible to both, so the run time is imported here.
import (
	_ "github.com/luaweave/luaweave/siteregistry"
	_ "github.com/luaweave/luaweave/siteregistry/bridge"
	_ "github.com/luaweave/luaweave/siteregistry/watch"
)

const (
	toolPath    = "github.com/luaweave/luaweave/cmd/luaweave"
	runtimePath = "github.com/luaweave/luaweave/siteregistry/bridge"
)
