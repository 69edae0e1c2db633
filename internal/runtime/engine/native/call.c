//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Calls from Go into Lua.

#include "engine.h"

enum { SPARE_LEVELS = 8 };

static void fail(luaweave_call *call, int lua_status) {
	if (lua_status != LUA_ERRMEM) call->status = LW_RAISED;
	else call->status = call->vm->too_long ? LW_LONG_STRING : LW_NO_MEMORY;
	call->vm->too_long = false;
}

bool lw_protect(luaweave_call *call, int n, int results) {
	lw_level *level = call->vm->level;
	luaweave_call *outer = level->protected;
	level->protected = call;
	int status = lua_pcall(call->L, n, results, call->handler);
	level->protected = outer;
	if (status != LUA_OK) fail(call, status);
	return status == LUA_OK;
}

static void note_outcome(luaweave_call *call, int lua_status) {
	if (lua_status == LUA_OK) lw_offer(call, call->base);
	else fail(call, lua_status);
}

void luaweave_call_lua(luaweave_call *call) {
	if (lw_unfinished(call)) lw_finish_pushing(call);
	if (call->status == LW_OK) note_outcome(call, lua_pcall(call->L, call->count, LUA_MULTRET, call->handler));
}

// enter_slot makes the world in a slot the current one.
static void enter_slot(luaweave_call *call, int slot) {
	lw_get(call->vm, call->L, LW_S_ENTER);
	lua_rawgeti(call->L, LUA_REGISTRYINDEX, slot);
	lw_protect(call, 1, 0);
}

// lw_new_thread gives the innermost level a thread.
int lw_new_thread(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	lw_level *level = vm->level;
	level->thread = lua_newthread(L);
	level->thread_slot = lw_anchor(vm, L);
	level->epoch = vm->epoch - 1;
	lw_make_call_thread(vm, level->thread);
	return 0;
}

static void free_level(lw_level *level) {
	free(level->trace.cells);
	free(level);
}

static __attribute__((noinline)) lw_level *new_level(lw_vm *vm) {
	lw_level *level = calloc(1, sizeof *level);
	if (!level) return NULL;
	// Until the level has a thread, the main one stands in, for a finalizer's sake.
	*level = (lw_level){.outer = vm->level, .depth = vm->level->depth + 1, .running = LW_JIT ? vm->main : NULL};
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	vm->level = level;
	int top = lua_gettop(vm->main);
	lw_get(vm, vm->main, LW_S_NEW_THREAD);
	bool ok = lua_pcall(vm->main, 0, 0, 0) == LUA_OK;
	lua_settop(vm->main, top);
	vm->level = level->outer;
	level->running = NULL;
	if (ok) return level;
	free_level(level);
	return NULL;
}

void lw_free_levels(lw_vm *vm) {
	for (lw_level *level = vm->spare_levels, *next; level; level = next) {
		next = level->outer;
		free_level(level);
	}
}

// open_level makes a level the innermost, or says why it cannot.
static inline int open_level(lw_vm *vm, int context) {
	if (vm->level->depth >= LW_MAX_CALLS || lw_stack_is_deep(vm)) return LW_TOO_NESTED;
	lw_level *level = vm->spare_levels;
	if (level) vm->spare_levels = level->outer, vm->spare_level_count--;
	else if (!(level = new_level(vm))) return LW_NO_MEMORY;
	level->outer = vm->level;
	level->depth = vm->level->depth + 1;
	level->hooks = vm->level->hooks;
	level->phase = context == LW_UNTIMED ? LW_UNTIMED : LW_TIMED;
	level->trace.len = level->frames = 0;
	if (context == LW_GRACE) lw_start_clock(level);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	vm->level = level;
	lw_switch_to(vm, level->thread);
	return LW_OK;
}

static inline void close_level(lw_vm *vm) {
	lw_level *level = vm->level;
	vm->level = level->outer;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (vm->spare_level_count < SPARE_LEVELS) {
		level->outer = vm->spare_levels;
		vm->spare_levels = level, vm->spare_level_count++;
		return;
	}
	if (LW_JIT && vm->compiled_base) vm->compiled_base[-1] = (uint64_t *)vm->main;
	lw_unanchor(vm, vm->main, level->thread_slot);
	free_level(level);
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

static void collect(lw_vm *vm, lua_State *L) {
	luaweave_call empty = {.vm = vm, .L = L};
	lw_get(vm, L, LW_S_PUSH);
	if (!lw_protect(&empty, 0, 0)) lua_pop(L, 1);
}

// clean_up follows a failure. Garbage is best collected now: the next call's
// frames would start with what this one left on the stack, and keep it alive.
static void clean_up(luaweave_call *call) {
	lw_settle(call, true);
	if (call->vm->squeezed) collect(call->vm, call->L);
}

static void hand_over_trace(lw_vm *vm) {
	lw_buffer old = vm->trace;
	vm->trace = vm->level->trace;
	vm->level->trace = old;
}

static inline void push_handler(lw_vm *vm, lua_State *L) {
	if (LW_JIT) lw_get(vm, L, LW_S_HANDLER);
	else lua_pushcfunction(L, lw_handler);
}

static inline void adopt_world(lw_vm *vm, lw_level *level) {
	if (!LW_JIT || level->epoch == vm->epoch) return;
	lw_adopt_world(vm, level->thread);
	level->epoch = vm->epoch;
}

static void use_level(luaweave_call *call) {
	call->L = call->vm->level->thread;
	call->handler = 1;
	call->base = 2;
}

// finish closes the level of a call, and reports to Go.
static void finish(luaweave_call *call) {
	lw_vm *vm = call->vm;
	if (vm->level->phase == LW_STOPPED) call->status = LW_INTERRUPTED;
	if (call->status == LW_RAISED) take_error(call);
	lua_settop(call->L, 0);
	if (call->status != LW_OK) {
		clean_up(call);
		hand_over_trace(vm);
	} else if (vm->young_calls && vm->level->depth == 1 && lw_is_untidy(vm)) {
		collect(vm, call->L);
	}
	close_level(vm);
	vm->given = call->given;
	vm->status = call->status;
}

static void receive_call(luaweave_call *call, lw_vm *vm, lw_cell *cells) {
	lw_begin(call, vm, vm->plan, NULL);
	lw_receive(call, &vm->message, cells);
}

// refuse ends a call that has not begun. It needs no stack of the engine's.
static void refuse(luaweave_call *call, int status) {
	lw_settle(call, true);
	call->vm->given = call->given;
	call->vm->status = status;
}

static void run_call(void *state) {
	lw_vm *vm = state;
	// The cgo call may return before all is pushed, if a finalizer calls Go.
	uint32_t n = vm->message.len + vm->message.releases;
	bool is_short = n > 0 && n <= LW_SHORT_MESSAGE;
	lw_cell copy[is_short ? n : 1];
	luaweave_call call;
	receive_call(&call, vm, is_short ? memcpy(copy, vm->cells, sizeof copy) : vm->cells);
	lw_hold callee = vm->callee; // a finalizer's call may overwrite it
	int status = open_level(vm, vm->context);
	if (status != LW_OK) {
		refuse(&call, status);
		return;
	}
	use_level(&call);
	push_handler(vm, call.L);
	if (callee.world != vm->world) enter_slot(&call, callee.world_slot);
	adopt_world(vm, vm->level);
	if (call.status == LW_OK) {
		lua_rawgeti(call.L, LUA_REGISTRYINDEX, callee.slot);
		if (call.plan->run) {
			call.plan->run(&call);
		} else {
			luaweave_call_lua(&call);
			lw_take_as_planned(&call);
		}
	}
	finish(&call);
}

// suits_direct_stub reports whether a call needs nothing done but what that does.
static inline bool suits_direct_stub(lw_vm *vm) {
	const luaweave_direct_stub *stub = &vm->plan->direct;
	return stub->call && vm->message.count == stub->pushed && vm->message.releases == 0 && !vm->collect && !vm->young_calls &&
	       vm->callee.world == vm->world && vm->spare_levels && vm->out.cap - vm->out.len >= stub->taken;
}

static __attribute__((noinline)) void finish_indirectly(lw_vm *vm, const lw_plan *plan, int outcome) {
	luaweave_call call;
	lw_begin(&call, vm, plan, NULL);
	use_level(&call);
	note_outcome(&call, outcome == LUAWEAVE_DONE ? LUA_OK : outcome);
	lw_take_as_planned(&call);
	finish(&call);
}

static void run_direct_call(void *state) {
	lw_vm *vm = state;
	const lw_plan *plan = vm->plan;
	if (open_level(vm, vm->context) != LW_OK) return run_call(vm);
	lw_level *level = vm->level;
	lua_State *L = level->thread;
	adopt_world(vm, level);
	push_handler(vm, L);
	lua_rawgeti(L, LUA_REGISTRYINDEX, vm->callee.slot);
	luaweave_scalar results[LW_MAX_SCALARS];
	int outcome = plan->direct.call(L, (const luaweave_scalar *)vm->cells, results);
	if (outcome != LUAWEAVE_NOT_CALLED && (outcome != LUAWEAVE_DONE || level->phase == LW_STOPPED))
		return finish_indirectly(vm, plan, outcome);
	lua_settop(L, 0);
	close_level(vm);
	if (outcome == LUAWEAVE_NOT_CALLED) return run_call(vm);

	// While a frame is open, the out buffer never shrinks.
	lw_cell *cells = &vm->out.cells[vm->out.len];
	for (unsigned i = 0; i < plan->direct.taken; i++) {
		if (results[i].kind == LUAWEAVE_BOOL) cells[i] = (lw_cell){.head = LW_BOOL, .n = results[i].truth};
		else cells[i] = (lw_cell){.head = results[i].kind, .word = results[i].integer};
	}
	vm->given = (lw_given){.first = vm->out.len, .count = plan->direct.taken};
	vm->out.len += plan->direct.taken;
	vm->status = LW_OK;
}

// enter gives the VM's stack a job, or with none lets it go on. It returns a
// status of its own only if it could not.
static inline __attribute__((always_inline)) int enter(lw_vm *vm, lw_job *job) {
	lw_worker *worker = vm->worker = lw_this_worker();
	if (!vm->stack && !(vm->stack = lw_borrow_stack(worker))) return LW_NO_STACK;
	worker->vm = vm;
	bool timed = vm->context != LW_UNTIMED;
	// A watcher that has started never ends, so only a new call is refused.
	int status = !timed || lw_begin_watch(worker, vm) || !job ? LW_OK : LW_NO_WATCHER;
	if (status == LW_OK) lw_run(vm->stack, job, vm);
	if (timed) lw_end_watch(worker);
	worker->vm = NULL;
	if (vm->level == &vm->root && (status != LW_OK || vm->status < LW_SERVE)) {
		lw_give_back_stack(worker, vm->stack);
		vm->stack = NULL;
	}
	return status;
}

void lw_call(uintptr_t state, lw_cell *cells) {
	lw_vm *vm = (lw_vm *)state;
	vm->cells = cells;
	int status = enter(vm, suits_direct_stub(vm) ? run_direct_call : run_call);
	vm->cells = NULL;
	if (status == LW_OK) return;
	luaweave_call call;
	receive_call(&call, vm, cells);
	refuse(&call, status);
}

void lw_continue(uintptr_t vm) { enter((lw_vm *)vm, NULL); }

bool lw_start(lw_vm *vm, lw_job *job) { return enter(vm, job) == LW_OK; }
