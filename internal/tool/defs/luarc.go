package defs

import "path/filepath"

// Settings are the contents of a .luarc.json.
type Settings struct {
	Version string            `json:"runtime.version"`
	Builtin map[string]string `json:"runtime.builtin,omitempty"`
	Library []string          `json:"workspace.library"`
}

// Luarc returns lua-language-server's settings for an engine, named as for
// -native, and the folder of definitions.
func Luarc(engine, dir string) Settings {
	s := Settings{Version: "LuaJIT", Library: []string{filepath.ToSlash(dir)}}
	switch engine {
	case "lua54":
		s.Version = "Lua 5.4"
	case "":
		// The server's Lua 5.1 lacks goto, so this is its LuaJIT less the extensions.
		s.Builtin = map[string]string{}
		for _, library := range []string{"ffi", "jit", "jit.profile", "jit.util", "string.buffer", "table.clear", "table.new"} {
			s.Builtin[library] = "disable"
		}
	}
	return s
}
