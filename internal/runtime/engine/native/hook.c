//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// A thread has one hook, and several parties want it: the deadline, the limit on
// memory, Go's inspection, and the script's own debug.sethook. lw_set_hook alone
// decides what the hook is, and on_event hands each party its events.
//
// A hook that is no longer wanted does no harm, and removes itself when it runs.

#include "engine.h"

enum { INSTRUCTIONS_PER_LOOK = 100 };

#if LW_JIT
// LuaJIT has one hook for all threads.
static lw_script_hook *script_hook_of(lw_vm *vm, lua_State *L) { return &vm->script_hook; }

static void push_script_function(lw_vm *vm, lua_State *L, lua_State *thread) {
	lw_get(vm, L, LW_S_SCRIPT_HOOKS);
	lua_rawgeti(L, -1, 0);
	lua_remove(L, -2);
}

bool lw_died_in_hook(lua_State *co) { return false; }

void lw_make_call_thread(lw_vm *vm, lua_State *thread) {}
#else
// A thread's extra space has the address of its script's hook, if any, and this flag.
enum { RAISED_IN_HOOK = 1 };

static uintptr_t *extra_of(lua_State *L) { return lua_getextraspace(L); }

static lw_script_hook *script_hook_of(lw_vm *vm, lua_State *L) {
	static lw_script_hook none;
	uintptr_t address = *extra_of(L) & ~(uintptr_t)RAISED_IN_HOOK;
	return address ? (lw_script_hook *)address : &none;
}

// To scripts, the threads of all calls from Go are one, so they share a hook.
void lw_make_call_thread(lw_vm *vm, lua_State *thread) { *extra_of(thread) = (uintptr_t)&vm->script_hook; }

static void push_thread(lua_State *L, lua_State *thread) {
	if (!lua_checkstack(thread, 1)) luaL_error(L, "stack overflow");
	lua_pushthread(thread);
	lua_xmove(thread, L, 1);
}

// The table of hooks has the function of the VM's hook at 0. For a coroutine it
// has a userdata, which is the hook, and has the function as its user value.
static void push_script_function(lw_vm *vm, lua_State *L, lua_State *thread) {
	lw_get(vm, L, LW_S_SCRIPT_HOOKS);
	if (script_hook_of(vm, thread) == &vm->script_hook) {
		lua_rawgeti(L, -1, 0);
	} else {
		push_thread(L, thread);
		lua_rawget(L, -2);
		lua_getiuservalue(L, -1, 1);
		lua_remove(L, -2);
	}
	lua_remove(L, -2);
}

// A coroutine that the hook ended has hooks off for good, so nothing could stop
// its __close metamethods.
bool lw_died_in_hook(lua_State *co) { return lua_status(co) > LUA_YIELD && *extra_of(co) & RAISED_IN_HOOK; }
#endif

static void call_script(lw_vm *vm, lua_State *L, const lua_Debug *ar) {
	static const char *const events[] = {"call", "return", "line", "count", LW_JIT ? "tail return" : "tail call"};
	push_script_function(vm, L, L);
	lua_pushstring(L, events[ar->event]);
	if (ar->currentline >= 0) lua_pushinteger(L, ar->currentline);
	else lua_pushnil(L);
	lw_level *level = vm->level;
	level->hooks++;
	int status = lua_pcall(L, 2, 0, 0);
	level->hooks--;
	if (status != LUA_OK && level->phase < LW_OVERDUE) lua_error(L);
}

static void stop_if_overdue(lw_vm *vm, lua_State *L) {
	if (!lw_stopping(vm)) return;
#if !LW_JIT
	*extra_of(L) |= RAISED_IN_HOOK;
#endif
	lw_interrupt(vm, L);
}

// is_for_script reports whether the script's hook is due.
static bool is_for_script(lw_script_hook *own, int event, int instructions) {
	if (event == LUA_HOOKLINE) return own->mask & LUA_MASKLINE;
	if (event != LUA_HOOKCOUNT) return own->mask & (lw_is_call(event) ? LUA_MASKCALL : LUA_MASKRET);
	if (own->count == 0 || (own->left -= instructions) > 0) return false;
	own->left = own->count;
	return true;
}

static void on_event(lua_State *L, lua_Debug *ar) {
	lw_vm *vm = lw_vm_of(L);
	int instructions = ar->event == LUA_HOOKCOUNT ? lua_gethookcount(L) : 0;
	if (instructions && vm->level->phase == LW_GRACE) lw_spend_grace(vm->level, instructions);
	stop_if_overdue(vm, L);
	if (instructions && vm->squeezed) lw_collect(vm, L);
	bool due = is_for_script(script_hook_of(vm, L), ar->event, instructions);
	if (lw_cares(vm, LW_TRACING | LW_SAMPLING) || vm->owed) {
		lw_inspect(vm, L, ar);
		stop_if_overdue(vm, L);
	}
	lw_set_hook(vm, L);
	if (!due || vm->level->hooks > 0) return; // it may have called Go, and Go another thread
	call_script(vm, L, ar);
	stop_if_overdue(vm, L);
}

// period returns how many instructions may pass between two events, or 0 for any number.
static int period(lw_vm *vm, const lw_script_hook *own) {
	int phase = vm->level->phase;
	if (phase >= LW_OVERDUE || vm->squeezed) return 1;
	// A new period would lose what Lua has counted so far, so this one suits everybody.
	if (own->count) return own->left < INSTRUCTIONS_PER_LOOK ? own->left : INSTRUCTIONS_PER_LOOK;
	if (vm->owed) return 1;
	if (phase == LW_UNTIMED) return vm->polls && lw_cares(vm, LW_SAMPLING) ? INSTRUCTIONS_PER_LOOK : 0;
	if (lw_is_alerted(vm->worker)) return 1;
	return phase == LW_GRACE || vm->polls ? INSTRUCTIONS_PER_LOOK : 0;
}

void lw_set_hook(lw_vm *vm, lua_State *L) {
	vm->setting_hook = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	const lw_script_hook *own = script_hook_of(vm, L);
	int count = period(vm, own), mask = own->mask | (count ? LUA_MASKCOUNT : 0);
	bool traced = lw_is_traced(vm);
	if (traced) mask |= LUA_MASKCALL | LUA_MASKLINE;
	if (!LW_JIT && vm->owed) mask |= LUA_MASKRET; // no instruction may follow a builtin that took the time
	// While LuaJIT counts instructions, it reports returns only if it also looks for lines.
	if (LW_JIT && count && mask & LUA_MASKRET) mask |= LUA_MASKLINE;
	lua_Hook now = lua_gethook(L);
	// A C module's hook stays until the call is known to be late.
	bool foreign = now && now != on_event, wanted = own->mask || traced || vm->squeezed || vm->level->phase >= LW_GRACE;
	if (foreign ? wanted : mask != lua_gethookmask(L) || (count && count != lua_gethookcount(L)))
		lua_sethook(L, mask ? on_event : NULL, mask, count);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	vm->setting_hook = false;
}

void lw_set_hook_from_signal(lw_vm *vm, lua_State *L) {
	// An earlier signal may have come while the compiler rewrote the table of
	// instructions, which then undid it. To set the same hook would not mend that.
	if (vm->jit && !vm->script_hook.count && lua_gethook(L) == on_event) lua_sethook(L, NULL, 0, 0);
	lw_set_hook(vm, L);
}

static const struct {
	char letter;
	int mask;
} letters[] = {{'c', LUA_MASKCALL}, {'r', LUA_MASKRET}, {'l', LUA_MASKLINE}};

enum { LETTERS = sizeof letters / sizeof *letters };

// keep_script_function makes the value at index the function of a thread's hook.
static lw_script_hook *keep_script_function(lw_vm *vm, lua_State *L, lua_State *thread, int index) {
	lw_get(vm, L, LW_S_SCRIPT_HOOKS);
#if !LW_JIT
	if (script_hook_of(vm, thread) != &vm->script_hook) {
		lw_script_hook *own = lua_newuserdatauv(L, sizeof *own, 1);
		*own = (lw_script_hook){0};
		lua_pushvalue(L, index);
		lua_setiuservalue(L, -2, 1);
		push_thread(L, thread);
		lua_insert(L, -2);
		lua_rawset(L, -3);
		*extra_of(thread) = (uintptr_t)own | (*extra_of(thread) & RAISED_IN_HOOK);
		return own;
	}
#endif
	lua_pushvalue(L, index);
	lua_rawseti(L, -2, 0);
	return &vm->script_hook;
}

static int set_hook(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	int function = lua_isthread(L, 1) ? 2 : 1;
	lua_State *thread = function == 2 ? lua_tothread(L, 1) : L;
	lw_script_hook wanted = {0};
	if (!lua_isnoneornil(L, function)) {
		const char *events = luaL_checkstring(L, function + 1);
		luaL_checktype(L, function, LUA_TFUNCTION);
		int count = (int)luaL_optinteger(L, function + 2, 0);
		if (count > 0) wanted = (lw_script_hook){LUA_MASKCOUNT, count, count};
		for (int i = 0; i < LETTERS; i++)
			if (strchr(events, letters[i].letter)) wanted.mask |= letters[i].mask;
	}
	lua_settop(L, function);
	lw_script_hook *own = keep_script_function(vm, L, thread, function);
	vm->setting_hook = true;
	lw_care(vm, LW_HOOKED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	*own = wanted;
	if (lua_gethook(thread) != on_event || wanted.count) lua_sethook(thread, NULL, 0, 0); // to count afresh
	lw_set_hook(vm, thread);
	return 0;
}

static int get_hook(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	lua_State *thread = lua_isthread(L, 1) ? lua_tothread(L, 1) : L;
	lua_Hook now = lua_gethook(thread);
	if (now && now != on_event) return lw_original(L);
	lw_script_hook own = *script_hook_of(vm, thread);
	if (own.mask) push_script_function(vm, L, thread);
	else lua_pushnil(L);
	if (!own.mask && !LW_JIT) return 1;
	char events[LETTERS];
	size_t n = 0;
	for (int i = 0; i < LETTERS; i++)
		if (own.mask & letters[i].mask) events[n++] = letters[i].letter;
	lua_pushlstring(L, events, n);
	lua_pushinteger(L, own.count);
	return 3;
}

const luaL_Reg lw_debug[] = {{"sethook", set_hook}, {"gethook", get_hook}, {"traceback", lw_traceback}, {NULL, NULL}};
