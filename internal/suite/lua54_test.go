//go:build luaweave_lua54

package suite

import "testing"

func TestLua54Syntax(t *testing.T) {
	evaluates(t, `local half <const> = 7 // 2
		local closed
		do local _ <close> = setmetatable({}, { __close = function() closed = true end }) end
		return { half | 4, closed, math.type(v), utf8.char(0xE9) }`, []any{7.0, true, "integer", "é"}, 1)
}
