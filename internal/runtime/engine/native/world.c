//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Slots, which keep Lua values for Go, and worlds.

#include "engine.h"

// Slots come from luaL_ref, so that C modules may use it too, but are never
// given back to it: a free one holds the number of the next.
int lw_anchor(lw_vm *vm, lua_State *L) {
	int slot = vm->free_slot;
	if (!slot) return luaL_ref(L, LUA_REGISTRYINDEX);
	lua_rawgeti(L, LUA_REGISTRYINDEX, slot);
	vm->free_slot = (int)lua_tointeger(L, -1);
	lua_pop(L, 1);
	lua_rawseti(L, LUA_REGISTRYINDEX, slot);
	return slot;
}

void lw_unanchor(lw_vm *vm, lua_State *L, int slot) {
	if (!slot) return;
	lua_pushinteger(L, vm->free_slot);
	lua_rawseti(L, LUA_REGISTRYINDEX, slot);
	vm->free_slot = slot;
}

void lw_push_weak_table(lua_State *L, const char *mode) {
	lua_newtable(L);
	lua_createtable(L, 0, 1);
	lua_pushstring(L, mode);
	lua_setfield(L, -2, "__mode");
	lua_setmetatable(L, -2);
}

// To change the metatable of strings discards all that LuaJIT has compiled. So
// until a script of the world asks for its metatable (see sandbox.lua), strings
// keep a stand-in, which only borrows its __index.
static void use_stand_in(lw_vm *vm, lua_State *L) {
	bool asked_for = LW_TYPE(L, lua_rawgeti(L, 1, 3)) != LUA_TNIL;
	lua_pop(L, 1);
	if (asked_for) return;
	lw_get(vm, L, LW_S_STAND_IN);
	lua_getfield(L, -2, "__index");
	lua_setfield(L, -2, "__index");
	lua_replace(L, -2);
}

// change_world makes its argument the current world, and leaves that world's
// globals on the stack. It reports whether there was anything to change.
static bool change_world(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	uintptr_t world = (uintptr_t)lua_topointer(L, 1);
	if (world == vm->world) return false;
	luaL_checktype(L, 1, LUA_TTABLE);
	lua_settop(L, 1);
	lua_rawgeti(L, 1, 1);
	lw_get(vm, L, LW_S_EMPTY_STRING);
	lua_rawgeti(L, 1, 2);
	luaL_argcheck(L, lua_istable(L, 2) && lua_istable(L, 4), 1, "not a world");

	lw_save_generator(vm, L);
	lw_load_generator(vm, L, 1);
	if (vm->jit) use_stand_in(vm, L);
	if (!vm->jit || !lua_getmetatable(L, 3) || !lua_rawequal(L, 4, 5)) {
		lua_settop(L, 4);
		lua_setmetatable(L, 3);
	}
	lua_settop(L, 2);
#if !LW_JIT
	lua_pushvalue(L, 2);
	lua_rawseti(L, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
#endif
	lua_pushvalue(L, 1);
	lua_rawseti(L, LUA_REGISTRYINDEX, vm->slots[LW_S_WORLD]);
	vm->world = world;
	vm->epoch++;
	return true;
}

// With a second argument, a LuaJIT thread keeps the globals that it has.
int lw_enter(lua_State *L) {
	bool keep_globals = lua_gettop(L) > 1;
	if (!change_world(L) || keep_globals) return 0;
#if LW_JIT
	lua_replace(L, LUA_GLOBALSINDEX);
#endif
	return 0;
}

void lw_return_to_world(lw_vm *vm, lua_State *L, int index) {
	lw_get(vm, L, LW_S_ENTER);
	lua_pushvalue(L, index);
	lua_pushboolean(L, true);
	bool was = vm->lenient;
	vm->lenient = true;
	int status = lua_pcall(L, 2, 0, 0);
	vm->lenient = was;
	if (status == LUA_OK) return;
	lua_pop(L, 1);
	lw_stop(vm); // rather than go on in the world of another
}

int lw_current(lua_State *L) {
	lw_get(lw_vm_of(L), L, LW_S_WORLD);
	return 1;
}

#if LW_JIT
static void push_world_globals(lw_vm *vm, lua_State *L) {
	lw_get(vm, L, LW_S_WORLD);
	lua_rawgeti(L, -1, 1);
	lua_replace(L, -2);
}

void lw_adopt_world(lw_vm *vm, lua_State *L) {
	push_world_globals(vm, L);
	lua_replace(L, LUA_GLOBALSINDEX);
}

// A coroutine inherits its maker's globals, so it is the tables that are noted.
void lw_set_own_globals(lw_vm *vm, lua_State *L) {
	if (!vm->slots[LW_S_OWN_GLOBALS]) {
		lw_push_weak_table(L, "k");
		vm->slots[LW_S_OWN_GLOBALS] = lw_anchor(vm, L);
	}
	push_world_globals(vm, L);
	bool own = !lua_rawequal(L, -1, -2);
	lw_get(vm, L, LW_S_OWN_GLOBALS);
	lua_pushvalue(L, -3);
	lua_pushboolean(L, own);
	lua_rawset(L, -3);
	lua_pop(L, 2);
	lua_replace(L, LUA_GLOBALSINDEX);
	vm->epoch++; // so that the next call has its world's again
}

void lw_follow_world(lw_vm *vm, lua_State *L) {
	if (vm->slots[LW_S_OWN_GLOBALS]) {
		lw_get(vm, L, LW_S_OWN_GLOBALS);
		lua_pushglobaltable(L);
		lua_rawget(L, -2);
		bool own = lua_toboolean(L, -1);
		lua_pop(L, 2);
		if (own) return;
	}
	lw_adopt_world(vm, L);
}
#else
// Lua 5.4 has its globals in the registry, for all threads.
void lw_adopt_world(lw_vm *vm, lua_State *L) {}
void lw_follow_world(lw_vm *vm, lua_State *L) {}
#endif
