//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Making and closing a VM.

#include "engine.h"

static void keep(lw_vm *vm, lua_State *L, int which) { vm->slots[which] = lw_anchor(vm, L); }

static void keep_function(lw_vm *vm, lua_State *L, int which, lua_CFunction f) {
	lua_pushcfunction(L, f);
	keep(vm, L, which);
}

static void keep_weak_table(lw_vm *vm, lua_State *L, int which, const char *mode) {
	lua_newtable(L);
	lua_createtable(L, 0, 1);
	lua_pushstring(L, mode);
	lua_setfield(L, -2, "__mode");
	lua_setmetatable(L, -2);
	keep(vm, L, which);
}

static void replace(lua_State *L, const char *library, const luaL_Reg *functions) {
	lua_getglobal(L, library);
	for (const luaL_Reg *f = functions; f->name; f++) {
		lua_getfield(L, -1, f->name);
		lua_pushcclosure(L, f->func, 1);
		lua_setfield(L, -2, f->name);
	}
	lua_pop(L, 1);
}

static int copy(lua_State *L) {
	luaL_checktype(L, 1, LUA_TTABLE);
	lua_settop(L, 1);
	int entries = 0;
	for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) entries++;
	size_t length = lua_rawlen(L, 1);
	int items = length <= (size_t)entries ? (int)length : 0;
	lua_createtable(L, items, entries - items);
	for (lua_pushnil(L); lua_next(L, 1); lua_rawset(L, 2)) {
		lua_pushvalue(L, -2);
		lua_insert(L, -2);
	}
	return 1;
}

static int array(lua_State *L) {
	luaL_checktype(L, 1, LUA_TTABLE);
	lua_settop(L, 1);
	lw_mark_array(lw_vm_of(L), L);
	return 1;
}

static int is_array(lua_State *L) {
	lua_settop(L, 1);
	lua_pushboolean(L, lw_is_array(lw_vm_of(L), L));
	return 1;
}

static int poll_deadline(lua_State *L) {
	lw_poll(lw_vm_of(L), L);
	return 0;
}

static const luaL_Reg primitives[] = {
	{"enter", lw_enter},
	{"current", lw_current},
	{"copy", copy},
	{"array", array},
	{"is_array", is_array},
	{"guard", lw_run_guarded},
	{"resume", lw_resume_once},
	{NULL, NULL},
};

static void open_libraries(lw_vm *vm, lua_State *L) {
	luaL_openlibs(L);
#if LW_JIT
	lw_probe_threads(vm, L);
	if (!vm->jit) luaJIT_setmode(L, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
#else
	if (!vm->trusted) lua_setwarnf(L, NULL, NULL);
#endif
	lua_getglobal(L, "tostring");
	lua_pushcclosure(L, lw_print, 1);
	lua_setglobal(L, "print");
	replace(L, "_G", lw_base);
	if (!vm->trusted) replace(L, "_G", lw_closed_base);
	replace(L, "coroutine", lw_coroutine);
	replace(L, "debug", lw_hooks);
	replace(L, "string", lw_string);
	replace(L, "string", lw_patterns);
	replace(L, "table", lw_table);
	if (!vm->jit) replace(L, "table", lw_interpreted_table);
}

typedef struct {
	lw_vm *vm;
	const char *bytecode;
	size_t length;
} setup;

static int set_up(lua_State *L) {
	const setup *s = lua_touserdata(L, 1);
	lw_vm *vm = s->vm;
#if LW_JIT
	lua_pushlightuserdata(L, vm);
	lua_rawseti(L, LUA_REGISTRYINDEX, LW_VM_SLOT);
#endif
	lw_add_ballast(vm, L);
	open_libraries(vm, L);
	lw_find_generator(vm, L);

	keep_function(vm, L, LW_S_HANDLER, lw_handler);
	keep_function(vm, L, LW_S_PUSH, lw_push_remaining);
	keep_function(vm, L, LW_S_TAKE, lw_take_protected);
	keep_function(vm, L, LW_S_ENTER, lw_enter);
	keep_function(vm, L, LW_S_NEW_THREAD, lw_new_thread);
	keep_weak_table(vm, L, LW_S_HANDLES, "v");
	keep_weak_table(vm, L, LW_S_ALIVE, "k");
	keep_weak_table(vm, L, LW_S_ARRAYS, "k");
	keep_weak_table(vm, L, LW_S_SCRIPT_HOOKS, "k");
	lua_pushliteral(L, "");
	keep(vm, L, LW_S_EMPTY_STRING);
	lua_createtable(L, 0, 1);
	lua_pushcfunction(L, lw_collected);
	lua_setfield(L, -2, "__gc");
	keep(vm, L, LW_S_SENTINEL);

	lw_push_chunk(L, s->bytecode, s->length);
	lua_pushglobaltable(L);
	lua_call(L, 1, 1);
	lua_newtable(L);
	luaL_setfuncs(L, primitives, 0);
	lua_pushboolean(L, vm->trusted);
	lua_pushboolean(L, vm->jit);
	lua_pushcfunction(L, poll_deadline);
	lua_pushcfunction(L, lw_admit_foreign_code);
	lua_call(L, 5, 4);
	keep(vm, L, LW_S_STAND_IN);
	keep(vm, L, LW_S_BOOT);
	vm->world = (uintptr_t)lua_topointer(L, -1);
	lua_pushvalue(L, -1);
	keep(vm, L, LW_S_WORLD);
	keep(vm, L, LW_S_FIRST_WORLD);
	lua_getfield(L, -1, "objects");
	keep(vm, L, LW_S_OBJECTS);
	keep(vm, L, LW_S_PRIMITIVES);
	return 0;
}

static void close_state(void *state) {
	lw_vm *vm = state;
#if LW_JIT
	// LuaJIT unmaps its arena only if it finds its own allocator in place.
	lua_setallocf(vm->main, vm->allocate, vm->allocator);
	lw_free_spares(vm);
#endif
	lua_close(vm->main);
	if (!LW_JIT) lw_free_spares(vm);
	vm->status = LW_OK;
}

void lw_close(lw_vm *vm) {
	vm->closing = true;
	vm->context = LW_UNTIMED;
	if (lw_start(vm, close_state)) return;
	vm->silent = true;
	close_state(vm);
}

void lw_free(lw_vm *vm) {
	lw_free_levels(vm);
	lw_free_out(vm->out);
	free(vm->root.trace.cells);
	free(vm->trace.cells);
	free(vm->dead.cells);
	free(vm->live.cells);
	free(vm->uses);
	free(vm);
}

lw_vm *lw_new(lw_options options, const char *bytecode, size_t length) {
	lw_vm *vm = calloc(1, sizeof *vm);
	lua_State *L = vm ? luaL_newstate() : NULL;
	if (!L) {
		free(vm);
		return NULL;
	}
	vm->main = L;
	vm->trusted = options.trusted;
	vm->jit = LW_JIT && options.jit;
	vm->limit = options.limit ? options.limit : SIZE_MAX;
	vm->polls = vm->needs_hook = !LW_SIGNALS;
	memcpy(vm->seed, options.seed, sizeof vm->seed);
	vm->level = &vm->root;
	vm->out = vm->no_out = (lw_buffer){lw_fixed_cells, LW_FIXED_CELLS, LW_FIXED_CELLS};
	vm->worker = lw_this_worker();
	lw_meter(vm);

	// A half-made state cannot always be closed, so the limit is applied after.
	vm->lenient = true;
	setup s = {vm, bytecode, length};
#if LW_JIT
	int status = lua_cpcall(L, set_up, &s);
#else
	memset(lua_getextraspace(L), 0, LUA_EXTRASPACE);
	lua_pushcfunction(L, set_up);
	lua_pushlightuserdata(L, &s);
	int status = lua_pcall(L, 1, 0, 0);
#endif
	vm->lenient = false;
	if (status == LUA_OK && vm->used <= vm->limit) return vm;
	lw_close(vm);
	lw_free(vm);
	return NULL;
}
