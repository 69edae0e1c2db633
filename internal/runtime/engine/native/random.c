//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// A generator of random numbers for each world.
//
// math.random stays Lua's own, with its rules, and LuaJIT still compiles it. It is
// the state behind it that changes with the world. A world that has no state yet
// borrows the VM's unused seed, and gets it for good if it uses it.

#include "engine.h"

enum { GENERATOR = 4 }; // its index in a world

void lw_find_generator(lw_vm *vm, lua_State *L) {
	lua_getglobal(L, "math");
	lua_getfield(L, -1, "random");
	if (!lua_getupvalue(L, -1, 1) || lua_type(L, -1) != LUA_TUSERDATA || lua_rawlen(L, -1) > sizeof vm->seed)
		luaL_error(L, "this Lua keeps the state of math.random in an unknown place");
	vm->generator_size = lua_rawlen(L, -1);
	vm->generator = memcpy(lua_touserdata(L, -1), vm->seed, vm->generator_size);
	lw_anchor(vm, L);
	lua_pop(L, 2);
}

void lw_save_generator(lw_vm *vm, lua_State *L) {
	if (!vm->world_generator && memcmp(vm->generator, vm->seed, vm->generator_size) != 0) {
		void *state = lua_newuserdatauv(L, vm->generator_size, 0);
		// A finalizer may just have made a call, and so have done all this.
		if (!vm->world_generator) {
			lw_get(vm, L, LW_S_WORLD);
			lua_pushvalue(L, -2);
			lua_rawseti(L, -2, GENERATOR);
			lua_pop(L, 1);
			vm->world_generator = state;
			lw_ask(vm, LW_SEED);
		}
		lua_pop(L, 1);
	}
	if (vm->world_generator) memcpy(vm->world_generator, vm->generator, vm->generator_size);
}

void lw_load_generator(lw_vm *vm, lua_State *L, int world) {
	bool has_own = LW_TYPE(L, lua_rawgeti(L, world, GENERATOR)) == LUA_TUSERDATA && lua_rawlen(L, -1) == vm->generator_size;
	void *own = has_own ? lua_touserdata(L, -1) : NULL;
	if (own || vm->world_generator) memcpy(vm->generator, own ? own : vm->seed, vm->generator_size);
	vm->world_generator = own;
	lua_pop(L, 1);
}
