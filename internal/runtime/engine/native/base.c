//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// The functions of the base library that would let a script out.

#include "engine.h"

// Source goes to the parser in pieces, so that a deadline can end a long parse.
enum { PIECE = 4096, KEPT_PIECE = 5 };

typedef struct {
	const char *at;
	size_t left;
	bool from_function;
} reader;

static const char *read_piece(lua_State *L, void *data, size_t *length) {
	reader *r = data;
	luaL_checkstack(L, 4, "the chunk nests too deep");
	lw_poll(lw_vm_of(L), L);
	if (r->left == 0 && r->from_function) {
		lua_pushvalue(L, 1);
		lua_call(L, 0, 1);
		if (!lua_isnil(L, -1) && !lua_isstring(L, -1)) luaL_error(L, "reader function must return a string");
		lua_replace(L, KEPT_PIECE);
		r->at = lua_tolstring(L, KEPT_PIECE, &r->left);
	}
	const char *piece = r->at;
	*length = r->left < PIECE ? r->left : PIECE;
	if (*length) r->at += *length;
	r->left -= *length;
	return piece;
}

static int load_text(lua_State *L) {
	reader r = {.from_function = !lua_isstring(L, 1)};
	if (r.from_function) luaL_checktype(L, 1, LUA_TFUNCTION);
	else r.at = lua_tolstring(L, 1, &r.left);
	const char *name = luaL_optstring(L, 2, r.from_function ? "=(load)" : r.at);
	const char *mode = strchr(luaL_optstring(L, 3, "t"), 't') ? "t" : "";
	bool has_globals = LW_JIT ? lua_istable(L, 4) : !lua_isnone(L, 4);
	lua_settop(L, KEPT_PIECE);
	lw_check_nesting(L);
#if LW_JIT
	int status = lua_loadx(L, read_piece, &r, name, mode);
#else
	int status = lua_load(L, read_piece, &r, name, mode);
#endif
	lw_poll(lw_vm_of(L), L);
	if (status != LUA_OK) {
		lua_pushnil(L);
		lua_insert(L, -2);
		return 2;
	}
	if (has_globals) {
		lua_pushvalue(L, 4);
#if LW_JIT
		lua_setfenv(L, -2);
#else
		lua_setupvalue(L, -2, 1);
#endif
	}
	return 1;
}

// Unless the VM is trusted, what would stop or tune the collector does nothing.
static int collect_garbage(lua_State *L) {
	static const char *const options[] = {
		"collect", "count", "step", "isrunning", "stop", "restart", "setpause", "setstepmul",
#if !LW_JIT
		"incremental", "generational",
#endif
		NULL,
	};
	enum { COUNT = 1, STOP = 4, SETPAUSE = 6, INCREMENTAL = 8 };
	lw_vm *vm = lw_vm_of(L);
	int option = luaL_checkoption(L, 1, "collect", options);
	lw_poll(vm, L);
	if (option == COUNT && vm->ballast) {
		lua_pushnumber(L, vm->used / 1024.0);
		return 1;
	}
	if (option < STOP || vm->trusted) return lw_original(L);
	if (option < INCREMENTAL) lua_pushinteger(L, option < SETPAUSE ? 0 : 200);
	else lua_pushliteral(L, "incremental");
	return 1;
}

#if LW_JIT
// push_function pushes the function that the first argument is, or is the level of.
static bool push_function(lua_State *L, int level_by_default) {
	if (lua_isfunction(L, 1)) {
		lua_pushvalue(L, 1);
		return true;
	}
	int level = level_by_default ? luaL_optint(L, 1, level_by_default) : luaL_checkint(L, 1);
	if (level == 0) return false;
	lua_Debug ar;
	luaL_argcheck(L, level > 0 && lua_getstack(L, level, &ar), 1, "invalid level");
	lua_getinfo(L, "f", &ar);
	return true;
}

// is_shared reports whether all worlds share the function on top. Its
// environment would lead a script to the pristine globals.
static bool is_shared(lua_State *L) {
	lua_Debug ar;
	lua_pushvalue(L, -1);
	lua_getinfo(L, ">S", &ar);
	return ar.linedefined < 0 || lw_is_prelude(&ar);
}

// is_go reports whether the first argument is the level that Go would have, as the
// caller of the outermost function.
static bool is_go(lua_State *L) {
	lua_Debug ar;
	int level = (int)lua_tointeger(L, 1);
	return level > 0 && L == lw_vm_of(L)->level->thread && !lua_getstack(L, level, &ar) && lua_getstack(L, level - 1, &ar);
}

static int get_environment(lua_State *L) {
	if (!is_go(L) && push_function(L, 1) && !is_shared(L)) lua_getfenv(L, -1);
	else lua_pushglobaltable(L);
	return 1;
}

static int set_environment(lua_State *L) {
	luaL_checktype(L, 2, LUA_TTABLE);
	lua_settop(L, 2);
	if (!push_function(L, 0)) {
		lw_set_own_globals(lw_vm_of(L), L);
		return 0;
	}
	// The prelude sets its own, by level, and reads no globals after that.
	if (is_shared(L) && (lua_tointeger(L, 1) != 1 || lua_iscfunction(L, -1)))
		return luaL_error(L, "'setfenv' cannot change environment of given object");
	lua_pushvalue(L, 2);
	lua_setfenv(L, -2);
	return 1;
}
#else
static int set_metatable(lua_State *L) {
	if (lua_istable(L, 2)) {
		lua_pushliteral(L, "__gc");
		if (lua_rawget(L, 2) != LUA_TNIL) return luaL_error(L, "finalizers (__gc) need Options.Trusted");
		lua_pop(L, 1);
	}
	return lw_original(L);
}

// See deadline.c. LuaJIT's are in sandbox.lua.
static int poll_first(lua_State *L) {
	lw_poll(lw_vm_of(L), L);
	return lw_original(L);
}
#endif

const luaL_Reg lw_base[] = {
	{"collectgarbage", collect_garbage},
#if LW_JIT
	{"getfenv", get_environment},
	{"setfenv", set_environment},
#else
	{"pcall", poll_first},
	{"xpcall", poll_first},
#endif
	{NULL, NULL},
};

const luaL_Reg lw_closed_base[] = {
	{"load", load_text},
#if LW_JIT
	{"loadstring", load_text},
#else
	{"setmetatable", set_metatable},
#endif
	{NULL, NULL},
};
