// A signature of numbers and booleans has a direct stub, which calls Lua itself.
// Where the values turn out to be others, the run time takes over.

typedef struct lua_State lua_State;

enum { LUAWEAVE_BOOL = 1, LUAWEAVE_INTEGER, LUAWEAVE_FLOAT };

typedef struct {
	unsigned kind, truth;
	union {
		long long integer;
		double number;
	};
} luaweave_scalar;

// A call returns one of these, or else what lua_pcall did.
enum { LUAWEAVE_DONE = -1, LUAWEAVE_NOT_CALLED = -2 };

typedef struct {
	const char *key;
	unsigned pushed, taken;
	// Go calls Lua. The stack has a message handler, and then the function.
	int (*call)(lua_State *, const luaweave_scalar *arguments, luaweave_scalar *results);
	// Lua calls Go. It reports whether it has read every argument.
	int (*read)(lua_State *, luaweave_scalar *arguments);
} luaweave_direct_stub;

typedef struct luaweave_direct_stubs {
	const luaweave_direct_stub *stubs;
	unsigned count;
	struct luaweave_direct_stubs *next;
} luaweave_direct_stubs;

void luaweave_register_direct_stubs_v1(luaweave_direct_stubs *);
