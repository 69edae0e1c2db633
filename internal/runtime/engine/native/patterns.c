//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// string.find, match, gmatch and gsub, on a matcher that a deadline can stop.
// Where the two languages differ, each keeps its own rule.

#define _GNU_SOURCE
#include "match.h"

static void prepare(lw_matcher *m, lua_State *L, int subject, int pattern) {
	size_t length;
	m->L = L;
	m->fuel = 1000;
	m->subject = luaL_checklstring(L, subject, &length);
	m->subject_end = m->subject + length;
	m->pattern = luaL_checklstring(L, pattern, &length);
	m->pattern_end = m->pattern + length;
}

static bool drop_anchor(lw_matcher *m) {
	bool anchored = m->pattern < m->pattern_end && *m->pattern == '^';
	m->pattern += anchored;
	return anchored;
}

// start_of returns where the third argument says to start, or NULL if that is past the end.
static const char *start_of(lw_matcher *m) {
	lua_Integer length = m->subject_end - m->subject, init = luaL_optinteger(m->L, 3, 1);
	if (init <= 0) return init == 0 || init < -length ? m->subject : m->subject_end + init;
	if (init - 1 <= length) return m->subject + init - 1;
	return LW_JIT ? m->subject_end : NULL;
}

// push_capture pushes a capture. A pattern that has none captures the whole match.
static void push_capture(lw_matcher *m, int i, const char *start, const char *end) {
	if (m->captures > 0) {
		if (m->open >> i & 1) luaL_error(m->L, "unfinished capture");
		start = m->capture[i].start, end = m->capture[i].end;
	}
	if (end) lua_pushlstring(m->L, start, end - start);
	else lua_pushinteger(m->L, start - m->subject + 1);
}

static int push_captures(lw_matcher *m, const char *start, const char *end) {
	int n = m->captures ? m->captures : 1;
	if (n > LUA_MINSTACK / 2) luaL_checkstack(m->L, n + 2, "too many captures");
	for (int i = 0; i < n; i++) push_capture(m, i, start, end);
	return n;
}

static bool is_plain(const lw_matcher *m) {
	static const bool magic[256] = {['^'] = 1, ['$'] = 1, ['*'] = 1, ['+'] = 1, ['?'] = 1, ['.'] = 1, ['('] = 1, ['['] = 1, ['%'] = 1, ['-'] = 1};
	for (const char *p = m->pattern; p < m->pattern_end; p++)
		if (magic[(unsigned char)*p]) return false;
	return true;
}

static const char *first_match(lw_matcher *m, const char **start) {
	if (!*start) return NULL;
	return drop_anchor(m) ? lw_match(m, *start) : lw_search(m, start);
}

static const char *find_plain(lw_matcher *m, const char *at, size_t length) {
#ifdef __linux__
	return memmem(at, m->subject_end - at, m->pattern, length);
#else
	// Elsewhere memmem is missing, or may take too long to go unwatched.
	lw_vm *vm = lw_vm_of(m->L);
	for (; (size_t)(m->subject_end - at) >= length; at++) {
		at = memchr(at, *m->pattern, m->subject_end - at - length + 1);
		if (!at || memcmp(at, m->pattern, length) == 0) return at;
		lw_poll(vm, m->L);
	}
	return NULL;
#endif
}

static int no_match(lua_State *L) {
	lua_pushnil(L);
	return 1;
}

static int find(lua_State *L) {
	lw_matcher m;
	prepare(&m, L, 1, 2);
	const char *start = start_of(&m), *end;
	if (start && (lua_toboolean(L, 4) || is_plain(&m))) {
		size_t length = m.pattern_end - m.pattern;
		if (length) start = find_plain(&m, start, length);
		end = start ? start + length : NULL;
		m.captures = 0;
	} else {
		end = first_match(&m, &start);
	}
	if (!end) return no_match(L);
	lua_pushinteger(L, start - m.subject + 1);
	lua_pushinteger(L, end - m.subject);
	return 2 + (m.captures ? push_captures(&m, start, end) : 0);
}

static int match(lua_State *L) {
	lw_matcher m;
	prepare(&m, L, 1, 2);
	const char *start = start_of(&m), *end = first_match(&m, &start);
	return end ? push_captures(&m, start, end) : no_match(L);
}

// A scan goes from one match to the next.
typedef struct {
	const char *from;     // NULL at the end
	const char *last_end;
} scan;

// After an empty match, Lua 5.1 moves on by a byte. Lua 5.4 does so instead of
// any match that ends where the last one did.
static const char *next_match(lw_matcher *m, scan *s, const char **start) {
	while (s->from) {
		*start = s->from;
		const char *end = lw_search(m, start);
		if (!end) break;
		bool skipped = !LW_JIT && end == s->last_end;
		s->from = end > *start || (!LW_JIT && !skipped) ? end : end < m->subject_end ? end + 1 : NULL;
		if (!skipped) return s->last_end = end;
	}
	return s->from = NULL;
}

static int gmatch_step(lua_State *L) {
	lw_matcher m;
	prepare(&m, L, lua_upvalueindex(1), lua_upvalueindex(2));
	const char *start, *end = next_match(&m, lua_touserdata(L, lua_upvalueindex(3)), &start);
	return end ? push_captures(&m, start, end) : 0;
}

static int gmatch(lua_State *L) {
	lw_matcher m;
	prepare(&m, L, 1, 2);
	scan s = {LW_JIT ? m.subject : start_of(&m), NULL};
	lua_settop(L, 2);
	*(scan *)lua_newuserdatauv(L, sizeof s, 0) = s;
	lua_pushcclosure(L, gmatch_step, 3);
	return 1;
}

enum { REPLACEMENT = 3 };

static void expand(lw_matcher *m, lw_text *text, const char *start, const char *end) {
	size_t length;
	const char *p = lua_tolstring(m->L, REPLACEMENT, &length), *stop = p + length;
	for (const char *escape; p < stop && (escape = memchr(p, '%', stop - p)); p = escape + 2) {
		lw_text_add(text, p, escape - p);
		int i = escape[1] - '1'; // a Lua string ends in a zero
		if (escape[1] == '0') {
			lw_text_add(text, start, end - start);
		} else if (i >= 0 && i < 9) {
			if (i > 0 && i >= m->captures) luaL_error(m->L, LW_JIT ? "invalid capture index" : "invalid capture index %%%d", i + 1);
			push_capture(m, i, start, end);
			lw_text_add_top(text);
		} else if (LW_JIT || escape[1] == '%') {
			lw_text_add(text, escape + 1, 1);
		} else {
			luaL_error(m->L, "invalid use of '%%' in replacement string");
		}
	}
	if (p < stop) lw_text_add(text, p, stop - p);
}

static void look_up(lw_matcher *m, lw_text *text, const char *start, const char *end) {
	lua_State *L = m->L;
	if (lua_istable(L, REPLACEMENT)) {
		push_capture(m, 0, start, end);
		lua_gettable(L, REPLACEMENT);
	} else {
		lua_pushvalue(L, REPLACEMENT);
		lua_call(L, push_captures(m, start, end), 1);
	}
	if (lua_isstring(L, -1)) {
		lw_text_add_top(text);
		return;
	}
	if (lua_toboolean(L, -1)) luaL_error(L, "invalid replacement value (a %s)", luaL_typename(L, -1));
	lua_pop(L, 1);
	lw_text_add(text, start, end - start);
}

static int gsub(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	lw_matcher m;
	prepare(&m, L, 1, 2);
	lua_Integer most = luaL_optinteger(L, 4, m.subject_end - m.subject + 1), n = 0;
	bool literal = lua_isstring(L, REPLACEMENT), anchored = drop_anchor(&m);
	if (!literal && !lua_istable(L, REPLACEMENT) && !lua_isfunction(L, REPLACEMENT))
		return luaL_argerror(L, REPLACEMENT, lua_pushfstring(L, "string/function/table expected, got %s", luaL_typename(L, REPLACEMENT)));
	if (!literal) lw_check_nesting(L);
	if (anchored && most > 1) most = 1;

	lw_text text;
	lw_text_begin(&text, L);
	scan s = {m.subject, NULL};
	const char *copied = m.subject, *start = m.subject, *end;
	for (; n < most && (end = anchored ? lw_match(&m, start) : next_match(&m, &s, &start)); n++) {
		lw_poll(vm, L);
		lw_text_add(&text, copied, start - copied);
		(literal ? expand : look_up)(&m, &text, start, end);
		copied = end;
	}
	if (n == 0) {
		lua_pushvalue(L, 1);
	} else {
		lw_text_add(&text, copied, m.subject_end - copied);
		lua_pushlstring(L, text.bytes, text.length);
	}
	lua_pushinteger(L, n);
	return 2;
}

const luaL_Reg lw_patterns[] = {
	{"find", find}, {"match", match}, {"gmatch", gmatch}, {"gsub", gsub}, {NULL, NULL},
};
