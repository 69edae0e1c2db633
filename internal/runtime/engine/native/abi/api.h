// The little of Lua's API that direct stubs use, so that they need no headers.

int lua_gettop(lua_State *);
int lua_type(lua_State *, int);
int lua_toboolean(lua_State *, int);
void lua_pushboolean(lua_State *, int);
void lua_pushnumber(lua_State *, double);

#ifdef LUAWEAVE_LUAJIT
int lua_pcall(lua_State *, int, int, int);
double lua_tonumber(lua_State *, int);
#define lua_pushinteger(L, n) lua_pushnumber(L, (double)(n))
#else
int lua_pcallk(lua_State *, int, int, int, void *, void *);
int lua_isinteger(lua_State *, int);
long long lua_tointegerx(lua_State *, int, int *);
double lua_tonumberx(lua_State *, int, int *);
void lua_pushinteger(lua_State *, long long);
#define lua_pcall(L, arguments, results, handler) lua_pcallk(L, arguments, results, handler, 0, 0)
#define lua_tonumber(L, index) lua_tonumberx(L, index, 0)
#endif

enum { LUA_MULTRET = -1, LUA_TBOOLEAN = 1, LUA_TNUMBER = 3 };

static inline int luaweave_read_bool(lua_State *L, int index, luaweave_scalar *to) {
	to->kind = LUAWEAVE_BOOL, to->truth = lua_toboolean(L, index);
	return lua_type(L, index) == LUA_TBOOLEAN;
}

static inline int luaweave_read_number(lua_State *L, int index, luaweave_scalar *to) {
#ifndef LUAWEAVE_LUAJIT
	if (lua_isinteger(L, index)) {
		to->kind = LUAWEAVE_INTEGER, to->integer = lua_tointegerx(L, index, 0);
		return 1;
	}
#endif
	if (lua_type(L, index) != LUA_TNUMBER) return 0;
	to->kind = LUAWEAVE_FLOAT, to->number = lua_tonumber(L, index);
	return 1;
}
