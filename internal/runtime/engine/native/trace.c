//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Stack traces, and the guard, which must not lose them.

#include "engine.h"

// How many levels are searched for the frames of scripts. Lua takes longer to
// find each than the one before.
enum { MAX_LEVELS = 1000 };

bool lw_is_prelude(const lua_Debug *ar) { return strcmp(ar->source, "@[luaweave]") == 0; }

static bool is_script(const lua_Debug *ar) { return ar->currentline > 0 && ar->linedefined >= 0 && !lw_is_prelude(ar); }

// file_of is short_src, but does not cut a long path.
static const char *file_of(const lua_Debug *ar) { return ar->source[0] == '@' ? ar->source + 1 : ar->short_src; }

static const char *name_of(lua_State *L, int level, lua_Debug *ar) {
	lua_Debug caller;
	if (!lua_getstack(L, level + 1, &caller) || !lua_getinfo(L, "Sl", &caller) || !is_script(&caller)) return "";
	lua_getinfo(L, "n", ar);
	if (!ar->name || strcmp(ar->name, "?") == 0 || strcmp(ar->namewhat, "metamethod") == 0) return "";
	return strpbrk(ar->name, " (") ? "" : ar->name; // such as "(for generator)"
}

static void add_frame(lw_level *level, int line, const char *file, const char *name) {
	size_t file_length = strlen(file), name_length = strlen(name);
	uint32_t at;
	if (!lw_extend(&level->trace, 1 + lw_cells_for(file_length + name_length), &at)) return;
	lw_cell *cell = &level->trace.cells[at];
	*cell = (lw_cell){.head = line, .n = file_length, .word = name_length};
	memcpy(cell + 1, file, file_length);
	memcpy((char *)(cell + 1) + file_length, name, name_length);
	level->frames++;
}

static lua_CFunction raiser(lua_State *L, int level) {
	lua_Debug ar;
	// Only a C function is sure to have stack for the question.
	if (!lua_getstack(L, level, &ar) || !lua_getinfo(L, "S", &ar) || ar.what[0] != 'C') return NULL;
	lua_getinfo(L, "f", &ar);
	lua_CFunction f = lua_tocfunction(L, -1);
	lua_pop(L, 1);
	return f;
}

void lw_trace(lw_vm *vm, lua_State *L, int first) {
	lw_level *level = vm->level;
	if (level->interrupted) return;
	// These pass on an error whose frames are recorded: the guard's are of this
	// thread, and those of a coroutine come before this thread's.
	lua_CFunction f = lw_stopping(vm) ? NULL : raiser(L, first);
	if (f == lw_run_guarded) return;
	if (f != lw_resume_wrapped && f != lw_resume_once) lw_clear_trace(level);
	lua_Debug ar;
	for (int i = first; i < MAX_LEVELS && level->frames < LW_MAX_FRAMES && lua_getstack(L, i, &ar); i++)
		if (lua_getinfo(L, "Sl", &ar) && is_script(&ar)) add_frame(level, ar.currentline, file_of(&ar), name_of(L, i, &ar));
}

int lw_handler(lua_State *L) {
	lw_trace(lw_vm_of(L), L, 1);
	return 1;
}

void lw_push_position(lua_State *L) {
	lua_Debug ar;
	for (int i = 0; i < MAX_LEVELS && lua_getstack(L, i, &ar); i++) {
		if (lua_getinfo(L, "Sl", &ar) && is_script(&ar)) {
			lua_pushfstring(L, "%s:%d: ", file_of(&ar), ar.currentline);
			return;
		}
	}
	lua_pushliteral(L, "");
}

// A guard's table and key are in slots, where lw_lift_guards can reach them.
struct lw_guard {
	int table, key;
	lw_guard *outer;
};

static void lift(lw_vm *vm, lua_State *L, lw_guard *guard) {
	if (guard->key) {
		lua_rawgeti(L, LUA_REGISTRYINDEX, guard->table);
		lua_rawgeti(L, LUA_REGISTRYINDEX, guard->key);
		lua_pushvalue(L, -1);
		// Only to clear a key that is there is sure to take no memory.
		bool set = LW_TYPE(L, lua_rawget(L, -3)) != LUA_TNIL;
		lua_pop(L, 1);
		lua_pushnil(L);
		if (set) lua_rawset(L, -3);
		lua_pop(L, set ? 1 : 3);
	}
	lw_unanchor(vm, L, guard->table);
	lw_unanchor(vm, L, guard->key);
	vm->level->guards = guard->outer;
}

void lw_lift_guards(lw_vm *vm, lua_State *L) {
	while (vm->level->guards) lift(vm, L, vm->level->guards);
}

static int set_and_call(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	lw_guard *guard = vm->level->guards;
	lua_pushvalue(L, 1);
	guard->table = lw_anchor(vm, L);
	lua_pushvalue(L, 2);
	guard->key = lw_anchor(vm, L);
	lua_pushvalue(L, 2);
	lua_pushboolean(L, true);
	lua_rawset(L, 1);
	lua_call(L, lua_gettop(L) - 3, LUA_MULTRET);
	return lua_gettop(L) - 2;
}

int lw_run_guarded(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	lw_poll(vm, L);
	lw_clear_trace(vm->level);
	luaL_checktype(L, 1, LUA_TTABLE);
	luaL_argcheck(L, !lua_isnoneornil(L, 2), 2, "key expected");
	luaL_checkany(L, 3);
	lw_check_nesting(L);
	lua_pushcfunction(L, set_and_call);
	lua_insert(L, 1);
	lw_get(vm, L, LW_S_HANDLER);
	lua_insert(L, 1);

	lw_guard guard = {.outer = vm->level->guards};
	vm->level->guards = &guard;
	int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 1);
	lift(vm, vm->main, &guard);
	if (status == LUA_OK) return lua_gettop(L) - 1;
	lw_poll(vm, L);
	lw_explain(vm, L, status);
	return lua_error(L);
}
