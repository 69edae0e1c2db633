//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// The bounds on memory: Lua's heap, single blocks, and the C stack.

#include "engine.h"

#include "system.h"

enum {
	LARGE_BLOCK = 64 << 10,
	BALLAST = 256 << 10,
	BALLAST_HEADER = 128, // at least what Lua writes of it
	MAX_SPARE = 2 * BALLAST,
	YOUNG_CALLS = 8,
	TIDY_GARBAGE = 4 << 10,
	BUSY_CYCLES = 8,
	BUSY_TIME = 40 * LW_MILLISECOND,
	MAX_BLOCK = LW_MAX_SIZE + 4096,
	// What Lua 5.4 adds to the bytes of a string: its header, and a zero.
	STRING_OVERHEAD = 2 * sizeof(void *) + 8 + 1,
};

static bool is_power_of_two(size_t n) { return n && (n & (n - 1)) == 0; }

// is_long_string tells by a request for memory that a string is too long.
static bool is_long_string(void *block, size_t old, size_t size) {
#if LW_JIT
	// LuaJIT builds every string in a buffer that doubles. Nothing else that is
	// so large has a power of two for its size.
	(void)block, (void)old;
	return size > LW_MAX_STRING && is_power_of_two(size);
#else
	return !block && old == LUA_TSTRING && size > LW_MAX_STRING + STRING_OVERHEAD;
#endif
}

// squeeze has the hook collect garbage at the next instruction. LuaJIT would
// otherwise fail an allocation with most of its heap being garbage.
static void squeeze(lw_vm *vm) {
	if (!LW_JIT || vm->squeezed || vm->closing) return;
	vm->squeezed = true;
	lw_set_hook(vm, vm->main);
}

// LuaJIT resizes a table by growing its array first, and then making its hash part
// anew. If that fails, the array hides the integer keys that are still in the old
// one. The two requests are known by their sizes.
static bool completes_table(lw_vm *vm, void *block, size_t size) {
	enum { SLOT = 8, NODE = 24 };
	bool follows_array = vm->last_granted % SLOT == 0 && is_power_of_two(vm->last_granted / SLOT - 1);
	return LW_JIT && !block && follows_array && size % NODE == 0 && is_power_of_two(size / NODE) && vm->used <= vm->limit;
}

static __attribute__((noinline)) bool may_grow(lw_vm *vm, void *block, size_t old, size_t size, size_t used) {
	if (vm->lenient) return true;
	if (used > vm->squeeze_at) squeeze(vm);
	if (completes_table(vm, block, size)) return true;
#if LW_JIT
	// The compiler needs little, and the hook will end it. In that hook it may still
	// seem to be at work, and lw_no_memory's request must fail even so.
	if (lw_is_compiling(vm) && size <= MAX_BLOCK) return true;
#endif
	if (size >= LARGE_BLOCK && lw_stopping(vm)) { // it may be a step of work that no hook sees
		lw_stop(vm);
		return false;
	}
	bool too_long = is_long_string(block, old, size);
	if (!too_long && size <= MAX_BLOCK && used <= vm->limit) return true;
	vm->too_long = too_long;
	return false;
}

static __attribute__((noinline)) void *reallocate(lw_vm *vm, void *block, size_t old, size_t size) {
	bool is_ballast = block ? block == vm->ballast : vm->wants_ballast && size > BALLAST;
	if (is_ballast) *(block ? &old : &size) = BALLAST_HEADER;
	size_t used = vm->used - (block ? old : 0) + size;
	bool doubtful = size >= LARGE_BLOCK || used > vm->squeeze_at;
	bool refused = doubtful && used > vm->used && !may_grow(vm, block, old, size, used);
	void *result = refused ? NULL : vm->allocate(vm->allocator, block, old, size);
	if (is_ballast) vm->ballast = result;
	vm->last_granted = result ? size : 0;
	if (result || size == 0) vm->used = used;
#if LW_JIT
	else lw_expect_memory_error(vm, block);
#endif
	return result;
}

// Lua frees in bursts that overflow the allocator's own caches, so small blocks
// are kept to be used again. A sanitizer must see every free.
static inline void **spares_of(lw_vm *vm, size_t size) {
#ifndef __SANITIZE_ADDRESS__
	if (size % sizeof(void *) == 0 && size / sizeof(void *) - 1 < LW_SPARE_SIZES) return &vm->spare[size / sizeof(void *) - 1];
#endif
	return NULL;
}

void *lw_allocate(void *state, void *block, size_t old, size_t size) {
	lw_vm *vm = state;
	void **spares = spares_of(vm, block ? old : size);
	if (spares && !block && *spares && vm->used + size <= vm->squeeze_at) {
		block = *spares;
		*spares = *(void **)block;
		vm->used += size, vm->spare_room += size;
		if (LW_JIT) vm->last_granted = size;
		return block;
	}
	if (spares && block && size == 0 && vm->spare_room >= old) {
		*(void **)block = *spares;
		*spares = block;
		vm->used -= old, vm->spare_room -= old;
		return NULL;
	}
	return block || size ? reallocate(vm, block, old, size) : NULL;
}

void lw_free_spares(lw_vm *vm) {
	for (size_t i = 0; i < LW_SPARE_SIZES; i++)
		for (void *block = vm->spare[i], *next; block; block = next) {
			next = *(void **)block;
			vm->allocate(vm->allocator, block, (i + 1) * sizeof(void *), 0);
		}
}

// Each cycle of the collector marks all the libraries, which on a small heap is
// much of a call's cost. So a VM whose cycles come quickly trades memory for time:
// it keeps freed blocks, and gets ballast, which spaces the cycles out. Of that
// only the header exists.
static void favour_time(lw_vm *vm, lua_State *L) {
	vm->spare_room = MAX_SPARE;
	if (vm->limit < 16 * BALLAST) return;
	vm->wants_ballast = true;
	lua_newuserdatauv(L, BALLAST, 0);
	vm->wants_ballast = false;
	lw_anchor(vm, L);
}

// post_counter replaces the metatable on top by garbage that has it.
static void post_counter(lua_State *L) {
	lua_newuserdatauv(L, 0, 0);
	lua_insert(L, -2);
	lua_setmetatable(L, -2);
}

static int count_cycle(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	if (vm->closing || !lua_getmetatable(L, 1)) return 0;
	int64_t now = lw_now();
	if (now - vm->counting_since > BUSY_TIME) vm->counting_since = now, vm->cycles = 0;
	bool was = vm->lenient;
	vm->lenient = true; // LuaJIT would raise a finalizer's error wherever the script happens to be
	if (++vm->cycles < BUSY_CYCLES) post_counter(L);
	else favour_time(vm, L);
	vm->lenient = was;
	return 0;
}

void lw_start_pacing(lw_vm *vm, lua_State *L) {
	lw_collect(vm, L);
	vm->young_calls = YOUNG_CALLS;
	lua_createtable(L, 0, 1);
	lua_pushcfunction(L, count_cycle);
	lua_setfield(L, -2, "__gc");
	post_counter(L);
	lua_pop(L, 1);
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
	vm->tidy_size = vm->used;
	plan_squeeze(vm);
}

// Many VMs make a few calls and then rest, so those leave little garbage behind.
bool lw_is_untidy(lw_vm *vm) {
	vm->young_calls--;
	if (vm->used < vm->tidy_size + TIDY_GARBAGE || vm->used > BALLAST) return false;
	vm->cycles--; // this one is no sign of a busy VM
	return true;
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

lw_cell lw_fixed_cells[] = {[LW_NIL_CELL] = {.head = LW_NIL}, [LW_PROBLEM_CELL] = {.head = LW_STRING}};

bool lw_grow(lw_buffer *b, size_t more) {
	size_t need = b->len + more, cap = b->cap < 8 ? 16 : 2 * (size_t)b->cap;
	if (cap < need) cap = need;
	if (cap > UINT32_MAX || cap > SIZE_MAX / sizeof(lw_cell)) return false;
	bool shared = b->cells == lw_fixed_cells;
	lw_cell *cells = realloc(shared ? NULL : b->cells, cap * sizeof(lw_cell));
	if (!cells) return false;
	b->cells = shared ? memcpy(cells, lw_fixed_cells, sizeof lw_fixed_cells) : cells;
	b->cap = cap;
	return true;
}

void lw_free_out(lw_buffer out) {
	if (out.cells != lw_fixed_cells) free(out.cells);
}

void lw_check_nesting(lua_State *L) {
	if (lw_stack_is_deep(lw_vm_of(L))) luaL_error(L, "C stack overflow");
}
