//go:build cgo && luaweave_luajit

// Ways around the faults of LuaJIT 2.1.0-beta3, which Debian 12 ships, that would
// crash the process:
//
//   - It stores the message of a memory error by pointers that are stale in
//     builtins, in compiled code, and while the stack is being grown.
//   - A memory error in its compiler may leave the stack rearranged.
//   - If a C function runs another thread and then raises, compiled code goes on
//     taking that thread for the running one.
//
// The API cannot reach any of this, so this file does, in that version only and
// once probes have shown where it is.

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

	// What the VM is busy with. The compiler's later stages have lesser numbers.
	IN_C = ~1,
	RECORDING = ~4,
};

static bool looks_right(lua_State *L) {
	thread *t = (thread *)L;
	return t->top == t->base + lua_gettop(L) && t->stack < t->base && t->top < t->last && t->last - t->stack < 1000;
}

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

void lw_probe_threads(lw_vm *vm, lua_State *L) {
	if (LUAJIT_VERSION_NUM != 20100 || sizeof(void *) != sizeof(uint64_t)) return;
	lua_State *other = lua_newthread(L);
	findings found = {0};
	if (looks_right(L) && lua_cpcall(other, probe, &found) == LUA_OK && lua_cpcall(L, probe, &found) == LUA_OK) {
		vm->activity = found.activity;
		// The base of compiled code is stored right after the running thread.
		for (int i = 0; i < SHARED_WORDS; i++)
			if (!found.not_running[i]) vm->compiled_base = &((thread *)L)->shared[i + 1];
	}
	lua_pop(L, 1);
}

void lw_return_to(lw_vm *vm, lua_State *L) {
	vm->level->running = L;
	if (vm->compiled_base) vm->compiled_base[-1] = (uint64_t *)L;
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
