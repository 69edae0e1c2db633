//go:build cgo && luaweave_luajit

// Ways around faults of LuaJIT that would crash the process:
//
//   - It stores the message of a memory error by pointers that are stale in
//     builtins. Older versions also do in compiled code, and while the stack grows.
//   - A memory error in its compiler may leave the stack rearranged.
//   - In older versions, if a C function runs another thread and then raises,
//     compiled code goes on taking that thread for the running one.
//
// The API cannot reach any of this, so this file does, once probes of the library
// that is loaded have shown where it is. No correction harms a version that does
// not need it.

#include "engine.h"

// How a thread starts, in a build with 64-bit references.
typedef struct {
	uint64_t header[2];
	uint64_t **shared; // the state of the whole VM
	uint64_t gray;
	uint64_t *base, *top, *last, *stack;
} thread;

enum {
	SHARED_WORDS = 96, // the running thread is among the first of these
	ACTIVITY_WORD = 23,
	THREAD_TAG = ~6,
	TAG_SHIFT = 47,
	FUNCTION_BELOW_BASE = 2,
	HOOKS_ARE_OFF = 0x10,
	KIND_BYTE = 10, // of a function; the number of its upvalues follows
	PLAIN_C = 1,

	// What the VM is busy with. The compiler's later stages have lesser numbers.
	IN_C = ~1,
	RECORDING = ~4,
};

static bool looks_right(lua_State *L) {
	thread *t = (thread *)L;
	return t->top == t->base + lua_gettop(L) && t->stack < t->base && t->top < t->last && t->last - t->stack < 1000;
}

#ifdef __x86_64__
static void *use_malloc(void *unused, void *block, size_t old, size_t size) {
	if (size) return block ? realloc(block, size) : malloc(size);
	free(block);
	return NULL;
}

// LuaJIT's own allocator gives each state an arena, whose pages no other can use.
// It is needed where malloc may return addresses that LuaJIT cannot store: on
// other processors, and in a build with short references.
lua_State *lw_new_state(void) {
	static bool has_long_references;
	if (!__atomic_load_n(&has_long_references, __ATOMIC_RELAXED)) {
		lua_State *L = luaL_newstate();
		if (!L || !looks_right(L)) return L;
		lua_close(L);
		__atomic_store_n(&has_long_references, true, __ATOMIC_RELAXED);
	}
	return lua_newstate(use_malloc, NULL);
}
#else
lua_State *lw_new_state(void) { return luaL_newstate(); }
#endif

typedef struct {
	bool not_running[SHARED_WORDS];
	const int32_t *activity;
} findings;

// probe rules out the words that do not point to the thread that it runs on.
static int probe(lua_State *L) {
	findings *found = lua_touserdata(L, 1);
	uint64_t **shared = ((thread *)L)->shared;
	for (int i = 0; i < SHARED_WORDS; i++) found->not_running[i] |= (void *)shared[i] != L;
	const int32_t *activity = (const int32_t *)&shared[ACTIVITY_WORD];
	found->activity = *activity == IN_C ? activity : NULL;
	return 0;
}

static void ignore(lua_State *L, lua_Debug *ar) {}

// find_hook_flags looks for the one byte that follows the mask of the hook.
static const uint8_t *find_hook_flags(lua_State *L) {
	static const int masks[] = {LUA_MASKCALL | LUA_MASKCOUNT, LUA_MASKRET | LUA_MASKLINE, 0};
	const uint8_t *bytes = (const uint8_t *)((thread *)L)->shared;
	bool differs[ACTIVITY_WORD * sizeof(uint64_t)] = {0};
	for (size_t m = 0; m < sizeof masks / sizeof *masks; m++) {
		lua_sethook(L, ignore, masks[m], 0);
		for (size_t i = 0; i < sizeof differs; i++) differs[i] |= bytes[i] != masks[m];
	}
	const bool *same = memchr(differs, false, sizeof differs);
	return same ? bytes + (same - differs) : NULL;
}

void lw_probe_threads(lw_vm *vm, lua_State *L) {
	if (sizeof(void *) != sizeof(uint64_t)) return;
	lua_State *other = lua_newthread(L);
	findings found = {0};
	if (looks_right(L) && lua_cpcall(other, probe, &found) == LUA_OK && lua_cpcall(L, probe, &found) == LUA_OK) {
		vm->activity = found.activity;
		vm->hook_flags = find_hook_flags(L);
		// The base of compiled code is stored right after the running thread.
		for (int i = 0; i < SHARED_WORDS; i++)
			if (!found.not_running[i]) vm->compiled_base = &((thread *)L)->shared[i + 1];
	}
	lua_pop(L, 1);
}

// Where the flags were not found, a collector that is stopped is the only sign.
bool lw_in_callback(lw_vm *vm, lua_State *L) {
	return vm->hook_flags ? *vm->hook_flags & HOOKS_ARE_OFF : !lua_gc(L, LUA_GCISRUNNING, 0);
}

bool lw_allow_hooks(lw_vm *vm, bool on) {
	uint8_t *flags = (uint8_t *)vm->hook_flags;
	if (!flags) return false;
	// In one step, since a signal's handler may set the other flags.
	uint8_t were = on ? __atomic_fetch_and(flags, ~HOOKS_ARE_OFF, __ATOMIC_RELAXED) : __atomic_fetch_or(flags, HOOKS_ARE_OFF, __ATOMIC_RELAXED);
	return !(were & HOOKS_ARE_OFF);
}

// The interpreter's loops over next, and the compiler, know a builtin by a number
// in its header. They then do its work themselves, for the types that it takes.
void lw_impersonate(lw_vm *vm, lua_State *L) {
	uint8_t *own = (uint8_t *)lua_topointer(L, -1);
	const uint8_t *builtin = lua_topointer(L, -2);
	if (vm->compiled_base && own[KIND_BYTE] == PLAIN_C && own[KIND_BYTE + 1] == 1 && builtin[KIND_BYTE] > PLAIN_C)
		own[KIND_BYTE] = builtin[KIND_BYTE];
}

// Any change of mode ends a recording, even one that is then refused.
void lw_stop_recording(lw_vm *vm, lua_State *L) {
	if (vm->compiled_base && !lw_in_callback(vm, L)) luaJIT_setmode(L, 0, LUAJIT_MODE_TRACE);
}

bool lw_is_compiling(lw_vm *vm) { return vm->activity && *vm->activity <= RECORDING; }

void lw_expect_memory_error(lw_vm *vm, void *block) {
	thread *t = (thread *)vm->level->running;
	if (!vm->compiled_base || !t) return;
	if (*vm->compiled_base) t->base = *vm->compiled_base;
	// A frame for which the stack could not grow must not be taken for a Lua
	// function's, whose top lies outside. The thread itself marks a dummy frame.
	else if (block == t->stack) t->base[-FUNCTION_BELOW_BASE] = (uint64_t)THREAD_TAG << TAG_SHIFT | (uintptr_t)t;
	if (t->top < t->last - 1) t->top = t->last - 1;
}
