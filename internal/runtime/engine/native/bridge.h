//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// What Go and C share: the cells that carry values, the state of a VM, and the
// functions that Go calls. None of those raises a Lua error.

#ifndef LUAWEAVE_BRIDGE_H
#define LUAWEAVE_BRIDGE_H

#if defined(LW_LUA54) && defined(LW_LUAJIT)
#error "luaweave: engines cannot be mixed; build with only one of the tags luaweave_lua54 and luaweave_luajit"
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/stub.h"

// The limits. Go checks at compile time those that the contract also states.
enum {
	LW_MAX_DEPTH = 1000,
	LW_MAX_SIZE = 1 << 30,
	LW_TABLE_SIZE = 256,
	LW_VALUE_SIZE = 16,
	LW_MAX_FRAMES = 64,
	LW_MAX_STRING = 256 << 20,
	LW_MAX_CALLS = 200, // from Go into Lua, one inside another
};

// A cell's tag. Those up to LW_TOO_LARGE are the contract's Kinds.
enum {
	LW_NIL,
	LW_BOOL,     // n
	LW_INTEGER,  // word
	LW_FLOAT,    // word, as bits
	LW_STRING,   // n bytes: from Go in the next cells, from Lua at first
	LW_TABLE,    // from Lua only: n items, fields or pairs at first
	LW_FUNCTION, // from Go: handle n, whose lw_plan is word
	LW_OBJECT,   // handle n
	LW_THREAD,
	LW_USERDATA,
	LW_TOO_DEEP,
	LW_TOO_LARGE,

	// From Go only:
	LW_LIST,   // n items follow
	LW_RECORD, // n values follow, each with its index among the fields of shape word
	LW_MAP,    // n pairs follow
	LW_REF,    // slot n
	LW_CHUNK,  // n bytes of bytecode follow
	LW_PRIMITIVES,
};

// A cell's head is its tag, and above that a field's index or these flags.
enum {
	LW_TAG_BITS = 8,
	LW_TAG_MASK = (1 << LW_TAG_BITS) - 1,
	LW_PAIRS = 1 << 8,  // the table's cells are keys and values
	LW_ARRAY = 1 << 9,  // the table is marked as an array
	LW_FOLDED = 1 << 10, // the field was found under a name in another case
	LW_MISSING = 1 << 11, // the field is still looked for
};

typedef struct {
	uint32_t head, n;
	union {
		uint64_t word;
		double number;
		struct {
			uint32_t first, loan; // positions in the same buffer
		};
	};
} lw_cell;

typedef struct {
	lw_cell *cells;
	uint32_t len, cap;
} lw_buffer;

// The first cells of the out buffer never change.
enum { LW_NIL_CELL, LW_PROBLEM_CELL, LW_FIXED_CELLS };

// A hold keeps a Lua value and its world in two slots of the registry.
typedef struct {
	int32_t slot, world_slot;
	uintptr_t world; // its identity
} lw_hold;

// A loan is a hold that C made in case Go wants it. Go gives back the others.
typedef struct {
	lw_hold hold;
	uint32_t previous;
} lw_loan;

// A plan is a stub, generated or else described by shapes.
typedef struct {
	void (*run)(luaweave_call *);
	unsigned count;
	const luaweave_shape **take, *rest;
} lw_plan;

// A message is what Go sends: len cells that make count values, and after them
// one cell for each hold to release, with its slots in n and word.
typedef struct {
	uint32_t count, len, releases;
} lw_message;

// A reply is the message with which a Go function returns or raises.
typedef struct {
	lw_message message;
	int status;
	lw_cell *spill; // from malloc, in place of small
	lw_cell small[16];
} lw_reply;

// What Lua gave: count cells of the out buffer at first, and the last loan.
typedef struct {
	uint32_t first, count, loans;
} lw_given;

// How a call ended.
enum { LW_OK, LW_RAISED, LW_INTERRUPTED, LW_NO_MEMORY, LW_LONG_STRING, LW_TOO_NESTED, LW_TOO_MANY, LW_NO_STUB };

#define LW_NO_MEMORY_TEXT "not enough memory"
#define LW_LONG_STRING_TEXT "resulting string too large"
#define LW_TOO_NESTED_TEXT "stack overflow: calls between Go and Lua nest too deep"
#define LW_TOO_MANY_TEXT "stack overflow (too many values)"
#define LW_NO_STUB_TEXT "the C stub for this signature is missing or out of date; run: luaweave generate -native"

typedef struct lw_guard lw_guard;

// A level is one call from Go into Lua. Each has a Lua thread of its own, so
// that it has its own allowance of C calls, and can be abandoned.
typedef struct {
	struct lua_State *thread, *running; // on LuaJIT: it, or the coroutine that it has resumed
	int thread_slot;
	int32_t stop; // set from any OS thread
	bool timed, interrupted;
	uint32_t epoch;
	lw_buffer trace; // for each frame: a cell with its line, its file, its name
	uint32_t frames;
	int outer_world; // the slot of the world to return to, once this level has left it
	luaweave_call *call, *outer_protected;
	lw_guard *guards;
} lw_level;

// Values that are kept in the registry.
enum {
	LW_S_WORLD,
	LW_S_FIRST_WORLD,
	LW_S_BOOT,
	LW_S_PRIMITIVES,
	LW_S_OBJECTS,
	LW_S_HANDLES,
	LW_S_ALIVE,
	LW_S_ARRAYS,
	LW_S_SENTINEL,
	LW_S_EMPTY_STRING,
	LW_S_STAND_IN,
	LW_S_HANDLER,
	LW_S_PUSH,
	LW_S_TAKE,
	LW_S_ENTER,
	LW_S_NEW_THREAD,
	LW_SLOTS
};

// A name is the slot that keeps a field's name as a Lua string.
typedef struct {
	const luaweave_field *field;
	int slot;
} lw_name;

enum { LW_NAMES = 512, LW_SPARE_SIZES = 32 };

typedef struct {
	lw_level *level; // the innermost; levels[0] stands for none
	lw_buffer out;
	lw_given given;
	int status;
	lw_buffer dead; // for Go: handle n was let go word times
	lw_hold callee; // from Go
	const lw_plan *plan;
	lw_message message;
	bool collect; // from Go: Lua's garbage may be holding much of Go's memory

	uintptr_t id;
	struct lua_State *main;
	bool trusted, jit, closing;
	uint64_t **compiled_base; // these two are LuaJIT's; see luajit.c
	const int32_t *activity;
	luaweave_call *protected; // for the function that lw_protect is calling
	uintptr_t world;
	uint32_t epoch; // counts changes of world
	int slots[LW_SLOTS], free_slot;

	void *(*allocate)(void *, void *, size_t, size_t);
	void *allocator;
	size_t used, limit, squeeze_at;
	bool lenient, squeezed, too_long;
	void *spare[LW_SPARE_SIZES]; // lists of freed blocks, by their size in words
	size_t spare_bytes;

	uint32_t *uses, uses_cap; // how often Go has sent each handle
	lw_buffer live;           // the handles that have uses

	lw_name names[LW_NAMES];
	lw_level levels[LW_MAX_CALLS + 2];
} lw_vm;

// lw_new returns NULL if there is not enough memory. setup is sandbox.lua.
lw_vm *lw_new(uintptr_t id, bool trusted, bool jit, size_t limit, const char *setup, size_t length);
void lw_close(lw_vm *);

// lw_call calls vm->callee, by vm->plan, with vm->message, and sets vm->status.
// cgo would spend time on a result, and on checking a VM that was a pointer.
void lw_call(uintptr_t vm, lw_cell *);
// lw_abandon ends the innermost level, whose C frames will never be returned to.
void lw_abandon(lw_vm *);
// lw_trim gives back the out buffer's memory.
void lw_trim(lw_vm *);

// lw_bind sets a plan's function: the stub with that key, or with NULL the one
// that follows the plan's shapes.
void lw_bind(lw_plan *, const char *key);

// What lw_compile made: bytecode or an error, in memory from malloc.
typedef struct {
	char *bytes;
	size_t length, room;
	bool failed;
	int line; // how far the parser had read
} lw_compiled;

lw_compiled lw_compile(const char *source, size_t length, const char *name, bool dump);

#endif
