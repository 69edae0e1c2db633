// What a stub needs from luaweave's run time. It is the same for every engine.

typedef struct luaweave_call luaweave_call;
typedef struct luaweave_shape luaweave_shape;

typedef struct {
	const char *name;
	unsigned length;
	const luaweave_shape *shape;
} luaweave_field;

#define LUAWEAVE_FIELD(name, shape) {name, sizeof name - 1, shape}

// A shape says how far Go will read into a table: with none, not at all.
struct luaweave_shape {
	enum { LUAWEAVE_ANY = 1, LUAWEAVE_LIST, LUAWEAVE_MAP, LUAWEAVE_RECORD } kind;
	const luaweave_shape *elem;
	unsigned count;
	const luaweave_field *fields;
	// For field names beyond ASCII: pairs of a letter and the least letter that
	// differs from it only in case, and then a zero.
	const unsigned *folds;
};

// The steps of a stub. None of them raises: after one fails, the others do
// nothing, and the run time reports the failure.

// Give Lua the next value that Go made. Numbers and booleans go straight on the
// stack. The first value that needs memory takes those after it along, in one
// protected call.
void luaweave_push_bool(luaweave_call *);
void luaweave_push_integer(luaweave_call *);
void luaweave_push_float(luaweave_call *);
void luaweave_push_string(luaweave_call *);
void luaweave_push_value(luaweave_call *);
void luaweave_push_rest(luaweave_call *);

// Run the function.
void luaweave_call_lua(luaweave_call *);
void luaweave_call_go(luaweave_call *);

// Copy out for Go the next value that Lua gave, or all that remain.
void luaweave_take(luaweave_call *, const luaweave_shape *);
void luaweave_take_rest(luaweave_call *, const luaweave_shape *);

typedef struct {
	const char *key;
	void (*run)(luaweave_call *);
} luaweave_stub;

typedef struct luaweave_stubs {
	const luaweave_stub *stubs;
	unsigned count;
	struct luaweave_stubs *next;
} luaweave_stubs;

// The version changes with these declarations. If the linker cannot find this
// function, run: luaweave generate -native
void luaweave_register_stubs_v1(luaweave_stubs *);
