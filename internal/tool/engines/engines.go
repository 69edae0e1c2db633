// Package engines lists the native engines, and says how to find and install each.
package engines

import (
	"fmt"
	"slices"
	"strings"
)

// An Engine is a native Lua, and the ways to find and install it.
type Engine struct {
	Name  string // as given to -native
	Title string // with the oldest release that will do
	Tag   string // the build tag that chooses it

	// Version is how the version that pkg-config reports must start. A name such
	// as "lua" may stand for any version.
	Version string
	// TooOld holds the releases that start so, and still will not do. It leaves a
	// release that ends in ".0" to the check in C, since a package may say that of any.
	TooOld []string

	Libraries []Library // in the order to try them
	Install   []Install
}

// A Library is a name that pkg-config may know an engine by.
type Library struct {
	PkgConfig string
	Tag       string // the further build tag that chooses this name; none for the first
}

// An Install is the commands that install an engine on one kind of system.
type Install struct {
	System   string
	Commands []string
	// Supplies is the pkg-config name under which the system has its one release.
	// It is empty if the commands ask for a release that will do.
	Supplies string
}

// Accepts reports whether a version from pkg-config may be one of the engine's.
func (e *Engine) Accepts(version string) bool {
	return strings.HasPrefix(version+".", e.Version) && !slices.Contains(e.TooOld, version)
}

// Advice returns indented lines that say how to install the engine. It leaves out
// the systems that would install again a library that was refused.
func (e *Engine) Advice(refused []string) string {
	var text strings.Builder
	for _, install := range e.Install {
		if slices.Contains(refused, install.Supplies) {
			continue
		}
		label := install.System + ":"
		for _, command := range install.Commands {
			fmt.Fprintf(&text, "\n\t%-15s %s", label, command)
			label = ""
		}
	}
	return text.String()
}

// Native returns the native engines.
func Native() []Engine {
	return []Engine{{
		Name: "lua54", Title: "Lua 5.4.4 or a later 5.4", Tag: "luaweave_lua54",
		Version: "5.4.", TooOld: []string{"5.4.1", "5.4.2", "5.4.3"},
		Libraries: []Library{
			{"lua5.4", ""},
			{"lua-5.4", "luaweave_pkg_lua_5.4"},
			{"lua54", "luaweave_pkg_lua54"},
			{"lua", "luaweave_pkg_lua"},
		},
		Install: []Install{
			{"Debian, Ubuntu", []string{"apt-get install gcc pkg-config liblua5.4-dev"}, "lua5.4"},
			{"Fedora", []string{"dnf install gcc pkgconf-pkg-config lua-devel"}, "lua"},
			{"Alpine", []string{"apk add build-base pkgconf lua5.4-dev"}, "lua5.4"},
			{"Homebrew", []string{"brew install pkgconf lua@5.4", `export PKG_CONFIG_PATH="$(brew --prefix lua@5.4)/lib/pkgconfig"`}, ""},
			condaForge("lua=5.4"),
		},
	}, {
		Name: "luajit", Title: "LuaJIT 2.1", Tag: "luaweave_luajit", Version: "2.1.",
		Libraries: []Library{{"luajit", ""}},
		Install: []Install{
			{"Debian, Ubuntu", []string{"apt-get install gcc pkg-config libluajit-5.1-dev"}, "luajit"},
			{"Fedora", []string{"dnf install gcc pkgconf-pkg-config luajit-devel"}, "luajit"},
			{"Alpine", []string{"apk add build-base pkgconf luajit-dev"}, "luajit"},
			{"Homebrew", []string{"brew install pkgconf luajit"}, ""},
			condaForge("luajit=2.1"),
		},
	}}
}

// condaForge serves a system that has a C compiler and pkg-config, but not the release.
func condaForge(spec string) Install {
	return Install{System: "conda-forge", Commands: []string{
		"micromamba create -p ~/lua -c conda-forge " + spec,
		`export PKG_CONFIG_PATH=~/lua/lib/pkgconfig CGO_LDFLAGS="-Wl,-rpath,$HOME/lua/lib"`,
	}}
}
