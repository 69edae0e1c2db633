//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// The functions of the table library that can run for long with no instruction
// of Lua's, and so unseen by the hook. A length need not be small: __len, or a
// few keys far apart, can make it anything.

#include "engine.h"

// Sorting fewer items than this, of fewer bytes each, is over at once.
enum { LONG_SORT = 256, LONG_ITEM = 4096 };

#if LW_JIT
static lua_Integer length_of_first(lua_State *L) {
	luaL_checktype(L, 1, LUA_TTABLE);
	return lua_objlen(L, 1);
}

static void push_item(lua_State *L, lua_Integer i) {
	lua_pushnumber(L, (lua_Number)i);
	lua_rawget(L, 1);
}

static int insert_item(lua_State *L) {
	if (lw_defers(L, 1)) return lw_defer(L, "table.insert");
	if (lua_gettop(L) != 3) return lw_original(L);
	lw_vm *vm = lw_vm_of(L);
	if (vm->level->phase == LW_UNTIMED) return lw_original(L);
	lua_Integer last = length_of_first(L);
	int at = luaL_checkint(L, 2);
	for (lua_Integer i = last; i >= at; i--) {
		lw_poll(vm, L);
		lua_rawgeti(L, 1, (int)i);
		lua_rawseti(L, 1, (int)(i + 1));
	}
	lua_rawseti(L, 1, at);
	return 0;
}
#else
// check_table accepts what acts as a table, by having the given metamethod.
static void check_table(lua_State *L, int index, const char *event) {
	if (lua_istable(L, index)) return;
	if (lua_type(L, index) == LUA_TSTRING || luaL_getmetafield(L, index, event) == LUA_TNIL) luaL_typeerror(L, index, "table");
	lua_pop(L, 1);
}

static lua_Integer length_of_first(lua_State *L) {
	check_table(L, 1, "__len");
	return luaL_len(L, 1);
}

static void push_item(lua_State *L, lua_Integer i) { lua_geti(L, 1, i); }
#endif

static int concat(lua_State *L) {
	if (lw_defers(L, 1)) return lw_defer(L, "table.concat");
	lw_vm *vm = lw_vm_of(L);
	size_t gap;
	lua_Integer last = length_of_first(L);
	const char *separator = luaL_optlstring(L, 2, "", &gap);
	lua_Integer i = luaL_optinteger(L, 3, 1);
	last = luaL_optinteger(L, 4, last);
	lw_text text;
	lw_text_begin(&text, L);
	for (; i <= last; i++) {
		lw_poll(vm, L);
		push_item(L, i);
		if (!lua_isstring(L, -1)) {
			const char *type = luaL_typename(L, -1);
			lua_pushinteger(L, i);
			return luaL_error(L, "invalid value (%s) at index %s in table for 'concat'", type, lua_tostring(L, -1));
		}
		lw_text_add_top(&text);
		if (i == last) break;
		lw_text_add(&text, separator, gap);
	}
	lua_pushlstring(L, text.bytes, text.length);
	return 1;
}

// compare_polling stands in for its upvalue: a C function, or nil for `<`.
static int compare_polling(lua_State *L) {
	lw_poll(lw_vm_of(L), L);
	if (lua_isnil(L, lua_upvalueindex(1))) {
#if LW_JIT
		lua_pushboolean(L, lua_lessthan(L, 1, 2));
#else
		lua_pushboolean(L, lua_compare(L, 1, 2, LUA_OPLT));
#endif
	} else {
		lua_pushvalue(L, lua_upvalueindex(1));
		lua_insert(L, 1);
		lua_call(L, 2, 1);
	}
	return 1;
}

// is_quick_sort reports whether the first argument is a short list of numbers or
// short strings.
static bool is_quick_sort(lua_State *L) {
	if (!lua_istable(L, 1)) return false;
	size_t n = lua_rawlen(L, 1);
	bool quick = !lua_getmetatable(L, 1) && n < LONG_SORT;
	for (size_t i = 1; quick && i <= n; i++) {
		int type = LW_TYPE(L, lua_rawgeti(L, 1, (int)i));
		quick = type == LUA_TNUMBER || (type == LUA_TSTRING && lua_rawlen(L, -1) < LONG_ITEM);
		lua_pop(L, 1);
	}
	return quick;
}

static int sort(lua_State *L) {
	if (lw_defers(L, 1)) return lw_defer(L, "table.sort");
	lw_check_nesting(L);
	if (lw_vm_of(L)->level->phase != LW_UNTIMED && lua_gettop(L) > 0) {
		lua_settop(L, 2);
		bool unseen = lua_iscfunction(L, 2) || (lua_isnil(L, 2) && !is_quick_sort(L));
		lua_settop(L, 2);
		if (unseen) lua_pushcclosure(L, compare_polling, 1);
	}
	return lw_original(L);
}

#if !LW_JIT
// copy_items copies n items of the first argument to a table, as memmove would.
static void copy_items(lua_State *L, lua_Integer from, lua_Integer n, int table, lua_Integer to, bool backwards) {
	lw_vm *vm = lw_vm_of(L);
	for (lua_Integer done = 0; done < n; done++) {
		lua_Integer i = backwards ? n - 1 - done : done;
		lw_poll(vm, L);
		lua_geti(L, 1, from + i);
		lua_seti(L, table, to + i);
	}
}

static int insert_item(lua_State *L) {
	if (lw_defers(L, 1)) return lw_defer(L, "table.insert");
	int given = lua_gettop(L);
	lua_Integer length = length_of_first(L), at = (lua_Integer)((lua_Unsigned)length + 1);
	if (given == 3) {
		at = luaL_checkinteger(L, 2);
		luaL_argcheck(L, at >= 1 && at - 1 <= length && length < LUA_MAXINTEGER, 2, "position out of bounds");
		copy_items(L, at, length - at + 1, 1, at + 1, true);
	} else if (given != 2) {
		return luaL_error(L, "wrong number of arguments to 'insert'");
	}
	lua_seti(L, 1, at);
	return 0;
}

static int remove_item(lua_State *L) {
	if (lw_defers(L, 1)) return lw_defer(L, "table.remove");
	lua_Integer length = length_of_first(L), at = luaL_optinteger(L, 2, length);
	luaL_argcheck(L, at == length || (at >= 1 && at - 1 <= length), 2, "position out of bounds");
	lua_geti(L, 1, at);
	if (at < length) copy_items(L, at + 1, length - at, 1, at, false);
	lua_pushnil(L);
	lua_seti(L, 1, at < length ? length : at);
	return 1;
}

static int move_items(lua_State *L) {
	if (lw_defers(L, 1) || lw_defers(L, 5)) return lw_defer(L, "table.move");
	lua_Integer from = luaL_checkinteger(L, 2), last = luaL_checkinteger(L, 3), to = luaL_checkinteger(L, 4), span, end;
	int table = lua_isnoneornil(L, 5) ? 1 : 5;
	check_table(L, 1, "__index");
	check_table(L, table, "__newindex");
	if (from <= last) {
		luaL_argcheck(L, !__builtin_sub_overflow(last, from, &span) && span < LUA_MAXINTEGER, 3, "too many elements to move");
		luaL_argcheck(L, !__builtin_add_overflow(to, span, &end), 4, "destination wrap around");
		copy_items(L, from, span + 1, table, to, to > from && to <= last && (table == 1 || lua_compare(L, 1, table, LUA_OPEQ)));
	}
	lua_pushvalue(L, table);
	return 1;
}
#endif

const luaL_Reg lw_compiled_table[] = {{"insert", insert_item}, {NULL, NULL}};

const luaL_Reg lw_table[] = {
	{"concat", concat},
	{"sort", sort},
#if !LW_JIT
	{"remove", remove_item},
	{"move", move_items},
#endif
	{NULL, NULL},
};
