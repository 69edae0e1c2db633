//go:build cgo && luaweave_lua54 && !luaweave_luajit

// LuaJIT's bit operations, for Lua 5.4.

#include "engine.h"

enum { MAX_DIGITS = 254 };

static uint32_t check_bits(lua_State *L, int index) {
	if (lua_isinteger(L, index)) return (uint32_t)lua_tointeger(L, index);
	// The sum has no room for a fraction, so its low bits are the nearest integer's.
	double sum = luaL_checknumber(L, index) + 0x1.8p52;
	uint64_t bits;
	memcpy(&bits, &sum, sizeof bits);
	return (uint32_t)bits;
}

static int give(lua_State *L, uint32_t bits) {
	lua_pushinteger(L, (int32_t)bits);
	return 1;
}

static int tobit(lua_State *L) { return give(L, check_bits(L, 1)); }
static int bnot(lua_State *L) { return give(L, ~check_bits(L, 1)); }
static int bswap(lua_State *L) { return give(L, __builtin_bswap32(check_bits(L, 1))); }

#define FOLD(name, operator)                                                   \
	static int name(lua_State *L) {                                            \
		uint32_t x = check_bits(L, 1);                                         \
		for (int i = 2, n = lua_gettop(L); i <= n; i++) x operator check_bits(L, i); \
		return give(L, x);                                                     \
	}

FOLD(band, &=)
FOLD(bor, |=)
FOLD(bxor, ^=)

#define SHIFT(name, result)                                     \
	static int name(lua_State *L) {                             \
		uint32_t x = check_bits(L, 1), n = check_bits(L, 2) & 31; \
		return give(L, result);                                 \
	}

SHIFT(lshift, x << n)
SHIFT(rshift, x >> n)
SHIFT(arshift, (int32_t)x >> n)
SHIFT(rol, x << n | x >> (-n & 31))
SHIFT(ror, x >> n | x << (-n & 31))

static int tohex(lua_State *L) {
	uint32_t x = check_bits(L, 1);
	int64_t n = lua_isnone(L, 2) ? 8 : (int32_t)check_bits(L, 2);
	const char *digits = n < 0 ? "0123456789ABCDEF" : "0123456789abcdef";
	n = llabs(n) < MAX_DIGITS ? llabs(n) : MAX_DIGITS;
	char text[MAX_DIGITS];
	for (int64_t i = n - 1; i >= 0; i--, x >>= 4) text[i] = digits[x & 15];
	lua_pushlstring(L, text, n);
	return 1;
}

int lw_open_bit(lua_State *L) {
	static const luaL_Reg functions[] = {
		{"tobit", tobit},   {"tohex", tohex},   {"bnot", bnot},       {"band", band}, {"bor", bor}, {"bxor", bxor},
		{"lshift", lshift}, {"rshift", rshift}, {"arshift", arshift}, {"rol", rol},   {"ror", ror}, {"bswap", bswap},
		{NULL, NULL},
	};
	luaL_newlib(L, functions);
	return 1;
}
