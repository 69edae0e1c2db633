package main

import (
	"testing"

	"github.com/luaweave/luaweave/siteregistry/luatest"
)

func TestLua(t *testing.T) { luatest.Run(t, registry) }
