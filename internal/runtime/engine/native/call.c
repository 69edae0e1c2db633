//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Calls from Go into Lua, and the stubs that carry them.

#include "engine.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

static luaweave_stubs *registered;

// Constructors call this before Go starts, or under the loader's lock.
void luaweave_register_stubs_v1(luaweave_stubs *stubs) {
	stubs->next = registered;
	__atomic_store_n(&registered, stubs, __ATOMIC_RELEASE);
}

static void take_as_planned(luaweave_call *call) {
	for (unsigned i = 0; i < call->plan->count; i++) luaweave_take(call, call->plan->take[i]);
	luaweave_take_rest(call, call->plan->rest);
}

static void run_plan(luaweave_call *call) {
	if (call->reply) {
		take_as_planned(call);
		luaweave_call_go(call);
	} else {
		luaweave_call_lua(call);
		take_as_planned(call);
	}
}

static void run_missing(luaweave_call *call) { call->status = LW_NO_STUB; }

void lw_bind(lw_plan *plan, const char *key) {
	plan->run = key ? run_missing : run_plan;
	for (luaweave_stubs *s = __atomic_load_n(&registered, __ATOMIC_ACQUIRE); key && s; s = s->next)
		for (unsigned i = 0; i < s->count; i++)
			if (strcmp(s->stubs[i].key, key) == 0) plan->run = s->stubs[i].run;
}

static void fail(luaweave_call *call, int lua_status) {
	if (lua_status != LUA_ERRMEM) call->status = LW_RAISED;
	else call->status = call->vm->too_long ? LW_LONG_STRING : LW_NO_MEMORY;
	call->vm->too_long = false;
}

bool lw_protect(luaweave_call *call, int n, int results) {
	lw_vm *vm = call->vm;
	luaweave_call *outer = vm->protected;
	vm->protected = call;
	int status = lua_pcall(call->L, n, results, call->handler);
	vm->protected = outer;
	if (status != LUA_OK) fail(call, status);
	return status == LUA_OK;
}

void luaweave_call_lua(luaweave_call *call) {
	if (lw_unfinished(call)) lw_finish_pushing(call);
	if (call->status != LW_OK) return;
	int status = lua_pcall(call->L, call->count, LUA_MULTRET, call->handler);
	if (status == LUA_OK) lw_offer(call, call->base);
	else fail(call, status);
}

// enter_slot makes the world in a slot the current one.
static void enter_slot(luaweave_call *call, int slot) {
	lw_get(call->vm, call->L, LW_S_ENTER);
	lua_rawgeti(call->L, LUA_REGISTRYINDEX, slot);
	lw_protect(call, 1, 0);
}

static bool find_thread(luaweave_call *call) {
	lw_vm *vm = call->vm;
	lw_level *level = vm->level;
	if (level > &vm->levels[LW_MAX_CALLS] || lw_stack_is_deep()) {
		call->status = LW_TOO_NESTED;
	} else if (!level->thread) {
		int top = lua_gettop(vm->main);
		lw_get(vm, vm->main, LW_S_NEW_THREAD);
		if (lua_pcall(vm->main, 0, 0, 0) != LUA_OK) call->status = LW_NO_MEMORY;
		lua_settop(vm->main, top);
	}
	call->L = call->status == LW_OK ? level->thread : vm->main;
	return call->status == LW_OK;
}

// take_error replaces whatever was taken by the error on top of the stack.
static void take_error(luaweave_call *call) {
	lua_insert(call->L, call->base);
	lua_settop(call->L, call->base);
	call->status = LW_OK;
	call->handler = 0;
	lw_offer(call, call->base);
	luaweave_take(call, NULL);
	if (call->status == LW_OK) call->status = LW_RAISED;
	else if (call->status == LW_RAISED) call->status = LW_NO_MEMORY;
}

// restore_world returns to the world of the call that this one is nested in.
static void restore_world(lw_vm *vm, lua_State *L) {
	int slot = vm->level->outer_world;
	luaweave_call call = {.vm = vm, .L = L};
	bool was = vm->lenient;
	vm->lenient = true;
	enter_slot(&call, slot);
	vm->lenient = was;
	if (call.status != LW_OK) lua_pop(L, 1);
	lw_unanchor(vm, L, slot);
	vm->level->outer_world = 0;
}

static void leave_level(lw_vm *vm, lua_State *L) {
	lw_level *level = vm->level--;
#if LW_JIT
	level->running = NULL;
	if (vm->level->running) lw_return_to(vm, vm->level->running);
#endif
	if (level->timed || vm->level->timed) {
		level->timed = false;
		// LuaJIT has one hook for all threads, and in Lua 5.4 this thread is idle.
		lw_watch(vm, L);
	}
}

// clean_up follows a failure. Garbage is best collected now: the next call's
// frames would start with what this one left on the stack, and keep it alive.
static void clean_up(luaweave_call *call) {
	lw_settle(call, true);
	if (!call->vm->squeezed) return;
	luaweave_call empty = {.vm = call->vm, .L = call->L};
	lw_get(call->vm, call->L, LW_S_PUSH);
	if (!lw_protect(&empty, 0, 0)) lua_pop(call->L, 1);
}

void lw_call(uintptr_t state, lw_cell *cells) {
	lw_vm *vm = (lw_vm *)state;
	lw_level *level = ++vm->level;
	lw_hold callee = vm->callee; // a finalizer's call may overwrite it
	luaweave_call call;
	lw_begin(&call, vm, vm->plan, NULL);
	lw_receive(&call, &vm->message, cells);
	call.handler = 1;
	call.base = 2;
	level->call = &call;
	level->outer_protected = vm->protected;
	level->interrupted = false;
	lw_clear_trace(level);

	if (find_thread(&call)) {
		lua_State *L = call.L;
		if (LW_JIT) level->running = L;
		if (level->timed || level[-1].timed) lw_watch(vm, L);
		if (LW_JIT) lw_get(vm, L, LW_S_HANDLER);
		else lua_pushcfunction(L, lw_handler);
		if (callee.world != vm->world) enter_slot(&call, callee.world_slot);
		if (LW_JIT && level->epoch != vm->epoch) {
			lw_adopt_world(vm, L);
			level->epoch = vm->epoch;
		}
		if (call.status == LW_OK) {
			lua_rawgeti(L, LUA_REGISTRYINDEX, callee.slot);
			call.plan->run(&call);
		}
		if (level->interrupted) call.status = LW_INTERRUPTED;
		if (call.status == LW_RAISED) take_error(&call);
		lua_settop(L, 0);
		if (level->outer_world) restore_world(vm, L);
	}
	if (call.status != LW_OK) clean_up(&call);
	vm->given = call.given;
	vm->status = call.status;
	leave_level(vm, call.L);
}

void lw_abandon(lw_vm *vm) {
	lw_level *level = vm->level;
	lua_State *L = vm->main;
	level->running = NULL;
	vm->given = level->call->given;
	vm->protected = level->outer_protected;
	lw_lift_guards(vm, L);
	if (level->outer_world) restore_world(vm, L);
	lw_unanchor(vm, L, level->thread_slot);
	level->thread = NULL;
	leave_level(vm, L);
#ifdef __SANITIZE_ADDRESS__
	__asan_handle_no_return();
#endif
}
