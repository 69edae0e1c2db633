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

#include "abi/direct.h"
#include "abi/stub.h"

// The limits. Go checks at compile time those that the contract also states.
enum {
	LW_MAX_DEPTH = 1000,
	LW_MAX_SIZE = 1 << 30,
	LW_TABLE_SIZE = 256,
	LW_VALUE_SIZE = 16,
	LW_MAX_FRAMES = 64,
	LW_MAX_STRING = 256 << 20,
	LW_GRACE_INSTRUCTIONS = 1000000,
	LW_GRACE_MILLISECONDS = 250,
	LW_MAX_CALLS = 200,      // from Go into Lua, one inside another
	LW_MAX_STACKS = 1 << 18, // in the process: one for each outermost call under way
	LW_MAX_SCALARS = 8,
	LW_SHORT_MESSAGE = 96,   // cells; C copies such a message, and Go pins a longer one
};

// A cell's tag. Those up to LW_TOO_LARGE are the contract's Kinds.
enum {
	LW_NIL,
	LW_BOOL,     // n
	LW_INTEGER,  // word
	LW_FLOAT,    // word, as bits
	LW_STRING,   // n bytes: from Go in the next cells, from Lua at first
	LW_TABLE,    // from Lua only: n items, fields or pairs at first
	LW_FUNCTION, // handle n, if it is Go's; from Go, its lw_plan is word
	LW_OBJECT,   // handle n
	LW_THREAD,
	LW_USERDATA,
	LW_TOO_DEEP,
	LW_TOO_LARGE,

	// From Go only:
	LW_LIST,   // n items follow
	LW_RECORD, // n values follow, each with its index among the fields of shape word
	LW_MAP,    // n pairs follow
	LW_NOTED_RECORD, // these two are followed by an object, after the last value
	LW_NOTED_MAP,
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
	LW_NOTED = 1 << 12,   // the cell before the table's first is its note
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

// The first cells of an out buffer never change. One that has no room for others
// is lw_vm.no_out, whose cells all such buffers share.
enum { LW_NIL_CELL, LW_PROBLEM_CELL, LW_FIXED_CELLS };

// A hold keeps a Lua value and its world in two slots of the registry.
typedef struct {
	int32_t slot, world_slot;
	uintptr_t world; // its identity
} lw_hold;

// A loan is a hold that C made in case Go wants it. Go gives back the others.
typedef struct {
	lw_hold hold;
	uintptr_t identity;
	uint32_t previous;
} lw_loan;

// A plan is a stub, generated or else described by shapes.
typedef struct {
	void (*run)(luaweave_call *); // NULL to follow the shapes
	unsigned count;
	const luaweave_shape **take, *rest;
	luaweave_direct_stub direct; // to try first, if it has a function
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

// Why C has returned to Go.
enum {
	// The call has ended:
	LW_OK,
	LW_RAISED,
	LW_INTERRUPTED,
	LW_NO_MEMORY,
	LW_LONG_STRING,
	LW_TOO_NESTED,
	LW_TOO_MANY,
	LW_NO_STUB,
	LW_NO_STACK,
	LW_NO_WATCHER,

	// It waits for lw_continue:
	LW_SERVE, // once Go has run vm->function with vm->given, and filled in vm->reply
	LW_LOOK,  // which tells it of the context
	LW_SEED,  // once Go has filled in vm->seed
	LW_EVENT, // once Go has seen vm->pause
};

// The handle of the function that writes a line for print.
enum { LW_PRINT = 0 };

// How near a call is to being stopped. Go reports its context as one of the first three.
enum {
	LW_UNTIMED,
	LW_TIMED,
	LW_GRACE,   // the context is done
	LW_OVERDUE, // the grace is spent
	LW_STOPPED, // and Lua has been told
};

#define LW_NO_MEMORY_TEXT "not enough memory"
#define LW_LONG_STRING_TEXT "resulting string too large"
#define LW_TOO_NESTED_TEXT "stack overflow: calls between Go and Lua nest too deep"
#define LW_TOO_MANY_TEXT "stack overflow (too many values)"
#define LW_NO_STUB_TEXT "the C stub for this signature is missing or out of date; run: luaweave generate -native"
#define LW_NO_STACK_TEXT "too many calls are under way: the process has no room for another C stack"
#define LW_NO_WATCHER_TEXT "cannot start the thread that watches deadlines"

// A resumer is a thread that waits for a coroutine.
typedef struct lw_resumer {
	struct lua_State *thread;
	const struct lw_resumer *outer;
} lw_resumer;

// A level is one call from Go into Lua. Each has a Lua thread of its own, so
// that it has its own allowance of C calls, and can be set aside.
typedef struct lw_level {
	struct lw_level *outer; // or the next spare
	int depth;
	struct lua_State *thread, *running; // the latter may be a coroutine that it has resumed
	const lw_resumer *resumer;          // of running
	int thread_slot;
	uint32_t epoch;
	luaweave_call *protected; // for the function that lw_protect is calling

	int phase;
	int instructions_left; // of the grace
	int64_t time_left, since;

	int hooks;   // the script's hooks that are running, in this call or one that it is nested in
	bool pinned; // the Go function that it is in cannot be suspended

	lw_buffer trace; // for each frame: a cell with its line, its file, its name
	uint32_t frames;
} lw_level;

// An lw_script_hook is what a script asked of debug.sethook.
typedef struct {
	int mask, count;
	int left; // of count
} lw_script_hook;

// A place is a function that is running: Go's, or else a line of Lua.
typedef struct {
	uint32_t function; // its handle
	int line, first, last;
	const char *file; // or NULL, for text that is no file's
	char text[64];    // how that text starts
} lw_place;

// The contract's kinds of event.
enum { LW_BEGAN, LW_CALLED, LW_REACHED, LW_FAILED, LW_SAMPLED };

// A pause is an event that Go is being told of.
typedef struct {
	int kind;
	lw_place place;
	uintptr_t frame;
	bool resumed;
	int64_t weight;

	lw_level *level;
	struct lua_State *subject; // the innermost thread, which may have died
	int world, error;          // their indexes in the stack of level->running
} lw_pause;

// What a VM cares about, beyond running its calls.
enum {
	LW_HOOKED = 1, // it may need a hook, even for a call that is not late
	LW_TRACING = 2,
	LW_SAMPLING = 4,
	LW_AWAY = 8,    // a sample is due in a Go function
	LW_WAKING = 16, // Go is to tell of the next call
};

// Values that are kept in the registry.
enum {
	LW_S_WORLD,
	LW_S_FIRST_WORLD,
	LW_S_BOOT,
	LW_S_PRIMITIVES,
	LW_S_OBJECTS,
	LW_S_HANDLES,
	LW_S_ALIVE,
	LW_S_MARKS, // by table: true for an array, or else its note
	LW_S_HOOKS,
	LW_S_OWN_GLOBALS, // the tables that scripts gave to setfenv(0, t)
	LW_S_SENTINEL,
	LW_S_EMPTY_STRING,
	LW_S_STAND_IN,
	LW_S_HANDLER,
	LW_S_PUSH,
	LW_S_TAKE,
	LW_S_ENTER,
	LW_S_NEW_THREAD,
	LW_S_SCRIPT_HOOKS,
	LW_SLOTS
};

// A name is the slot that keeps a field's name as a Lua string.
typedef struct {
	const luaweave_field *field;
	int slot;
} lw_name;

enum { LW_SPARE_SIZES = 32, LW_SEED_WORDS = 5 };

typedef struct {
	// These three belong to the open frames, and Go sets them aside with those.
	lw_level *level; // the innermost, or root
	lw_buffer out;
	struct lw_stack *stack;

	// For Go:
	int status;
	lw_given given;
	uint32_t function;
	lw_reply *reply;
	lw_buffer dead;  // handle n was let go word times
	lw_buffer trace; // of the call that has just failed

	// From Go:
	int context; // of the call that is to run
	lw_hold callee;
	const lw_plan *plan;
	lw_message message;
	lw_cell *cells;       // only until the call has begun
	bool collect;         // Lua's garbage may be holding much of Go's memory
	uint64_t seed[LW_SEED_WORDS];

	struct lw_worker *worker; // the OS thread that is running it
	lw_level *spare_levels;
	int spare_level_count;
	struct lua_State *main;
	bool trusted, jit, closing;
	bool finalizers; // scripts may have some
	bool has_notes;
	bool silent; // Go has collected the VM, so there is nothing to print to

	bool polls;     // a signal cannot be used to set the hook, so a timed call always has one
	uint32_t cares; // other threads change it too
	volatile bool setting_hook;
	lw_script_hook script_hook;

	uint64_t **compiled_base; // these three are LuaJIT's; see luajit.c
	const int32_t *activity;
	const uint8_t *hook_flags;

	void *generator, *world_generator; // see random.c
	size_t generator_size;
	uintptr_t world;
	uint32_t epoch; // counts changes of world
	int slots[LW_SLOTS], free_slot;

	void *(*allocate)(void *, void *, size_t, size_t);
	void *allocator;
	size_t used, limit, squeeze_at, last_granted;
	bool lenient, squeezed, too_long;
	void *spare[LW_SPARE_SIZES]; // lists of freed blocks, by their size in words
	size_t spare_room;
	void *ballast;
	bool wants_ballast;
	int young_calls;  // that are left
	size_t tidy_size; // used, after the last collection that the engine asked for
	int cycles; // of the collector, since counting_since
	int64_t counting_since;

	uint32_t *uses, uses_cap; // how often Go has sent each handle
	lw_buffer live;           // the handles that have uses

	lw_name *names, first_name; // a cache, which grows as it misses
	uint32_t name_mask, name_misses;
	lw_level root; // stands for no call
	lw_buffer no_out;

	// See inspect.c.
	lw_pause *pause;
	int64_t offered, owed, away;
	bool knocked, flushed;
	uintptr_t last_frame;
	struct lw_last_line *last_line; // from malloc
} lw_vm;

// An lw_options is what a VM is made from.
typedef struct {
	bool trusted, jit;
	bool allows_any, allows_io, allows_jit;
	size_t limit;
	uint64_t seed[LW_SEED_WORDS];
} lw_options;

// lw_new returns NULL if there is not enough memory. setup is sandbox.lua, and
// allowed has the names of Config.Allow, with a space before and after each.
lw_vm *lw_new(lw_options, const char *setup, size_t length, const char *allowed);
// lw_close closes the Lua state, and sets vm->status, since a finalizer may print.
void lw_close(lw_vm *);
// lw_free follows lw_close.
void lw_free(lw_vm *);

// lw_call calls vm->callee, by vm->plan, with vm->message, and sets vm->status.
// cgo would spend time on a result, and on checking a VM that was a pointer.
void lw_call(uintptr_t vm, lw_cell *);
// lw_continue lets the innermost call go on, and sets vm->status.
void lw_continue(uintptr_t vm);
void lw_free_out(lw_buffer);

// Any thread may call these two, until lw_free.
void lw_watch(lw_vm *, bool trace, bool samples);
void lw_sample(lw_vm *, int64_t weight);
// These are for a VM that waits for Go. lw_stack_of returns how many places it has filled in.
int64_t lw_take_away(lw_vm *);
int lw_stack_of(lw_vm *, lw_place *, int limit);
int lw_depth(lw_vm *);

// lw_bind sets a plan's function: the stub with that key, or with NULL the one
// that follows the plan's shapes.
void lw_bind(lw_plan *, const char *key);

// What lw_compile made: bytecode or an error, in memory from malloc.
typedef struct {
	char *bytes;
	size_t length, room;
	bool failed, no_stack;
	int line; // how far the parser had read
} lw_compiled;

// lw_compile makes the bytecode of a factory, each call of which makes a closure
// of the script. The name starts with "@".
lw_compiled lw_compile(const char *source, size_t length, const char *name);

#endif
