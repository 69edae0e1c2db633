//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// The bounds on memory: Lua's heap, single blocks, and the C stack.

#define _GNU_SOURCE
#include "engine.h"

#include <pthread.h>

enum {
	LARGE_BLOCK = 64 << 10,
	MAX_BLOCK = LW_MAX_SIZE + 4096,
	// What Lua 5.4 adds to the bytes of a string: its header, and a zero.
	STRING_OVERHEAD = 2 * sizeof(void *) + 8 + 1,

	THREAD_STACK = 8 << 20,
	// The part of a thread's stack in which nesting may begin. What begins there
	// is bounded by Lua itself, and LuaJIT's bound is several megabytes.
	NESTING_STACK = 1 << 20,
};

// is_long_string tells by a request for memory that a string is too long.
static bool is_long_string(void *block, size_t old, size_t size) {
#if LW_JIT
	// LuaJIT builds every string in a buffer that doubles. Nothing else that is
	// so large has a power of two for its size.
	(void)block, (void)old;
	return size > LW_MAX_STRING && (size & (size - 1)) == 0;
#else
	return !block && old == LUA_TSTRING && size > LW_MAX_STRING + STRING_OVERHEAD;
#endif
}

// squeeze has the hook collect garbage at the next instruction. LuaJIT would
// otherwise fail an allocation with most of its heap being garbage.
static void squeeze(lw_vm *vm) {
	if (!LW_JIT || vm->squeezed || vm->closing) return;
	vm->squeezed = true;
	lw_watch(vm, vm->main);
}

static __attribute__((noinline)) bool may_grow(lw_vm *vm, void *block, size_t old, size_t size, size_t used) {
	if (vm->lenient) return true;
	if (size >= LARGE_BLOCK && lw_stopping(vm)) { // it may be a step of work that no hook sees
		vm->level->interrupted = true;
		return false;
	}
	if (used > vm->squeeze_at) squeeze(vm);
	bool too_long = is_long_string(block, old, size);
	if (!too_long && size <= MAX_BLOCK && used <= vm->limit) return true;
	vm->too_long = too_long;
	return false;
}

void *lw_allocate(void *state, void *block, size_t old, size_t size) {
	lw_vm *vm = state;
	size_t used = vm->used - (block ? old : 0) + size;
	bool doubtful = size >= LARGE_BLOCK || used > vm->squeeze_at;
	if (doubtful && used > vm->used && !may_grow(vm, block, old, size, used)) return NULL;
	block = vm->allocate(vm->allocator, block, old, size);
	if (block || size == 0) vm->used = used;
	return block;
}

static void plan_squeeze(lw_vm *vm) {
	vm->squeeze_at = LW_JIT && vm->used < vm->limit ? vm->used + (vm->limit - vm->used) / 2 : vm->limit;
}

// lw_meter puts the bounds in front of a new state's own allocator.
void lw_meter(lw_vm *vm) {
	lua_State *L = vm->main;
	vm->used = (size_t)lua_gc(L, LUA_GCCOUNT, 0) * 1024 + lua_gc(L, LUA_GCCOUNTB, 0);
	vm->allocate = lua_getallocf(L, &vm->allocator);
	plan_squeeze(vm);
	lua_setallocf(L, lw_allocate, vm);
}

void lw_collect(lw_vm *vm, lua_State *L) {
	lua_gc(L, LUA_GCCOLLECT, 0);
	vm->collect = vm->squeezed = false;
	plan_squeeze(vm);
}

bool lw_room(lw_vm *vm, lua_State *L, int n) {
	bool was = vm->lenient;
	vm->lenient = LW_JIT;
	bool ok = lua_checkstack(L, n);
	vm->lenient = was;
	return ok;
}

void lw_explain(lw_vm *vm, lua_State *L, int lua_status) {
	if (lua_status != LUA_ERRMEM || !vm->too_long) return;
	vm->too_long = false;
	lua_pop(L, 1);
	lua_pushliteral(L, LW_LONG_STRING_TEXT);
}

// lw_no_memory raises Lua's own memory error, for which no handler is called.
void lw_no_memory(lua_State *L) {
#if LW_JIT
	lw_vm_of(L)->lenient = false;
	lua_newuserdata(L, MAX_BLOCK + 1);
#endif
	// Lua 5.4 knows the error by its text.
	lw_vm_of(L)->too_long = false;
	lua_pushliteral(L, LW_NO_MEMORY_TEXT);
	lua_error(L);
	__builtin_unreachable();
}

bool lw_grow(lw_buffer *b, size_t more) {
	size_t need = b->len + more, cap = b->cap ? 2 * (size_t)b->cap : 64;
	if (cap < need) cap = need;
	if (cap > UINT32_MAX || cap > SIZE_MAX / sizeof(lw_cell)) return false;
	lw_cell *cells = realloc(b->cells, cap * sizeof(lw_cell));
	if (!cells) return false;
	b->cells = cells;
	b->cap = cap;
	return true;
}

void lw_trim(lw_vm *vm) {
	lw_cell *cells = realloc(vm->out.cells, vm->out.len * sizeof(lw_cell));
	if (cells) vm->out = (lw_buffer){cells, vm->out.len, vm->out.len};
}

bool lw_stack_is_deep(void) {
	static _Thread_local uintptr_t highest;
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);
	if (here > highest) highest = here;
	return highest - here > NESTING_STACK;
}

void lw_check_nesting(lua_State *L) {
	if (lw_stack_is_deep()) luaL_error(L, "C stack overflow");
}

#ifdef __linux__
// Go's threads get the C library's default stack, which with musl is 128 KB.
__attribute__((constructor)) static void enlarge_thread_stacks(void) {
	pthread_attr_t attr;
	size_t size;
	if (pthread_getattr_default_np(&attr) != 0) return;
	if (pthread_attr_getstacksize(&attr, &size) == 0 && size < THREAD_STACK &&
	    pthread_attr_setstacksize(&attr, THREAD_STACK) == 0)
		pthread_setattr_default_np(&attr);
	pthread_attr_destroy(&attr);
}
#endif
