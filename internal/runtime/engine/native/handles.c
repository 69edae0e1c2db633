//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Go's objects and functions, which Lua holds by number.
//
// A table with weak values maps each handle to its Lua value. After each cycle
// of the collector, the handles whose values are gone go back to Go, each with
// the number of times that Go sent it. Go frees a handle once all that it sent
// have come back, so one that is on its way to Lua again is safe. The values
// have no finalizers, which would slow the collector and bring them back to life.

#include "engine.h"

// The entry of the weak table that holds the sentinel, whose finalizer sweeps.
enum { SENTINEL = 0 };

typedef struct {
	lw_vm *vm;
	uint32_t handle;
} object;

static bool report(lw_vm *vm, uint32_t handle, uint32_t uses) {
	uint32_t at;
	if (!lw_extend(&vm->dead, 1, &at)) return false;
	vm->dead.cells[at] = (lw_cell){.n = handle, .word = uses};
	return true;
}

void lw_return_handle(lw_vm *vm, uint32_t handle) {
	if (handle) report(vm, handle, 1);
}

// Lua takes from weak values what only a finalizer can still reach. Where
// scripts may have finalizers, a table with weak keys tells what is alive.
static bool tracks_revival(lw_vm *vm) { return vm->finalizers; }

static void restore_revived(lw_vm *vm, lua_State *L, int handles) {
	lw_get(vm, L, LW_S_ALIVE);
	for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 2)) {
		int handle = (int)lua_tointeger(L, -1);
		if (LW_TYPE(L, lua_rawgeti(L, handles, handle)) != LUA_TNIL) continue;
		lua_pushvalue(L, -3);
		lua_rawseti(L, handles, handle);
	}
	lua_pop(L, 1);
}

static void sweep(lw_vm *vm, lua_State *L, int handles) {
	if (tracks_revival(vm)) restore_revived(vm, L, handles);
	uint32_t kept = 0;
	for (uint32_t i = 0; i < vm->live.len; i++) {
		uint32_t handle = vm->live.cells[i].n;
		bool gone = LW_TYPE(L, lua_rawgeti(L, handles, handle)) == LUA_TNIL;
		lua_pop(L, 1);
		if (gone && report(vm, handle, vm->uses[handle])) vm->uses[handle] = 0;
		else vm->live.cells[kept++].n = handle;
	}
	vm->live.len = kept;
}

// keep_watch sweeps and posts a new sentinel, if the last one was collected.
static void keep_watch(lw_vm *vm, lua_State *L, int handles) {
	bool posted = LW_TYPE(L, lua_rawgeti(L, handles, SENTINEL)) != LUA_TNIL;
	lua_pop(L, 1);
	if (posted) return;
	sweep(vm, L, handles);
	lua_newuserdatauv(L, 0, 0);
	lw_get(vm, L, LW_S_SENTINEL);
	lua_setmetatable(L, -2);
	lua_rawseti(L, handles, SENTINEL);
}

int lw_collected(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	if (vm->closing || vm->live.len == 0) return 0;
	// LuaJIT would raise a finalizer's error wherever the script happens to be.
	bool was = vm->lenient;
	vm->lenient = true;
	lw_get(vm, L, LW_S_HANDLES);
	keep_watch(vm, L, lua_gettop(L));
	vm->lenient = was;
	return 0;
}

static void make_value(lw_vm *vm, lua_State *L, const lw_cell *cell) {
	if (lw_tag(cell) == LW_OBJECT) {
		*(object *)lua_newuserdatauv(L, sizeof(object), 0) = (object){vm, cell->n};
		lw_get(vm, L, LW_S_OBJECTS);
		lua_setmetatable(L, -2);
	} else {
		*(lw_function *)lua_newuserdatauv(L, sizeof(lw_function), 0) = (lw_function){vm, (const lw_plan *)(uintptr_t)cell->word, cell->n};
		lua_pushcclosure(L, lw_serve, 1);
	}
	if (tracks_revival(vm)) {
		lw_get(vm, L, LW_S_ALIVE);
		lua_pushvalue(L, -2);
		lua_pushinteger(L, cell->n);
		lua_rawset(L, -3);
		lua_pop(L, 1);
	}
}

static bool count_use(lw_vm *vm, uint32_t handle) {
	if (handle >= vm->uses_cap) {
		size_t cap = 2 * (size_t)handle + 64;
		uint32_t *uses = realloc(vm->uses, cap * sizeof *uses);
		if (!uses) return false;
		memset(uses + vm->uses_cap, 0, (cap - vm->uses_cap) * sizeof *uses);
		vm->uses = uses;
		vm->uses_cap = cap;
	}
	uint32_t at;
	if (vm->uses[handle] == 0) {
		if (!lw_extend(&vm->live, 1, &at)) return false;
		vm->live.cells[at].n = handle;
	}
	// A value that lasts may be sent more often than the count could hold.
	if (vm->uses[handle] == INT32_MAX) {
		if (!report(vm, handle, INT32_MAX - 1)) return false;
		vm->uses[handle] = 1;
	}
	vm->uses[handle]++;
	return true;
}

void lw_push_handle(lw_vm *vm, lua_State *L, lw_cell *cell) {
	lw_get(vm, L, LW_S_HANDLES);
	int handles = lua_gettop(L);
	if (LW_TYPE(L, lua_rawgeti(L, handles, cell->n)) == LUA_TNIL) {
		lua_pop(L, 1);
		keep_watch(vm, L, handles);
		make_value(vm, L, cell);
		lua_pushvalue(L, -1);
		lua_rawseti(L, handles, cell->n);
	}
	if (!count_use(vm, cell->n)) {
		lua_pushnil(L);
		lua_rawseti(L, handles, cell->n);
		lw_no_memory(L);
	}
	cell->n = 0; // for lw_settle
	lua_replace(L, handles);
}

uint32_t lw_function_of(lua_State *L, int index) {
	if (lua_tocfunction(L, index) != lw_serve) return 0;
	lua_getupvalue(L, index, 1);
	uint32_t handle = ((const lw_function *)lua_touserdata(L, -1))->handle;
	lua_pop(L, 1);
	return handle;
}

uint32_t lw_handle_of(lw_vm *vm, lua_State *L, int index) {
	_Static_assert(sizeof(object) != sizeof(lw_function), "the size tells an object from a function");
	const object *o = lua_touserdata(L, index);
	return lua_rawlen(L, index) == sizeof *o && o->vm == vm ? o->handle : 0;
}
