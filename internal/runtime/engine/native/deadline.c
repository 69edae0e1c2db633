//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Stopping a call whose context is done.
//
// The stop is raised as a memory error, because Lua calls no xpcall handler for
// that, and would call any other with hooks off. After the first, the hook
// raises at every instruction, so whatever catches the error cannot go on.
//
// Near the end of a stack there is no room to call the hook, and Lua raises an
// overflow instead. A loop could catch that for ever, so whatever catches errors
// looks at the deadline first.

#include "engine.h"

enum { INSTRUCTIONS_PER_LOOK = 100 };

static void hook(lua_State *L, lua_Debug *ar) {
	(void)ar;
	lw_vm *vm = lw_vm_of(L);
	if (lw_stopping(vm)) {
#if !LW_JIT
		*(bool *)lua_getextraspace(L) = true;
#endif
		lw_interrupt(vm, L);
	}
	if (vm->squeezed) lw_collect(vm, L);
	lw_watch(vm, L);
}

void lw_watch(lw_vm *vm, lua_State *L) {
	int count = vm->squeezed || vm->level->interrupted ? 1 : vm->level->timed ? INSTRUCTIONS_PER_LOOK : 0;
	int now = lua_gethook(L) == hook ? lua_gethookcount(L) : 0;
	if (count != now) lua_sethook(L, count ? hook : NULL, count ? LUA_MASKCOUNT : 0, count);
}

void lw_interrupt(lw_vm *vm, lua_State *L) {
	lw_trace(vm, L, 0);
	vm->level->interrupted = true;
	lw_watch(vm, L);
	lw_no_memory(L);
}

// A Lua 5.4 coroutine that the hook ended has hooks off for good, so nothing
// could stop its __close metamethods.
bool lw_died_in_hook(lua_State *co) {
#if LW_JIT
	(void)co;
	return false;
#else
	return lua_status(co) > LUA_YIELD && *(bool *)lua_getextraspace(co);
#endif
}
