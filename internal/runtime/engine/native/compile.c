//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Compiling scripts, and making instances of them.

#include "engine.h"

// A source is read a line at a time, since not every error of the parser says
// where it arose.
typedef struct {
	const char *at, *end;
	int line;
} source;

static const char *read_line(lua_State *L, void *data, size_t *length) {
	(void)L;
	source *s = data;
	const char *start = s->at, *newline = start < s->end ? memchr(start, '\n', s->end - start) : NULL;
	s->at = newline ? newline + 1 : s->end;
	s->line += s->at > start;
	*length = s->at - start;
	return start;
}

static int write_bytes(lua_State *L, const void *bytes, size_t n, void *data) {
	(void)L;
	lw_compiled *result = data;
	if (!result->bytes || result->room - result->length < n) {
		size_t room = 2 * result->room + n + 1;
		char *grown = realloc(result->bytes, room);
		if (!grown) return 1;
		result->bytes = grown;
		result->room = room;
	}
	if (n) memcpy(result->bytes + result->length, bytes, n);
	result->length += n;
	return 0;
}

typedef struct {
	source source;
	const char *name;
	bool dump;
	lw_compiled result;
} compilation;

static void compile(void *state) {
	compilation *c = state;
	lua_State *L = lw_new_state();
	if (!L) return;
	source s = c->source;
	const char *name = c->name;
	bool dump = c->dump;
	size_t length;
	lw_compiled result = c->result;
#if LW_JIT
	bool parsed = lua_loadx(L, read_line, &s, name, "t") == LUA_OK;
	result.failed = !parsed || (dump && lua_dump(L, write_bytes, &result) != 0);
#else
	bool parsed = lua_load(L, read_line, &s, name, "t") == LUA_OK;
	result.failed = !parsed || (dump && lua_dump(L, write_bytes, &result, false) != 0);
#endif
	result.line = s.line;
	if (result.failed) result.length = 0;
	if (!parsed) {
		const char *message = lua_tolstring(L, -1, &length);
		write_bytes(L, message, length, &result);
	}
	lua_close(L);
	c->result = result;
}

// The parser nests deeper than the stack of a thread may allow.
lw_compiled lw_compile(const char *text, size_t length, const char *name, bool dump) {
	compilation c = {{text, text + length, 0}, name, dump, {.failed = true}};
	lw_worker *worker = lw_this_worker();
	lw_stack *stack = lw_borrow_stack(worker);
	if (!stack) return (lw_compiled){.failed = true, .no_stack = true};
	lw_run(stack, compile, &c);
	lw_give_back_stack(worker, stack);
	return c.result;
}

#if LW_JIT
static int instantiate(lua_State *L) {
	luaL_checktype(L, 1, LUA_TTABLE);
	lua_pushvalue(L, lua_upvalueindex(1));
	lua_call(L, 0, 1);
	lua_pushvalue(L, 1);
	lua_setfenv(L, -2);
	return 1;
}
#endif

// The bytecode is that of a factory; see Compile. Only memory can fail it.
void lw_push_chunk(lua_State *L, const char *bytecode, size_t length) {
	if (luaL_loadbufferx(L, bytecode, length, "=chunk", "b") != LUA_OK) lua_error(L);
#if LW_JIT
	lua_pushcclosure(L, instantiate, 1);
#endif
}
