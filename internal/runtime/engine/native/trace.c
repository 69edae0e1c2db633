//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Stack traces, and the guard, which must not lose them.

#include "engine.h"

// How many levels are searched for the frames of scripts. Lua takes longer to
// find each than the one before.
enum { MAX_LEVELS = 1000 };

bool lw_is_prelude(const lua_Debug *ar) { return strcmp(ar->source, "@[luaweave]") == 0; }

bool lw_is_script(const lua_Debug *ar) { return ar->currentline > 0 && ar->linedefined >= 0 && !lw_is_prelude(ar); }

// lw_file_of is short_src, but does not cut a long path.
const char *lw_file_of(const lua_Debug *ar) { return ar->source[0] == '@' ? ar->source + 1 : ar->short_src; }

static const char *name_of(lua_State *L, int level, lua_Debug *ar) {
	lua_Debug caller;
	if (!lua_getstack(L, level + 1, &caller) || !lua_getinfo(L, "Sl", &caller) || !lw_is_script(&caller)) return "";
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
	if (level->phase == LW_STOPPED) return;
	// These pass on an error whose frames are recorded: the guard's are of this
	// thread, and those of a coroutine come before this thread's.
	lua_CFunction f = level->phase == LW_OVERDUE ? NULL : raiser(L, first);
	if (f == lw_run_guarded) return;
	if (f != lw_resume_wrapped && f != lw_resume_once) lw_clear_trace(level);
	lua_Debug ar;
	for (int i = first; i < MAX_LEVELS && level->frames < LW_MAX_FRAMES && lua_getstack(L, i, &ar); i++)
		if (lua_getinfo(L, "Sl", &ar) && lw_is_script(&ar)) add_frame(level, ar.currentline, lw_file_of(&ar), name_of(L, i, &ar));
}

int lw_handler(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	lw_inspect_error(vm, L, L);
	lw_trace(vm, L, 1);
	return 1;
}

void lw_push_position(lua_State *L) {
	lua_Debug ar;
	for (int i = 0; i < MAX_LEVELS && lua_getstack(L, i, &ar); i++) {
		if (lua_getinfo(L, "Sl", &ar) && lw_is_script(&ar)) {
			lua_pushfstring(L, "%s:%d: ", lw_file_of(&ar), ar.currentline);
			return;
		}
	}
	lua_pushliteral(L, "");
}

// lift clears the key at 2 in the table at 1. Only to clear a key that is there
// is sure to take no memory.
static void lift(lua_State *L) {
	lua_pushvalue(L, 2);
	bool set = LW_TYPE(L, lua_rawget(L, 1)) != LUA_TNIL;
	lua_pop(L, 1);
	if (!set) return;
	lua_pushvalue(L, 2);
	lua_pushnil(L);
	lua_rawset(L, 1);
}

int lw_run_guarded(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	lw_poll(vm, L);
	lw_clear_trace(vm->level);
	luaL_checktype(L, 1, LUA_TTABLE);
	luaL_argcheck(L, !lua_isnoneornil(L, 2), 2, "key expected");
	luaL_checkany(L, 3);
	lw_check_nesting(L);
	lw_get(vm, L, LW_S_HANDLER);
	lua_insert(L, 3);
	lua_pushvalue(L, 2);
	lua_pushboolean(L, true);
	lua_rawset(L, 1);

	int status = lua_pcall(L, lua_gettop(L) - 4, LUA_MULTRET, 3);
	if (status == LUA_OK && !lw_room(vm, L, 2)) {
		lua_settop(L, 3);
		lift(L);
		return luaL_error(L, LW_TOO_MANY_TEXT);
	}
	lift(L);
	if (status == LUA_OK) return lua_gettop(L) - 3;
	lw_poll(vm, L);
	lw_explain(vm, L, status);
	if (lw_room(vm, L, 3) && lw_push_hook(vm, L, "failed")) {
		lua_pushvalue(L, 2);
		if (lua_pcall(L, 1, 0, 0) != LUA_OK) lua_pop(L, 1);
	}
	return lua_error(L);
}
