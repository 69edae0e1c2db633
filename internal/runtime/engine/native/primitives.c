//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// The primitives that the prelude is built on; see its class Primitives.

#include "engine.h"

static int copy(lua_State *L) {
	luaL_checktype(L, 1, LUA_TTABLE);
	lua_settop(L, 1);
	int entries = 0;
	for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) entries++;
	size_t length = lua_rawlen(L, 1);
	int items = length <= (size_t)entries ? (int)length : 0;
	lua_createtable(L, items, entries - items);
	for (lua_pushnil(L); lua_next(L, 1); lua_rawset(L, 2)) {
		lua_pushvalue(L, -2);
		lua_insert(L, -2);
	}
	return 1;
}

static int array(lua_State *L) {
	luaL_checktype(L, 1, LUA_TTABLE);
	lua_settop(L, 1);
	lw_mark_array(lw_vm_of(L), L);
	return 1;
}

static int mark_like(lua_State *L) {
	luaL_checktype(L, 1, LUA_TTABLE);
	lua_settop(L, 2);
	lw_vm *vm = lw_vm_of(L);
	if (lw_push_mark(vm, L) == LUA_TNIL) {
		lua_settop(L, 1);
		return 1;
	}
	lua_replace(L, 2);
	lw_set_mark(vm, L);
	return 1;
}

// count_loops counts the loops over the function at 1 in one frame of a thread.
// A loop keeps its function in the first of a run of hidden variables.
static int count_loops(lua_State *L, lua_State *thread, lua_Debug *ar) {
	const char *name;
	int loops = 0;
	bool in_run = false;
	for (int i = 1; (name = lua_getlocal(thread, ar, i)); i++) {
		lua_xmove(thread, L, 1);
		bool hidden = strcmp(name, LW_JIT ? "(for generator)" : "(for state)") == 0;
		loops += hidden && !in_run && lua_rawequal(L, 1, -1);
		in_run = hidden;
		lua_pop(L, 1);
	}
	return loops;
}

static int looping(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	if (lua_isnoneornil(L, 2)) {
		lua_settop(L, 1);
		lua_pushthread(L);
	}
	luaL_checktype(L, 2, LUA_TTHREAD);
	lua_State *thread = lua_tothread(L, 2);
	if (!lw_room(vm, thread, 2)) lw_no_memory(L);
	int loops = 0;
	lua_Debug ar;
	// A thread that an error ended still has its frames.
	for (int i = 0; lua_status(thread) <= LUA_YIELD && lua_getstack(thread, i, &ar); i++) {
		lw_poll(vm, L);
		if (lua_getinfo(thread, "S", &ar) && ar.what[0] != 'C') loops += count_loops(L, thread, &ar);
	}
	lua_pushinteger(L, loops);
	lua_pushvalue(L, 2);
	return 2;
}

const luaL_Reg lw_primitives[] = {
	{"enter", lw_enter},
	{"current", lw_current},
	{"copy", copy},
	{"array", array},
	{"mark_like", mark_like},
	{"guard", lw_run_guarded},
	{"resume", lw_resume_once},
	{"looping", looping},
	{"paused", lw_paused},
	{"variable", lw_variable},
#if !LW_JIT // whose own is in sandbox.lua
	{"bit", lw_open_bit},
#endif
	{NULL, NULL},
};
