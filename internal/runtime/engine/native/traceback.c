//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// debug.traceback, in each language's own format, but without the prelude's frames.

#include "engine.h"

// A long traceback has only its first frames and its last.
enum { FIRST_FRAMES = LW_JIT ? 11 : 10, LAST_FRAMES = LW_JIT ? 10 : 11 };

static int count_levels(lua_State *thread) {
	lua_Debug ar;
	int low = 0, high = 1; // low levels exist, and not high
	for (; lua_getstack(thread, high - 1, &ar); high *= 2) low = high;
	while (high - low > 1) {
		int middle = low + (high - low) / 2;
		if (lua_getstack(thread, middle - 1, &ar)) low = middle;
		else high = middle;
	}
	return low;
}

static bool is_called_by_prelude(lua_State *thread, int level) {
	lua_Debug caller;
	return lua_getstack(thread, level + 1, &caller) && lua_getinfo(thread, "S", &caller) && lw_is_prelude(&caller);
}

#if LW_JIT
static void push_description(lua_State *L, lua_State *thread, lua_Debug *ar) {
	if (*ar->namewhat) lua_pushfstring(L, " in function '%s'", ar->name);
	else if (*ar->what == 'm') lua_pushliteral(L, " in main chunk");
	else if (*ar->what == 'C' || ar->linedefined < 0) lua_pushliteral(L, " ?");
	else lua_pushfstring(L, " in function <%s:%d>", ar->short_src, ar->linedefined);
}
#else
// push_builtin_name replaces the function on top by its name, if a library has it.
static bool push_builtin_name(lua_State *L) {
	int function = lua_gettop(L), loaded = function + 1, library = function + 3;
	lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
	for (lua_pushnil(L); lua_next(L, loaded); lua_pop(L, 1)) {
		if (!lua_istable(L, library) || lua_type(L, library - 1) != LUA_TSTRING) continue;
		for (lua_pushnil(L); lua_next(L, library); lua_pop(L, 1)) {
			if (!lua_rawequal(L, function, -1) || lua_type(L, -2) != LUA_TSTRING) continue;
			const char *owner = lua_tostring(L, library - 1);
			bool global = strcmp(owner, LUA_GNAME) == 0;
			lua_pushfstring(L, " in function '%s%s%s'", global ? "" : owner, global ? "" : ".", lua_tostring(L, -2));
			lua_replace(L, function);
			lua_settop(L, function);
			return true;
		}
	}
	lua_settop(L, function - 1);
	return false;
}

static void push_description(lua_State *L, lua_State *thread, lua_Debug *ar) {
	if (*ar->what == 'C' && lua_checkstack(thread, 1)) {
		lua_getinfo(thread, "f", ar);
		lua_xmove(thread, L, 1);
		if (push_builtin_name(L)) return;
	}
	if (strcmp(ar->namewhat, "global") == 0) lua_pushfstring(L, " in function '%s'", ar->name);
	else if (*ar->namewhat) lua_pushfstring(L, " in %s '%s'", ar->namewhat, ar->name);
	else if (*ar->what == 'm') lua_pushliteral(L, " in main chunk");
	else if (*ar->what == 'C') lua_pushliteral(L, " in ?");
	else lua_pushfstring(L, " in function <%s:%d>", ar->short_src, ar->linedefined);
}
#endif

// add_frame reports whether the frame is one to show.
static bool add_frame(lw_text *text, lua_State *thread, int level) {
	lua_State *L = text->L;
	lua_Debug ar;
	if (!lua_getstack(thread, level, &ar) || !lua_getinfo(thread, LW_JIT ? "Sln" : "Slnt", &ar)) return false;
	bool for_prelude = is_called_by_prelude(thread, level);
	if (lw_is_prelude(&ar) || (for_prelude && (*ar.what == 'C' || ar.linedefined < 0))) return false;
	if (for_prelude) ar.namewhat = ""; // the name would be one of the prelude's variables
	if (ar.currentline > 0) lua_pushfstring(L, "\n\t%s:%d:", ar.short_src, ar.currentline);
	else lua_pushfstring(L, "\n\t%s:", ar.short_src);
	lw_text_add_top(text);
	push_description(L, thread, &ar);
	lw_text_add_top(text);
#if !LW_JIT
	if (ar.istailcall && !for_prelude) {
		lua_pushliteral(L, "\n\t(...tail calls...)");
		lw_text_add_top(text);
	}
#endif
	return true;
}

int lw_traceback(lua_State *L) {
	int message = lua_isthread(L, 1) ? 2 : 1;
	lua_State *thread = message == 2 ? lua_tothread(L, 1) : L;
	bool has_text = lua_isstring(L, message);
	if (!has_text && (LW_JIT ? !lua_isnone(L, message) : !lua_isnoneornil(L, message))) {
		lua_pushvalue(L, message);
		return 1;
	}
	int level = (int)luaL_optinteger(L, message + 1, thread == L), end = level < 0 ? level : count_levels(thread);
	lw_text text;
	lw_text_begin(&text, L);
	if (has_text) {
		lua_pushvalue(L, message);
		lw_text_add_top(&text);
		lw_text_add(&text, "\n", 1);
	}
	lua_pushliteral(L, "stack traceback:");
	lw_text_add_top(&text);
	for (int shown = 0; level < end; level++) {
		lw_poll(lw_vm_of(L), L);
		int skipped = shown == FIRST_FRAMES ? end - LAST_FRAMES - level : 0;
		if (skipped > 1) {
			lua_pushfstring(L, LW_JIT ? "\n\t..." : "\n\t...\t(skipping %d levels)", skipped);
			lw_text_add_top(&text);
			level += skipped;
		}
		shown += add_frame(&text, thread, level);
	}
	lua_pushlstring(L, text.bytes, text.length);
	return 1;
}
