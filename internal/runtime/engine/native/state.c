//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Making and closing a VM.

#include "engine.h"

static void keep(lw_vm *vm, lua_State *L, int which) { vm->slots[which] = lw_anchor(vm, L); }

static void keep_function(lw_vm *vm, lua_State *L, int which, lua_CFunction f) {
	lua_pushcfunction(L, f);
	keep(vm, L, which);
}

static void keep_weak_table(lw_vm *vm, lua_State *L, int which, const char *mode) {
	lw_push_weak_table(L, mode);
	keep(vm, L, which);
}

// replace wraps those of the functions that the library has.
static void replace(lw_vm *vm, lua_State *L, const char *library, const luaL_Reg *functions, bool compiled) {
	lua_getglobal(L, library);
	for (const luaL_Reg *f = functions; f->name; lua_pop(L, 1), f++) {
		if (LW_TYPE(L, lua_getfield(L, -1, f->name)) == LUA_TNIL) continue;
		lua_pushvalue(L, -1);
		lua_pushcclosure(L, f->func, 1);
#if LW_JIT
		if (compiled) lw_impersonate(vm, L);
#endif
		lua_setfield(L, -3, f->name);
	}
	lua_pop(L, 1);
}

static int poll_deadline(lua_State *L) {
	lw_poll(lw_vm_of(L), L);
	return 0;
}

static void open_library(lua_State *L, const char *name, lua_CFunction open) {
#if LW_JIT
	lua_pushcfunction(L, open);
	lua_pushstring(L, name);
	lua_call(L, 1, 0);
#else
	luaL_requiref(L, name, open, true);
	lua_pop(L, 1);
#endif
}

// open_needed_libraries opens none that sandbox.lua would wholly remove.
static void open_needed_libraries(lw_vm *vm, lua_State *L, const lw_options *options) {
	static const luaL_Reg always[] = {
		{"_G", luaopen_base},
		{"table", luaopen_table},
		{"os", luaopen_os},
		{"string", luaopen_string},
		{"math", luaopen_math},
		{"debug", luaopen_debug},
#if LW_JIT
		{"bit", luaopen_bit},
#else
		{"coroutine", luaopen_coroutine},
		{"utf8", luaopen_utf8},
#endif
		{NULL, NULL},
	};
	for (const luaL_Reg *library = always; library->name; library++) open_library(L, library->name, library->func);
	if (options->allows_io) open_library(L, "io", luaopen_io);
#if LW_JIT
	if (options->allows_jit || vm->jit) open_library(L, "jit", luaopen_jit);
#endif
}

static void open_libraries(lw_vm *vm, lua_State *L, const lw_options *options) {
	if (vm->trusted) luaL_openlibs(L);
	else open_needed_libraries(vm, L, options);
#if LW_JIT
	lw_probe_threads(vm, L);
	if (!vm->jit) luaJIT_setmode(L, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
#else
	if (!vm->trusted) lua_setwarnf(L, NULL, NULL);
#endif
	lua_getglobal(L, "tostring");
	lua_pushcclosure(L, lw_print, 1);
	lua_setglobal(L, "print");
	replace(vm, L, "_G", lw_base, false);
	replace(vm, L, "_G", lw_raw_base, true);
	if (!vm->trusted) replace(vm, L, "_G", lw_closed_base, false);
	lw_pair_with_next(vm, L);
	replace(vm, L, "coroutine", lw_coroutine, false);
	replace(vm, L, "debug", lw_debug, false);
	replace(vm, L, "string", lw_string, false);
	replace(vm, L, "string", lw_patterns, false);
	replace(vm, L, "string", lw_compiled_string, true);
	replace(vm, L, "table", lw_table, false);
	replace(vm, L, "table", lw_raw_table, true);
	replace(vm, L, "table", lw_compiled_table, true);
}

typedef struct {
	lw_vm *vm;
	const lw_options *options;
	const char *allowed, *bytecode;
	size_t length;
} setup;

static int set_up(lua_State *L) {
	const setup *s = lua_touserdata(L, 1);
	lw_vm *vm = s->vm;
#if LW_JIT
	lua_pushlightuserdata(L, vm);
	lua_rawseti(L, LUA_REGISTRYINDEX, LW_VM_SLOT);
#endif
	open_libraries(vm, L, s->options);
	lw_find_generator(vm, L);

	keep_function(vm, L, LW_S_HANDLER, lw_handler);
	keep_function(vm, L, LW_S_PUSH, lw_push_remaining);
	keep_function(vm, L, LW_S_TAKE, lw_take_protected);
	keep_function(vm, L, LW_S_ENTER, lw_enter);
	keep_function(vm, L, LW_S_NEW_THREAD, lw_new_thread);
	keep_weak_table(vm, L, LW_S_HANDLES, "v");
	keep_weak_table(vm, L, LW_S_MARKS, "k");
	if (vm->finalizers) { // or the debug library
		keep_weak_table(vm, L, LW_S_ALIVE, "k");
		keep_weak_table(vm, L, LW_S_SCRIPT_HOOKS, "k");
	}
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
	luaL_setfuncs(L, lw_primitives, 0);
	lua_pushboolean(L, vm->trusted);
	lua_pushboolean(L, vm->jit);
	lua_pushcfunction(L, poll_deadline);
	lua_pushcfunction(L, lw_admit_foreign_code);
	lua_pushstring(L, s->allowed);
	lua_call(L, 6, 4);
	keep(vm, L, LW_S_STAND_IN);
	keep(vm, L, LW_S_BOOT);
	vm->world = (uintptr_t)lua_topointer(L, -1);
	lua_pushvalue(L, -1);
	keep(vm, L, LW_S_WORLD);
	keep(vm, L, LW_S_FIRST_WORLD);
	lua_getfield(L, -1, "objects");
	keep(vm, L, LW_S_OBJECTS);
	lua_getfield(L, -1, "hooks");
	keep(vm, L, LW_S_HOOKS);
	keep(vm, L, LW_S_PRIMITIVES);
	lua_settop(L, 0);
	lw_start_pacing(vm, L);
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
	free(vm->last_line);
	if (vm->name_mask) free(vm->names);
	free(vm);
}

lw_vm *lw_new(lw_options options, const char *bytecode, size_t length, const char *allowed) {
	lw_vm *vm = calloc(1, sizeof *vm);
	lua_State *L = vm ? lw_new_state() : NULL;
	if (!L) {
		free(vm);
		return NULL;
	}
	vm->main = L;
	vm->trusted = options.trusted;
	vm->finalizers = options.trusted || options.allows_any;
	vm->names = &vm->first_name;
	vm->jit = LW_JIT && options.jit;
	vm->limit = options.limit ? options.limit : SIZE_MAX;
	vm->polls = !LW_SIGNALS;
	vm->cares = vm->polls ? LW_HOOKED : 0;
	memcpy(vm->seed, options.seed, sizeof vm->seed);
	vm->level = &vm->root;
	vm->out = vm->no_out = (lw_buffer){lw_fixed_cells, LW_FIXED_CELLS, LW_FIXED_CELLS};
	vm->worker = lw_this_worker();
	lw_meter(vm);

	// A half-made state cannot always be closed, so the limit is applied after.
	vm->lenient = true;
	setup s = {vm, &options, allowed, bytecode, length};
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
