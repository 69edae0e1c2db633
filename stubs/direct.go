package stubs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/runtime/engine/native/abi"
)

// direct reports whether the signature's stub calls Lua's API itself. That can
// be so only where nothing takes memory, and so nothing can raise.
func (s Signature) direct() bool {
	pushesMemory := slices.ContainsFunc(s.Push, func(p Push) bool { return directPushes[p].kind == "" })
	takesScalars := len(s.Scalars) == len(s.Take) && len(s.Take) <= abi.MaxScalars && shallow(s.Rest)
	return takesScalars && (s.Inbound || !pushesMemory && !s.PushRest && len(s.Push) <= abi.MaxScalars)
}

var directPushes = map[Push]struct{ kind, function, member string }{
	PushBool:    {"LUAWEAVE_BOOL", "lua_pushboolean", "truth"},
	PushInteger: {"LUAWEAVE_INTEGER", "lua_pushinteger", "integer"},
	PushFloat:   {"LUAWEAVE_FLOAT", "lua_pushnumber", "number"},
}

var scalarNames = [...]string{Number: "number", Bool: "bool"}

// writeDirectStub returns the members of the stub's entry that follow its key.
func writeDirectStub(w *strings.Builder, name string, sig Signature) string {
	if sig.Inbound {
		fmt.Fprintf(w, "static int %s(lua_State *L, luaweave_scalar *arguments) {\n", name)
		if len(sig.Take) == 0 {
			w.WriteString("\t(void)arguments;\n")
		}
		fmt.Fprintf(w, "\treturn %s;\n}\n", reads(sig, 1, "arguments"))
		return fmt.Sprintf(".taken = %d, .read = %s", len(sig.Take), name)
	}

	fmt.Fprintf(w, "static int %s(lua_State *L, const luaweave_scalar *arguments, luaweave_scalar *results) {\n", name)
	if len(sig.Push) == 0 {
		w.WriteString("\t(void)arguments;\n")
	}
	if len(sig.Take) == 0 {
		w.WriteString("\t(void)results;\n")
	}
	for i, p := range sig.Push {
		fmt.Fprintf(w, "\tif (arguments[%d].kind != %s) return LUAWEAVE_NOT_CALLED;\n", i, directPushes[p].kind)
	}
	for i, p := range sig.Push {
		fmt.Fprintf(w, "\t%s(L, arguments[%d].%s);\n", directPushes[p].function, i, directPushes[p].member)
	}
	fmt.Fprintf(w, "\tint status = lua_pcall(L, %d, LUA_MULTRET, 1);\n", len(sig.Push))
	fmt.Fprintf(w, "\tif (status == 0 && %s) return LUAWEAVE_DONE;\n\treturn status;\n}\n", reads(sig, 2, "results"))
	return fmt.Sprintf(".pushed = %d, .taken = %d, .call = %s", len(sig.Push), len(sig.Take), name)
}

// reads returns a condition that reads the stack, from an index up, into an array.
func reads(sig Signature, first int, array string) string {
	condition := fmt.Sprintf("lua_gettop(L) == %d", first-1+len(sig.Scalars))
	for i, scalar := range sig.Scalars {
		condition += fmt.Sprintf("\n\t\t&& luaweave_read_%s(L, %d, &%s[%d])", scalarNames[scalar], first+i, array, i)
	}
	return condition
}
