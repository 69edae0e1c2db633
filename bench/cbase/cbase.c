//go:build cgo && (luaweave_lua54 || luaweave_luajit)

#include "cbase.h"

#include <stdlib.h>
#include <string.h>

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

#if LUA_VERSION_NUM == 501
#define lua_dump(L, writer, data, strip) lua_dump(L, writer, data)
#endif

// The function stays at the bottom of the stack.
uintptr_t cbase_new(void) {
	lua_State *L = luaL_newstate();
	if (!L) abort();
	luaL_openlibs(L);
	if (luaL_dostring(L, "if jit then jit.off() end return function(a, b) return a + b end")) abort();
	return (uintptr_t)L;
}

int64_t cbase_add(uintptr_t state, int64_t a, int64_t b) {
	lua_State *L = (lua_State *)state;
	lua_pushvalue(L, 1);
	lua_pushinteger(L, a);
	lua_pushinteger(L, b);
	int64_t sum = lua_pcall(L, 2, 1, 0) == 0 ? lua_tointeger(L, -1) : 0;
	lua_pop(L, 1);
	return sum;
}

void cbase_close(uintptr_t state) { lua_close((lua_State *)state); }

static int append(lua_State *L, const void *bytes, size_t n, void *data) {
	(void)L;
	cbase_code *code = data;
	if (!(code->bytes = realloc(code->bytes, code->length + n + 1))) abort();
	if (n) memcpy(code->bytes + code->length, bytes, n);
	code->length += n;
	return 0;
}

cbase_code cbase_compile(const char *source) {
	cbase_code code = {NULL, 0};
	lua_State *L = luaL_newstate();
	if (!L) abort();
	if (luaL_loadstring(L, source) == 0) lua_dump(L, append, &code, 0);
	lua_close(L);
	return code;
}

cbase_result cbase_run(const char *code, size_t length, int64_t a, int64_t b) {
	lua_State *L = luaL_newstate();
	if (!L) abort();
	luaL_openlibs(L);
	lua_pushinteger(L, a);
	lua_setglobal(L, "a");
	lua_pushinteger(L, b);
	lua_setglobal(L, "b");
	cbase_result result = {0, luaL_loadbuffer(L, code, length, "=script") || lua_pcall(L, 0, 1, 0)};
	result.value = lua_tointeger(L, -1);
	lua_close(L);
	return result;
}
