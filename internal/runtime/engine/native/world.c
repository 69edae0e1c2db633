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

void lw_adopt_world(lw_vm *vm, lua_State *L) {
#if LW_JIT
	lw_get(vm, L, LW_S_WORLD);
	lua_rawgeti(L, -1, 1);
	lua_replace(L, LUA_GLOBALSINDEX);
	lua_pop(L, 1);
#else
	(void)vm, (void)L; // its globals are in the registry, for all threads
#endif
}
