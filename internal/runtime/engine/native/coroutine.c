//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// The coroutine library, made to carry deadlines, worlds and stack traces from
// one thread to another, and to bound how deep threads nest.

#include "engine.h"

static lua_State *check_coroutine(lua_State *L) {
	lua_State *co = lua_tothread(L, 1);
	if (!co) luaL_argerror(L, 1, lua_pushfstring(L, "coroutine expected, got %s", luaL_typename(L, 1)));
	return co;
}

// refusal says why a coroutine cannot be resumed with n values, if it cannot.
static const char *refusal(lw_vm *vm, lua_State *L, lua_State *co, int n) {
	lua_Debug ar;
	int status = lua_status(co);
	if (status == LUA_OK && (co == L || lua_getstack(co, 0, &ar)))
		return LW_JIT ? "cannot resume running coroutine" : "cannot resume non-suspended coroutine";
	if (status > LUA_YIELD || (status == LUA_OK && lua_gettop(co) == 0)) return "cannot resume dead coroutine";
	if (lw_stack_is_deep(vm)) return "C stack overflow";
	return lw_room(vm, co, n + 2) ? NULL : "too many arguments to resume";
}

enum { REFUSED = -1, DIED = -2 };

// transfer resumes with the n values on top, and leaves in their place the
// results, whose number it returns, or an error.
static int transfer(lw_vm *vm, lua_State *L, lua_State *co, int n) {
	lw_poll(vm, L);
	const char *why = refusal(vm, L, co, n);
	if (why) {
		lua_pushstring(L, why);
		return REFUSED;
	}
	lw_follow_world(vm, co);
	lua_xmove(L, co, n);
	lw_resumer resumer = {L, vm->level->resumer};
	vm->level->resumer = &resumer;
	lw_switch_to(vm, co);
#if LW_JIT
	uint32_t epoch = vm->epoch;
	int status = lua_resume(co, n);
	lw_switch_to(vm, L);
	n = lua_gettop(co);
	if (epoch != vm->epoch) lw_follow_world(vm, L);
#else
	int status = lua_resume(co, L, n, &n);
	lw_switch_to(vm, L);
#endif
	vm->level->resumer = resumer.outer;
	if (status > LUA_YIELD) {
		lua_xmove(co, L, 1);
		if (status != LUA_ERRMEM) lw_inspect_error(vm, L, co);
		lw_poll(vm, L);
		lw_explain(vm, L, status);
		return DIED;
	}
	if (!lw_room(vm, L, n + 2)) {
		lua_pop(co, n);
		lua_pushliteral(L, "too many results to resume");
		return REFUSED;
	}
	lua_xmove(co, L, n);
	return n;
}

static int resume(lua_State *L) {
	int n = transfer(lw_vm_of(L), L, check_coroutine(L), lua_gettop(L) - 1);
	lua_pushboolean(L, n >= 0);
	if (n < 0) n = 1;
	lua_insert(L, -n - 1);
	return n + 1;
}

#if !LW_JIT
// close_thread runs what a coroutine has left to close, and returns its status.
// If that is an error, it is pushed.
static int close_thread(lw_vm *vm, lua_State *L, lua_State *co) {
	lw_poll(vm, L);
	lw_check_nesting(L);
	if (lw_died_in_hook(co)) {
		lua_pushliteral(L, "the coroutine was stopped by a deadline");
		return LUA_ERRRUN;
	}
	lw_switch_to(vm, co);
#if LUA_VERSION_RELEASE_NUM >= 50406
	int status = lua_closethread(co, L);
#elif LUA_VERSION_RELEASE_NUM == 50405
	int status = lua_resetthread(co, L);
#else
	int status = lua_resetthread(co);
#endif
	lw_switch_to(vm, L);
	if (status != LUA_OK) lua_xmove(co, L, 1);
	lw_poll(vm, L);
	return status;
}

static int close_coroutine(lua_State *L) {
	lua_State *co = check_coroutine(L);
	lua_Debug ar;
	if (lua_status(co) == LUA_OK && lua_getstack(co, 0, &ar))
		return luaL_error(L, "cannot close a %s coroutine", co == L ? "running" : "normal");
	bool ok = close_thread(lw_vm_of(L), L, co) == LUA_OK;
	lua_pushboolean(L, ok);
	if (ok) return 1;
	lua_insert(L, -2);
	return 2;
}
#endif

// wind_up records the frames of a transfer that failed, and closes a coroutine
// that died. It reports whether memory ran out.
static bool wind_up(lw_vm *vm, lua_State *L, lua_State *co, int outcome) {
	if (outcome == REFUSED) {
		lw_clear_trace(vm->level);
		return false;
	}
	lw_trace(vm, co, 0);
	bool memory = lua_status(co) == LUA_ERRMEM;
#if LW_JIT
	(void)L;
#else
	// A __close may replace the error, but not the reason for a memory error.
	if (close_thread(vm, L, co) == LUA_ERRMEM && memory) lua_pop(L, 1);
#endif
	return memory;
}

int lw_resume_once(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	lw_clear_trace(vm->level);
	lua_State *co = check_coroutine(L);
	lua_settop(L, 1);
	lua_pushboolean(L, true);
	int n = transfer(vm, L, co, 0);
	if (n < 0) {
		wind_up(vm, L, co, n);
		return lua_error(L);
	}
	lua_settop(L, 4);
	return 3;
}

int lw_resume_wrapped(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	lua_State *co = lua_tothread(L, lua_upvalueindex(1));
	int n = transfer(vm, L, co, lua_gettop(L));
	if (n >= 0) return n;
	if (!wind_up(vm, L, co, n) && lua_type(L, -1) == LUA_TSTRING) {
		luaL_where(L, 1);
		lua_insert(L, -2);
		lua_concat(L, 2);
	}
	return lua_error(L);
}

static int wrap(lua_State *L) {
	luaL_checktype(L, 1, LUA_TFUNCTION);
	lua_State *co = lua_newthread(L);
	lua_pushvalue(L, 1);
	lua_xmove(L, co, 1);
	lua_pushcclosure(L, lw_resume_wrapped, 1);
	return 1;
}

// To scripts, the thread of a call from Go is the main one.
static int running(lua_State *L) {
	bool is_main = lua_pushthread(L) || L == lw_vm_of(L)->level->thread;
	if (!LW_JIT) lua_pushboolean(L, is_main);
	else if (is_main) lua_pushnil(L);
	return LW_JIT ? 1 : 2;
}

const luaL_Reg lw_coroutine[] = {
	{"resume", resume},
	{"wrap", wrap},
	{"running", running},
#if !LW_JIT
	{"close", close_coroutine},
#endif
	{NULL, NULL},
};
