//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// A matcher of Lua's patterns that a deadline can stop.

#ifndef LUAWEAVE_MATCH_H
#define LUAWEAVE_MATCH_H

#include "engine.h"

enum { LW_MAX_CAPTURES = 32 };

typedef struct {
	lua_State *L;
	const char *subject, *subject_end, *pattern, *pattern_end;
	ptrdiff_t fuel; // the steps until the next look at the deadline

	int captures;
	uint32_t open; // a bit for each capture that has no end yet
	struct {
		const char *start, *end; // a position has no end
	} capture[LW_MAX_CAPTURES];
} lw_matcher;

// lw_match returns the end of the match that starts at s, or NULL.
const char *lw_match(lw_matcher *, const char *s);

// lw_search finds the first match that starts at or after *s, and moves *s there.
const char *lw_search(lw_matcher *, const char **s);

#endif
