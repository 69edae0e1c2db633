//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Compiling scripts, and making instances of them.

#include "engine.h"

#if LW_JIT
#define FACTORY_START "return function(...) " // instantiate gives the function its globals
#else
#define FACTORY_START "local _ENV = ...; return function(...) "
#endif
#define FACTORY_END "\nend"

// A source is read a line at a time, since not every error of the parser says
// where it arose.
typedef struct {
	const char *before, *at, *end, *after;
	int line;
} source;

static const char *read_once(const char **text, size_t *length) {
	const char *piece = *text;
	*text = NULL;
	*length = piece ? strlen(piece) : 0;
	return piece;
}

static const char *read_line(lua_State *L, void *data, size_t *length) {
	source *s = data;
	if (s->before) return read_once(&s->before, length);
	if (s->at == s->end) return read_once(&s->after, length);
	const char *start = s->at, *newline = memchr(start, '\n', s->end - start);
	s->at = newline ? newline + 1 : s->end;
	s->line++;
	*length = s->at - start;
	return start;
}

static int write_bytes(lua_State *L, const void *bytes, size_t n, void *data) {
	(void)L;
	lw_compiled *result = data;
	if (!result->bytes || result->room - result->length < n) {
		size_t room = 2 * result->room + n + 256;
		char *grown = realloc(result->bytes, room);
		if (!grown) return 1;
		result->bytes = grown;
		result->room = room;
	}
	if (n) memcpy(result->bytes + result->length, bytes, n);
	result->length += n;
	return 0;
}

// parse leaves a function on the stack, or else writes the error to the result.
static bool parse(lua_State *L, source s, const char *name, lw_compiled *result) {
#if LW_JIT
	bool parsed = lua_loadx(L, read_line, &s, name, "t") == LUA_OK;
#else
	bool parsed = lua_load(L, read_line, &s, name, "t") == LUA_OK;
#endif
	result->line = s.line;
	if (parsed) return true;
	size_t length;
	const char *message = lua_tolstring(L, -1, &length);
	write_bytes(L, message, length, result);
	return false;
}

// A new state costs more than to compile a short script, so one is kept, until
// it has more than this many kilobytes.
enum { KEPT_STATE_SIZE = 128 };

static lua_State *kept_state;

typedef struct {
	const char *text, *end, *name;
	lw_compiled result;
} compilation;

static void compile(void *state) {
	compilation *c = state;
	lua_State *L = __atomic_exchange_n(&kept_state, NULL, __ATOMIC_ACQUIRE);
	if (!L && !(L = lw_new_state())) return;
	lua_gc(L, LUA_GCSTOP, 0);
	// Source that compiles alone cannot close the function that it is put in
	// next. It goes unnamed, as Lua would cut a long name in a message.
	if (parse(L, (source){.at = c->text, .end = c->end}, "=", &c->result) &&
	    parse(L, (source){FACTORY_START, c->text, c->end, FACTORY_END, 0}, c->name, &c->result)) {
#if LW_JIT
		c->result.failed = lua_dump(L, write_bytes, &c->result) != 0;
#else
		c->result.failed = lua_dump(L, write_bytes, &c->result, false) != 0;
#endif
		if (c->result.failed) c->result.length = 0;
	}
	lua_settop(L, 0);
	if (lua_gc(L, LUA_GCCOUNT, 0) <= KEPT_STATE_SIZE) L = __atomic_exchange_n(&kept_state, L, __ATOMIC_ACQ_REL);
	if (L) lua_close(L);
}

// The parser nests deeper than the stack of a thread may allow.
lw_compiled lw_compile(const char *text, size_t length, const char *name) {
	compilation c = {text, length ? text + length : text, name, {.failed = true}};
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
