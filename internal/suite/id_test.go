//go:build !luaweave_luajit

package suite

import "testing"

// LuaJIT prints 14 digits, and asks no metamethod to compare a number with anything else.

func TestWholeNumbersJoinInFull(t *testing.T) {
	evaluates(t, `return "user:" .. v .. tostring(-v)`, "user:1234567890123457-1234567890123457", 1234567890123457)
}

func TestIDsAreOrderedAgainstNumbers(t *testing.T) {
	const id = uint64(1<<63 + 5)
	evaluates(t, `return { v > 0, 0.5 < v, v <= 7, v < math.huge }`, []any{true, true, false, true}, id)
	raises(t, `return v < 2^63`, "9223372036854775808 may have been rounded", id)
	function(t, `return v == 1234567890123456789`)
	if same, err := call(1234567890123456789); same != true { // as it is where the literal is an integer
		fails(t, err, "may have been rounded")
	}
}
