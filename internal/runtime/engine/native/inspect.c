//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Telling Go how scripts run, for coverage, profiles and the debugger.
//
// A hook that counted instructions would slow every one of them. So the time for a
// sample is offered, and the thread is sent a signal. If that finds Lua running, the
// time is owed, and the next instruction pays it. Time that a call spends away, in a
// Go function, is Go's to notice when that returns.

#include "engine.h"

#include <stdio.h>

static int64_t take(int64_t *time) { return __atomic_exchange_n(time, 0, __ATOMIC_SEQ_CST); }
static void add(int64_t *time, int64_t more) { __atomic_fetch_add(time, more, __ATOMIC_SEQ_CST); }

static void set_care(lw_vm *vm, uint32_t which, bool on) {
	if (on) lw_care(vm, which);
	else __atomic_fetch_and(&vm->cares, ~which, __ATOMIC_SEQ_CST);
}

void lw_watch(lw_vm *vm, bool trace, bool samples) {
	take(&vm->offered), take(&vm->owed), take(&vm->away);
	set_care(vm, LW_TRACING, trace);
	set_care(vm, LW_SAMPLING, samples);
	if (trace) lw_knock(vm);
	else __atomic_store_n(&vm->flushed, false, __ATOMIC_RELAXED);
}

void lw_sample(lw_vm *vm, int64_t weight) {
	if (__atomic_load_n(&vm->level, __ATOMIC_RELAXED) == &vm->root) return;
	add(&vm->offered, weight);
	if (lw_knock(vm)) return;
	int64_t offered = take(&vm->offered), own = offered < weight ? offered : weight;
	add(&vm->offered, offered - own); // what earlier signals came too late for
	add(&vm->away, own);
	lw_care(vm, LW_AWAY);
}

void lw_take_offer(lw_vm *vm) { add(&vm->owed, take(&vm->offered)); }

int64_t lw_take_away(lw_vm *vm) {
	set_care(vm, LW_AWAY, false);
	return take(&vm->away);
}

static void describe(lw_place *place, const lua_Debug *ar) {
	place->function = 0;
	place->line = ar->currentline, place->first = ar->linedefined, place->last = ar->lastlinedefined;
	place->file = ar->source[0] == '@' ? lw_file_of(ar) : NULL;
	if (place->file) place->text[0] = 0;
	else snprintf(place->text, sizeof place->text, "%s", lw_file_of(ar));
}

// tell waits until Go has seen an event. It needs four free slots of L's stack.
static void tell(lw_vm *vm, lua_State *L, lw_pause *pause) {
	lw_level *level = pause->level = vm->level;
	uintptr_t world = vm->world;
	lw_get(vm, L, LW_S_WORLD);
	pause->world = lua_gettop(L);
	if (!pause->subject) pause->subject = L;
	bool pinned = level->pinned;
	level->pinned = true;
	vm->pause = pause;
	bool allowed = lw_allow_hooks(vm, true); // so that a deadline can stop the calls that Go makes
	lw_ask(vm, LW_EVENT);
	lw_allow_hooks(vm, allowed);
	vm->pause = NULL;
	level->pinned = pinned;
	lw_switch_to(vm, L);
	if (vm->world != world) lw_return_to_world(vm, L, pause->world);
	lua_pop(L, 1);
}

// Compiled code has no events. While lines are watched, nothing more is compiled.
static void drop_compiled_code(lw_vm *vm, lua_State *L, bool traced) {
#if LW_JIT
	if (vm->jit && traced && !vm->flushed) luaJIT_setmode(L, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_FLUSH);
#endif
	vm->flushed = traced;
}

static uintptr_t frame_of(lua_State *L, const lua_Debug *ar) {
#if LW_JIT
	// It is the frame's position in the stack, which is less than 65536.
	return (uintptr_t)L ^ (uintptr_t)(ar->i_ci & 0xffff) << (8 * sizeof(uintptr_t) - 16);
#else
	return (uintptr_t)ar->i_ci;
#endif
}

// When an error ends a coroutine, LuaJIT forgets where its innermost function was,
// and so what that one's locals are called. They are noted at each line instead.
enum { MAX_LOCALS = 200 };

typedef struct lw_last_line {
	const void *function;
	int line, locals;
	const char *names[MAX_LOCALS]; // which last as long as the function
} last_line;

static const void *function_of(lua_State *L, lua_Debug *ar) {
	lua_getinfo(L, "f", ar);
	const void *function = lua_topointer(L, -1);
	lua_pop(L, 1);
	return function;
}

static void note_line(lw_vm *vm, lua_State *L, lua_Debug *ar) {
	last_line *last = vm->last_line ? vm->last_line : (vm->last_line = malloc(sizeof *last));
	if (!last) return;
	last->function = function_of(L, ar), last->line = ar->currentline;
	for (last->locals = 0; last->locals < MAX_LOCALS; last->locals++) {
		const char *name = last->names[last->locals] = lua_getlocal(L, ar, last->locals + 1);
		if (name) lua_pop(L, 1);
		if (!name || strcmp(name, "(*temporary)") == 0) break;
	}
}

void lw_inspect(lw_vm *vm, lua_State *L, lua_Debug *ar) {
	if (vm->polls) lw_take_offer(vm);
	int64_t weight = vm->owed ? take(&vm->owed) : 0;
	if (vm->pause || vm->level == &vm->root) return;
	if (weight) tell(vm, L, &(lw_pause){.kind = LW_SAMPLED, .weight = weight});

	bool traced = lw_is_traced(vm), is_call = lw_is_call(ar->event);
	drop_compiled_code(vm, L, traced);
	if (!traced || !(is_call || ar->event == LUA_HOOKLINE)) return;
	// LuaJIT reports a line again when it comes back to it from other Lua.
	uintptr_t frame = frame_of(L, ar), last = vm->last_frame;
	if (!is_call) vm->last_frame = frame;
	// A script is a function inside its chunk, so that a chunk's own lines are no script's.
	lua_Debug info = *ar;
	if (!lua_getinfo(L, "S", &info) || info.linedefined <= 0 || lw_is_prelude(&info)) return;
	if (LW_JIT && !is_call && vm->level->resumer) note_line(vm, L, &info);
	lw_pause pause = {.kind = is_call ? LW_CALLED : LW_REACHED, .frame = frame, .resumed = LW_JIT && frame != last};
	describe(&pause.place, &info);
	tell(vm, L, &pause);
}

void lw_inspect_error(lw_vm *vm, lua_State *L, lua_State *raiser) {
	if (!lw_is_traced(vm) || vm->level == &vm->root || vm->level->phase >= LW_OVERDUE || !lw_room(vm, L, 4)) return;
	lw_switch_to(vm, L); // a C module may have resumed it
	tell(vm, L, &(lw_pause){.kind = LW_FAILED, .subject = raiser, .error = lua_gettop(L)});
}

// A walk goes through the threads that are running, innermost first.
typedef struct {
	lw_level *level;
	const lw_resumer *resumer; // the next
	lua_State *thread;         // or NULL, past the last
	int index;                 // of the next frame in that
	bool forgotten;            // the last frame found is known only by vm->last_line
} walk;

static walk begin_walk(lw_vm *vm) {
	lw_level *level = vm->pause ? vm->pause->level : vm->level;
	return (walk){level, level->resumer, vm->pause ? vm->pause->subject : level->running, 0, false};
}

static void next_thread(lw_vm *vm, walk *w) {
	w->index = 0;
	if (vm->pause && w->thread == vm->pause->subject && w->thread != w->level->running) {
		w->thread = w->level->running;
	} else if (w->resumer) {
		w->thread = w->resumer->thread;
		w->resumer = w->resumer->outer;
	} else if (w->level->outer && w->level->outer != &vm->root) {
		w->level = w->level->outer;
		w->thread = w->level->running;
		w->resumer = w->level->resumer;
	} else {
		w->thread = NULL;
	}
}

// Lua takes longer to find each frame than the one before.
enum { MAX_SEARCHED = 4000 };

// next_frame finds the next frame that is a script's, or else a Go function's, whose
// handle it then sets.
static bool next_frame(lw_vm *vm, walk *w, lua_Debug *ar, uint32_t *handle) {
	for (*handle = 0; w->thread && w->index < MAX_SEARCHED;) {
		if (!lua_getstack(w->thread, w->index++, ar)) {
			next_thread(vm, w);
			continue;
		}
		lua_getinfo(w->thread, "Sl", ar);
		w->forgotten = LW_JIT && ar->currentline < 0 && vm->last_line && lua_status(w->thread) > LUA_YIELD &&
		               lw_room(vm, w->thread, 1) && function_of(w->thread, ar) == vm->last_line->function;
		if (w->forgotten) ar->currentline = vm->last_line->line;
		if (lw_is_script(ar)) return true;
		if (ar->what[0] != 'C' || !lw_room(vm, w->thread, 2)) continue;
		lua_getinfo(w->thread, "f", ar);
		*handle = lw_function_of(w->thread, lua_gettop(w->thread));
		lua_pop(w->thread, 1);
		if (*handle) return true;
	}
	return false;
}

int lw_stack_of(lw_vm *vm, lw_place *places, int limit) {
	walk w = begin_walk(vm);
	lua_Debug ar;
	int n = 0;
	for (uint32_t handle; n < limit && next_frame(vm, &w, &ar, &handle); n++) {
		describe(&places[n], &ar);
		places[n].function = handle;
	}
	return n;
}

static int count_frames(lua_State *L) {
	lua_Debug ar;
	int least = 0, most = 1;
	for (; lua_getstack(L, most, &ar); most *= 2) least = most + 1;
	while (least < most) {
		int middle = (least + most) / 2;
		if (lua_getstack(L, middle, &ar)) least = middle + 1;
		else most = middle;
	}
	return least;
}

int lw_depth(lw_vm *vm) {
	int depth = 0;
	for (walk w = begin_walk(vm); w.thread; next_thread(vm, &w)) depth += count_frames(w.thread);
	return depth;
}

static lw_pause *check_pause(lua_State *L) {
	lw_pause *pause = lw_vm_of(L)->pause;
	if (!pause) luaL_error(L, "nothing is paused");
	return pause;
}

int lw_paused(lua_State *L) {
	lw_pause *pause = check_pause(L);
	lua_State *paused = pause->level->running;
	lua_pushvalue(paused, pause->world);
	if (pause->error) lua_pushvalue(paused, pause->error);
	else lua_pushnil(paused);
	lua_xmove(paused, L, 2);
	return 2;
}

int lw_variable(lua_State *L) {
	static const char *const kinds[] = {"local", "vararg", "upvalue", "environment", NULL};
	enum { LOCAL, VARARG, UPVALUE };
	lw_vm *vm = lw_vm_of(L);
	check_pause(L);
	int level = (int)luaL_checkinteger(L, 1), kind = luaL_checkoption(L, 2, NULL, kinds), n = (int)luaL_checkinteger(L, 3);
	bool assigns = lua_gettop(L) > 3;
	lua_settop(L, 4);

	walk w = begin_walk(vm);
	lua_Debug ar;
	uint32_t handle = 0;
	for (int i = 0; i <= level; i++)
		if (!next_frame(vm, &w, &ar, &handle)) return 0;
	if (level < 0 || handle || n < 1 || !lw_room(vm, w.thread, 2)) return 0;

	const char *name = NULL;
	if (kind == LOCAL || kind == VARARG) {
		if (!(name = lua_getlocal(w.thread, &ar, kind == LOCAL ? n : -n))) return 0;
		lua_xmove(w.thread, L, 1);
		if (w.forgotten && kind == LOCAL && n <= vm->last_line->locals) name = vm->last_line->names[n - 1];
		if (assigns && kind == LOCAL) {
			lua_pushvalue(L, 4);
			lua_xmove(L, w.thread, 1);
			lua_setlocal(w.thread, &ar, n);
		}
	} else {
		lua_getinfo(w.thread, "f", &ar);
		lua_xmove(w.thread, L, 1);
		if (kind == UPVALUE && (name = lua_getupvalue(L, 5, n)) && assigns) {
			lua_pushvalue(L, 4);
			lua_setupvalue(L, 5, n);
		}
#if LW_JIT
		if (kind != UPVALUE && n == 1) name = "_ENV", lua_getfenv(L, 5);
#endif
		if (!name) return 0;
	}
	lua_pushstring(L, kind == VARARG ? "..." : name);
	lua_insert(L, -2);
	return 2;
}
