// Package engines lists the native engines, and says how to find and install each.
package engines

// An Engine is a native Lua, and the ways to find and install it.
type Engine struct {
	Name  string // as given to -native
	Title string // as its makers write it
	Tag   string // the build tag that chooses it

	// Version is how the version that pkg-config reports must start. A name such
	// as "lua" may stand for any version.
	Version string

	Libraries []Library // in the order to try them
	Install   []Install
}

// A Library is a name that pkg-config may know an engine by.
type Library struct {
	PkgConfig string
	Tag       string // the further build tag that chooses this name; none for the first
}

// An Install is the command that installs an engine, a C compiler and
// pkg-config on one kind of system.
type Install struct {
	System  string
	Command string
}

// Native returns the native engines.
func Native() []Engine {
	return []Engine{{
		Name: "lua54", Title: "Lua 5.4", Tag: "luaweave_lua54", Version: "5.4.",
		Libraries: []Library{
			{"lua5.4", ""},
			{"lua-5.4", "luaweave_pkg_lua_5.4"},
			{"lua54", "luaweave_pkg_lua54"},
			{"lua", "luaweave_pkg_lua"},
		},
		Install: []Install{
			{"Debian, Ubuntu", "apt-get install gcc pkg-config liblua5.4-dev"},
			{"Fedora", "dnf install gcc pkgconf-pkg-config lua-devel"},
			{"Alpine", "apk add build-base pkgconf lua5.4-dev"},
			{"Homebrew", "brew install pkgconf lua@5.4"},
		},
	}, {
		Name: "luajit", Title: "LuaJIT", Tag: "luaweave_luajit", Version: "2.1.",
		Libraries: []Library{{"luajit", ""}},
		Install: []Install{
			{"Debian, Ubuntu", "apt-get install gcc pkg-config libluajit-5.1-dev"},
			{"Fedora", "dnf install gcc pkgconf-pkg-config luajit-devel"},
			{"Alpine", "apk add build-base pkgconf luajit-dev"},
			{"Homebrew", "brew install pkgconf luajit"},
		},
	}}
}
