//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Building strings, within the limit on their length.

#include "engine.h"

static int too_long(lua_State *L) { return luaL_error(L, LW_LONG_STRING_TEXT); }

void lw_text_begin(lw_text *t, lua_State *L) {
	lua_pushnil(L);
	t->L = L;
	t->index = lua_gettop(L);
	t->bytes = t->small;
	t->length = 0;
	t->room = sizeof t->small;
}

void lw_text_reserve(lw_text *t, size_t more) {
	if (more > LW_MAX_STRING - t->length) too_long(t->L);
	if (more <= t->room - t->length) return;
	size_t room = t->room < LW_MAX_STRING / 2 ? 2 * t->room : LW_MAX_STRING;
	if (room < t->length + more) room = t->length + more;
	t->bytes = memcpy(lua_newuserdatauv(t->L, room, 0), t->bytes, t->length);
	t->room = room;
	lua_replace(t->L, t->index);
}

void lw_text_add_top(lw_text *t) {
	size_t length;
	const char *bytes = lua_tolstring(t->L, -1, &length);
	lw_text_add(t, bytes, length);
	lua_pop(t->L, 1);
}

static int repeat(lua_State *L) {
	size_t length, gap;
	const char *s = luaL_checklstring(L, 1, &length);
	// As a double, the count is exact for any string that is allowed.
	double times = LW_JIT ? luaL_checknumber(L, 2) : (double)luaL_checkinteger(L, 2);
	const char *separator = luaL_optlstring(L, 3, "", &gap);
	if (!(times >= 1) || length + gap == 0) {
		lua_pushliteral(L, "");
		return 1;
	}
	if (times > LW_MAX_STRING + 1.0) return too_long(L);
	uint64_t total = (uint64_t)times * (length + gap) - gap;
	if (total > LW_MAX_STRING) return too_long(L);

	lw_text text;
	lw_text_begin(&text, L);
	lw_text_reserve(&text, total);
	lw_text_add(&text, s, length);
	if (text.length < total) lw_text_add(&text, separator, gap);
	while (text.length < total) { // it doubles
		size_t left = total - text.length;
		lw_text_add(&text, text.bytes, left < text.length ? left : text.length);
		lw_poll(lw_vm_of(L), L);
	}
	lua_pushlstring(L, text.bytes, text.length);
	return 1;
}

#if LW_JIT
static int format(lua_State *L) {
	for (int i = 1, n = lua_gettop(L); i <= n; i++)
		if (lw_defers(L, i)) return lw_defer(L, "string.format");
	return lw_original(L);
}
#else
// The allocator cannot tell Lua 5.4's buffers from its tables, and would let
// these two fill a gigabyte before they fail.

static int format(lua_State *L) {
	uint64_t total = 0;
	int n = lua_gettop(L), item = 1;
	for (int i = 1; i <= n; i++) {
		int type = lua_type(L, i);
		if (type == LUA_TSTRING && i > 1) total += lua_rawlen(L, i);
		if (type == LUA_TUSERDATA && lw_defers(L, i)) return lw_defer(L, "string.format");
	}
	if (total <= LW_MAX_STRING) return lw_original(L);

	total = 0;
	for (const char *p = luaL_checkstring(L, 1); (p = strchr(p, '%')) && p[1] && item < n; p += 2) {
		if (p[1] == '%') continue;
		// With a precision only the start of a string is used.
		bool cut = p[1 + strspn(p + 1, "-0123456789")] == '.';
		if (lua_type(L, ++item) == LUA_TSTRING && !cut) total += lua_rawlen(L, item);
	}
	return total > LW_MAX_STRING ? too_long(L) : lw_original(L);
}

static int pack(lua_State *L) {
	double total = 0;
	for (const char *p = luaL_checkstring(L, 1); (p = strchr(p, 'c')); p++) total += strtoul(p + 1, NULL, 10);
	return total > LW_MAX_STRING ? too_long(L) : lw_original(L);
}
#endif

const luaL_Reg lw_compiled_string[] = {{"format", format}, {NULL, NULL}};

const luaL_Reg lw_string[] = {
	{"rep", repeat},
#if !LW_JIT
	{"pack", pack},
#endif
	{NULL, NULL},
};
