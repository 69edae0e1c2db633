//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Finding a struct's fields in a table.

#include "engine.h"

enum { KELVIN_SIGN = 0x212A, LONG_S = 0x17F, REPLACEMENT = 0xFFFD };

typedef struct {
	const unsigned char *at, *end;
} bytes;

static bytes bytes_of(const char *s, size_t n) { return (bytes){(const unsigned char *)s, (const unsigned char *)s + n}; }

// next_rune decodes as Go does: a byte that starts no valid rune is U+FFFD.
static unsigned next_rune(bytes *b) {
	static const unsigned least[] = {0, 0x80, 0x800, 0x10000};
	unsigned rune = *b->at++;
	if (rune < 0x80) return rune;
	int more = (rune >= 0xC0) + (rune >= 0xE0) + (rune >= 0xF0);
	if (more == 0 || rune > 0xF4 || b->end - b->at < more) return REPLACEMENT;
	rune &= 0x3F >> more;
	for (int i = 0; i < more; i++) {
		if ((b->at[i] & 0xC0) != 0x80) return REPLACEMENT;
		rune = rune << 6 | (b->at[i] & 0x3F);
	}
	if (rune < least[more] || rune > 0x10FFFF || (rune >= 0xD800 && rune <= 0xDFFF)) return REPLACEMENT;
	b->at += more;
	return rune;
}

static unsigned fold(unsigned rune, const unsigned *folds) {
	if (rune < 0x80) return rune - 'a' < 26 ? rune - 'a' + 'A' : rune;
	if (rune == KELVIN_SIGN) return 'K';
	if (rune == LONG_S) return 'S';
	for (; folds && folds[0]; folds += 2)
		if (folds[0] == rune) return folds[1];
	return rune;
}

static bool equal_fold(const luaweave_shape *shape, unsigned i, const char *key, size_t length) {
	bytes a = bytes_of(shape->fields[i].name, shape->fields[i].length), b = bytes_of(key, length);
	while (a.at < a.end && b.at < b.end)
		if (fold(next_rune(&a), shape->folds) != fold(next_rune(&b), shape->folds)) return false;
	return a.at == a.end && b.at == b.end;
}

static bool names_a_field(const luaweave_shape *shape, const char *key, size_t length) {
	for (unsigned i = 0; i < shape->count; i++)
		if (shape->fields[i].length == length && memcmp(shape->fields[i].name, key, length) == 0) return true;
	return false;
}

// spare_key returns the key under the value on top, if it is a string that is
// no field's exact name.
static const char *spare_key(lua_State *L, const luaweave_shape *shape, size_t *length) {
	if (lua_type(L, -2) != LUA_TSTRING) return NULL;
	const char *key = lua_tolstring(L, -2, length);
	return names_a_field(shape, key, *length) ? NULL : key;
}

// push_least pushes the value of the least key that is a field's name in another case.
static void push_least(lua_State *L, int table, const luaweave_shape *shape, unsigned i) {
	const char *least = NULL;
	size_t least_length = 0, length;
	lua_pushnil(L);
	for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
		const char *key = spare_key(L, shape, &length);
		// Keys that differ only in case differ within the shorter one.
		if (key && equal_fold(shape, i, key, length) &&
		    (!least || memcmp(key, least, length < least_length ? length : least_length) < 0)) {
			least = key, least_length = length;
			lua_copy(L, -1, -3);
		}
	}
}

static void take_folded(luaweave_call *call, uint32_t first, const luaweave_shape *shape, int depth) {
	lua_State *L = call->L;
	lw_buffer *out = &call->vm->out;
	int table = lua_gettop(L);
	size_t length;
	for (lua_pushnil(L); !call->excess && lua_next(L, table); lua_pop(L, 1)) {
		const char *key = spare_key(L, shape, &length);
		for (unsigned i = 0; key && i < shape->count && !call->excess; i++) {
			uint32_t state = out->cells[first + i].head & (LW_MISSING | LW_FOLDED);
			if (!state || !equal_fold(shape, i, key, length)) continue;
			if (state == LW_MISSING) lua_pushvalue(L, -1);
			else push_least(L, table, shape, i);
			lw_take_top(call, first + i, shape->fields[i].shape, depth);
			if (state == LW_MISSING) out->cells[first + i].head |= LW_FOLDED;
		}
	}
	lua_settop(L, table);
}

void lw_take_record(luaweave_call *call, uint32_t at, const luaweave_shape *shape, int depth) {
	lua_State *L = call->L;
	uint32_t first;
	bool missing = false;
	if (!lw_open_table(call, at, shape->count, &first)) return;
	for (unsigned i = 0; i < shape->count && !call->excess; i++) {
		lw_push_name(call->vm, L, &shape->fields[i]);
		lua_gettable(L, -2);
		lw_take_top(call, first + i, shape->fields[i].shape, depth);
		lw_cell *cell = &call->vm->out.cells[first + i];
		if (!call->excess && cell->head == LW_NIL) {
			cell->head |= LW_MISSING;
			missing = true;
		}
	}
	if (missing) take_folded(call, first, shape, depth);
}
