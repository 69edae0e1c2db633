//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// The builtins that take a table, made to pass a Go object on to the prelude's
// hooks.library. Those that were replaced anyway are in tables.c and strings.c.

#include "engine.h"

bool lw_push_hook(lw_vm *vm, lua_State *L, const char *name) {
	lw_get(vm, L, LW_S_HOOKS);
	bool found = LW_TYPE(L, lua_getfield(L, -1, name)) != LUA_TNIL;
	lua_remove(L, -2);
	if (!found) lua_pop(L, 1);
	return found;
}

bool lw_push_library_hook(lua_State *L, int index) {
	lw_vm *vm = lw_vm_of(L);
	return lw_handle_of(vm, L, index) && lw_push_hook(vm, L, "library");
}

int lw_defer(lua_State *L, const char *name) {
#if LW_JIT
	lw_stop_recording(lw_vm_of(L), L);
#endif
	lw_check_nesting(L);
	lua_insert(L, 1);
	lua_pushstring(L, name);
	lua_insert(L, 2);
	lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
	return lua_gettop(L);
}

static int next_entry(lua_State *L) {
	if (!lua_istable(L, 1)) {
		if (lw_defers(L, 1)) return lw_defer(L, "next");
		luaL_checktype(L, 1, LUA_TTABLE);
	}
	lua_settop(L, 2);
	if (lua_next(L, 1)) return 2;
	lua_pushnil(L);
	return 1;
}

static int get_raw(lua_State *L) {
	if (!lua_istable(L, 1)) {
		if (lw_defers(L, 1)) return lw_defer(L, "rawget");
		luaL_checktype(L, 1, LUA_TTABLE);
	}
	if (lua_gettop(L) != 2) {
		luaL_checkany(L, 2);
		lua_settop(L, 2);
	}
	lua_rawget(L, 1);
	return 1;
}

static int defer_or_original(lua_State *L, const char *name) { return lw_defers(L, 1) ? lw_defer(L, name) : lw_original(L); }

static int set_raw(lua_State *L) { return defer_or_original(L, "rawset"); }
static int raw_length(lua_State *L) { return defer_or_original(L, "rawlen"); }
static int unpack(lua_State *L) { return defer_or_original(L, "unpack"); }
static int table_unpack(lua_State *L) { return defer_or_original(L, "table.unpack"); }
static int table_maxn(lua_State *L) { return defer_or_original(L, "table.maxn"); }

const luaL_Reg lw_raw_base[] = {
	{"next", next_entry}, {"rawget", get_raw}, {"rawset", set_raw}, {"rawlen", raw_length}, {"unpack", unpack}, {NULL, NULL},
};

const luaL_Reg lw_raw_table[] = {{"unpack", table_unpack}, {"maxn", table_maxn}, {NULL, NULL}};

#if !LW_JIT
static int pairs(lua_State *L) {
	luaL_checkany(L, 1);
	if (luaL_getmetafield(L, 1, "__pairs") != LUA_TNIL) {
		lua_pop(L, 1);
		return lw_original(L);
	}
	lua_pushcfunction(L, next_entry);
	lua_pushvalue(L, 1);
	lua_pushnil(L);
	return 3;
}
#endif

void lw_pair_with_next(lw_vm *vm, lua_State *L) {
	lua_getglobal(L, "pairs");
#if LW_JIT
	// A loop over pairs is fast only with a function that LuaJIT takes for its own.
	if (vm->compiled_base) {
		lua_getglobal(L, "next");
		if (!lua_setupvalue(L, -2, 1)) lua_pop(L, 1);
	}
	lua_pop(L, 1);
#else
	lua_pushcclosure(L, pairs, 1);
	lua_setglobal(L, "pairs");
	lua_register(L, "next", next_entry);
#endif
}
