//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// What the engine's C files share. A function that takes a lua_State may raise,
// and so runs protected, unless its comment says otherwise.

#ifndef LUAWEAVE_ENGINE_H
#define LUAWEAVE_ENGINE_H

#include "bridge.h"
#include "worker.h"

#include <stdlib.h>
#include <string.h>

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

#ifdef LW_LUAJIT
#include <luajit.h>
#if LUAJIT_VERSION_NUM < 20100
#error "luaweave: the tag luaweave_luajit needs LuaJIT 2.1, and pkg-config found an older one"
#endif
#define LW_JIT 1
#define lua_rawlen lua_objlen
#define lua_pushglobaltable(L) lua_pushvalue(L, LUA_GLOBALSINDEX)
#define lua_isinteger(L, i) false
#define lua_newuserdatauv(L, size, values) lua_newuserdata(L, size)
// Lua 5.4's getters return the type of what they push.
#define LW_TYPE(L, get) ((get), lua_type(L, -1))
#else
#if LUA_VERSION_NUM != 504 || LUA_VERSION_RELEASE_NUM < 50404
#error "luaweave: the tag luaweave_lua54 needs Lua 5.4 (5.4.4 or later), and pkg-config found another version"
#endif
#define LW_JIT 0
#define LW_TYPE(L, get) (get)
_Static_assert(sizeof(lua_Integer) == 8 && sizeof(lua_Number) == 8, "luaweave needs Lua's numbers to have 64 bits");
#endif

// One crossing, in either direction.
struct luaweave_call {
	lw_vm *vm;
	lua_State *L;
	const lw_plan *plan;
	int status;  // with LW_RAISED, the error is on top of the stack
	int handler; // its index in the stack, or 0

	// Pushing:
	lw_cell *start, *next, *end;
	uint32_t count, unpushed, releases;
	int base; // the callee's index in the stack

	// Taking:
	int first_index, taken;
	lw_given given;
	int64_t budget;
	uint32_t excess; // LW_TOO_DEEP or LW_TOO_LARGE, once the value is past a limit
	const luaweave_shape *shape;

	// Serving:
	lw_reply *reply;
	uint32_t function;
};

// lw_begin sets only what a call may read before it writes, as clearing the rest
// would be a good part of a short call's time.
static inline void lw_begin(luaweave_call *call, lw_vm *vm, const lw_plan *plan, lw_reply *reply) {
	call->vm = vm;
	call->plan = plan;
	call->reply = reply;
	call->status = LW_OK;
	call->handler = 0;
	call->start = call->end = NULL;
	call->unpushed = call->releases = 0;
	call->given = (lw_given){0};
}

static inline void lw_receive(luaweave_call *call, const lw_message *message, lw_cell *cells) {
	call->start = call->next = cells;
	call->end = cells + message->len;
	call->count = call->unpushed = message->count;
	call->releases = message->releases;
}

void *lw_allocate(void *vm, void *block, size_t old, size_t size);

enum { LW_VM_SLOT = 1 };

static inline lw_vm *lw_vm_of(lua_State *L) {
	void *vm;
	if (lua_getallocf(L, &vm) == lw_allocate) return vm;
	// LuaJIT is closing, with its own allocator, and runs the last finalizers.
	lua_rawgeti(L, LUA_REGISTRYINDEX, LW_VM_SLOT);
	vm = lua_touserdata(L, -1);
	lua_pop(L, 1);
	return vm;
}

static inline void lw_get(lw_vm *vm, lua_State *L, int which) { lua_rawgeti(L, LUA_REGISTRYINDEX, vm->slots[which]); }

static inline bool lw_cares(lw_vm *vm, uint32_t which) { return __atomic_load_n(&vm->cares, __ATOMIC_RELAXED) & which; }
static inline void lw_care(lw_vm *vm, uint32_t which) { __atomic_fetch_or(&vm->cares, which, __ATOMIC_SEQ_CST); }

static inline uint32_t lw_tag(const lw_cell *cell) { return cell->head & LW_TAG_MASK; }

static inline size_t lw_cells_for(size_t bytes) { return (bytes + sizeof(lw_cell) - 1) / sizeof(lw_cell); }

// memory.c

extern lw_cell lw_fixed_cells[LW_FIXED_CELLS];

void lw_meter(lw_vm *);
void lw_start_pacing(lw_vm *, lua_State *);
// lw_is_untidy is asked after each of a VM's first calls.
bool lw_is_untidy(lw_vm *);
void lw_free_spares(lw_vm *);
bool lw_grow(lw_buffer *, size_t more);
// lw_room is lua_checkstack that does not run out of memory by raising.
bool lw_room(lw_vm *, lua_State *, int n);
void lw_collect(lw_vm *, lua_State *);
// lw_explain corrects the message of a memory error that a long string caused.
void lw_explain(lw_vm *, lua_State *, int lua_status);
_Noreturn void lw_no_memory(lua_State *);
void lw_check_nesting(lua_State *);

// lw_stack_is_deep reports whether nothing more should nest.
static inline bool lw_stack_is_deep(lw_vm *vm) { return !vm->stack || (uintptr_t)__builtin_frame_address(0) < vm->stack->deep; }

// lw_extend adds n cells, which may move the others.
static inline bool lw_extend(lw_buffer *b, size_t n, uint32_t *at) {
	if (b->cap - b->len < n && !lw_grow(b, n)) return false;
	*at = b->len;
	b->len += n;
	return true;
}

// luajit.c

#if LW_JIT
lua_State *lw_new_state(void);
#else
#define lw_new_state luaL_newstate
#endif

// lw_allow_hooks turns hooks on or off, and reports whether they were on. Inside a
// hook LuaJIT has them off for all threads, and Lua 5.4 only for that one.
#if LW_JIT
bool lw_allow_hooks(lw_vm *, bool);
#else
static inline bool lw_allow_hooks(lw_vm *vm, bool on) { return true; }
#endif

void lw_probe_threads(lw_vm *, lua_State *);
// lw_in_callback reports that hooks are off, as they are in a finalizer.
bool lw_in_callback(lw_vm *, lua_State *);
// lw_impersonate makes LuaJIT take the C function on top for the builtin under it.
void lw_impersonate(lw_vm *, lua_State *);
// lw_stop_recording must come before such a function does what the builtin would not.
void lw_stop_recording(lw_vm *, lua_State *);
// lw_is_compiling reports that the allocator must refuse no request.
bool lw_is_compiling(lw_vm *);
// lw_expect_memory_error must come before the allocator refuses a request.
void lw_expect_memory_error(lw_vm *, void *block);

// call.c

// lw_start runs a job on the stack of the open frames, until it ends or asks
// something of Go. It reports whether there was a stack.
bool lw_start(lw_vm *, lw_job *);
void lw_free_levels(lw_vm *);
int lw_new_thread(lua_State *);

// lw_protect calls the function under the n values on top of the stack, and
// records a failure in the call. It does not raise.
bool lw_protect(luaweave_call *, int n, int results);

// push.c

// A thread always has stack for this many values beside the engine's own.
enum { LW_UNCHECKED_VALUES = 10 };

static inline void lw_push_integer(lua_State *L, const lw_cell *cell) {
	if (LW_JIT) lua_pushnumber(L, (lua_Number)(int64_t)cell->word);
	else lua_pushinteger(L, (lua_Integer)cell->word);
}

// lw_push_plain pushes a value if that takes no memory.
static inline bool lw_push_plain(lua_State *L, const lw_cell *cell) {
	uint32_t tag = lw_tag(cell);
	if (tag == LW_INTEGER) lw_push_integer(L, cell);
	else if (tag == LW_FLOAT) lua_pushnumber(L, cell->number);
	else if (tag == LW_BOOL) lua_pushboolean(L, cell->n);
	else if (tag == LW_NIL) lua_pushnil(L);
	else if (tag == LW_REF) lua_rawgeti(L, LUA_REGISTRYINDEX, cell->n);
	else return false;
	return true;
}

int lw_push_remaining(lua_State *);
// lw_finish_pushing does all that Go's message still asks for. It does not raise.
void lw_finish_pushing(luaweave_call *);
static inline bool lw_unfinished(luaweave_call *call) { return call->unpushed || call->releases || call->vm->collect; }
// lw_settle makes the releases that Go's message asks for. After a failure, it
// also returns the handles that were not pushed. It does not raise.
void lw_settle(luaweave_call *, bool failed);
void lw_intern_name(lw_vm *, lua_State *, const luaweave_field *);

static inline lw_name *lw_name_of(lw_vm *vm, const luaweave_field *field) {
	return &vm->names[(uintptr_t)field / sizeof *field & vm->name_mask];
}

// A field's name is interned once, and kept until another takes its entry.
static inline void lw_push_name(lw_vm *vm, lua_State *L, const luaweave_field *field) {
	lw_name *entry = lw_name_of(vm, field);
	if (entry->field == field) lua_rawgeti(L, LUA_REGISTRYINDEX, entry->slot);
	else lw_intern_name(vm, L, field);
}

// lw_set_mark pops a mark, and gives it to the table under it.
void lw_set_mark(lw_vm *, lua_State *);

static inline void lw_mark_array(lw_vm *vm, lua_State *L) {
	lua_pushboolean(L, true);
	lw_set_mark(vm, L);
}

// take.c, record.c

// lw_offer makes the stack from index up the values to take. It does not raise.
static inline void lw_offer(luaweave_call *call, int index) {
	call->first_index = index;
	call->taken = 0;
	call->budget = LW_MAX_SIZE;
	call->given.count = lua_gettop(call->L) - index + 1;
	if (!lw_extend(&call->vm->out, call->given.count, &call->given.first)) call->status = LW_NO_MEMORY;
}

// lw_push_mark pushes the mark of the table on top, and returns its type.
int lw_push_mark(lw_vm *, lua_State *);
void lw_take_as_planned(luaweave_call *);
int lw_take_protected(lua_State *);
// lw_take_top pops a value into a cell of the out buffer.
void lw_take_top(luaweave_call *, uint32_t at, const luaweave_shape *, int depth);
// lw_open_table makes a cell a table of n cells, or finds the value too large.
bool lw_open_table(luaweave_call *, uint32_t at, size_t n, uint32_t *first);
void lw_take_record(luaweave_call *, uint32_t at, const luaweave_shape *, int depth);

// serve.c

typedef struct {
	lw_vm *vm;
	const lw_plan *plan;
	uint32_t handle;
} lw_function;

int lw_serve(lua_State *);
int lw_print(lua_State *);

// handles.c

void lw_push_handle(lw_vm *, lua_State *, lw_cell *);
// lw_handle_of returns 0 for what is no Object. It does not raise.
uint32_t lw_handle_of(lw_vm *, lua_State *, int index);
// lw_function_of returns 0 for a function that is not Go's.
uint32_t lw_function_of(lua_State *, int index);
void lw_return_handle(lw_vm *, uint32_t handle);
int lw_collected(lua_State *);

// world.c

// lw_anchor pops a value into a slot.
int lw_anchor(lw_vm *, lua_State *);
void lw_push_weak_table(lua_State *, const char *mode);
// lw_unanchor does not raise.
void lw_unanchor(lw_vm *, lua_State *, int slot);
int lw_enter(lua_State *);
int lw_current(lua_State *);
// lw_return_to_world makes the world at an index the current one again. It does not raise.
void lw_return_to_world(lw_vm *, lua_State *, int index);
// lw_adopt_world gives a LuaJIT thread the current globals. It does not raise.
void lw_adopt_world(lw_vm *, lua_State *);
// lw_follow_world does the same, unless a script gave the thread its globals.
void lw_follow_world(lw_vm *, lua_State *);
// lw_set_own_globals pops a table, which becomes the globals of a LuaJIT thread.
void lw_set_own_globals(lw_vm *, lua_State *);

// random.c

void lw_find_generator(lw_vm *, lua_State *);
// lw_save_generator comes before a change of world.
void lw_save_generator(lw_vm *, lua_State *);
// lw_load_generator does not raise.
void lw_load_generator(lw_vm *, lua_State *, int world);

// trace.c

bool lw_is_prelude(const lua_Debug *);
// These two need what lua_getinfo gives for "Sl".
bool lw_is_script(const lua_Debug *);
const char *lw_file_of(const lua_Debug *);
// lw_trace records the frames of an error. It does not raise.
void lw_trace(lw_vm *, lua_State *, int level);
int lw_handler(lua_State *);
void lw_push_position(lua_State *);
int lw_run_guarded(lua_State *);

static inline void lw_clear_trace(lw_level *level) {
	if (level->phase != LW_STOPPED) level->trace.len = level->frames = 0;
}

// hook.c. None of these raises.

// The last event is Lua 5.4's tail call, or LuaJIT's tail return.
static inline bool lw_is_call(int event) { return event == LUA_HOOKCALL || (!LW_JIT && event > LUA_HOOKCOUNT); }

// lw_set_hook sets or removes a thread's hook, as the innermost call needs.
void lw_set_hook(lw_vm *, lua_State *);
void lw_set_hook_from_signal(lw_vm *, lua_State *);
void lw_make_call_thread(lw_vm *, lua_State *);
bool lw_died_in_hook(lua_State *);

// lw_switch_to comes whenever a thread starts to run, or goes on after another has.
static inline void lw_switch_to(lw_vm *vm, lua_State *L) {
	vm->level->running = L;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (LW_JIT && vm->compiled_base) vm->compiled_base[-1] = (uint64_t *)L; // see luajit.c
	if (lw_cares(vm, LW_HOOKED | LW_TRACING) || vm->level->phase >= LW_GRACE) lw_set_hook(vm, L);
}

// inspect.c. Only the primitives raise.

static inline bool lw_is_traced(lw_vm *vm) { return lw_cares(vm, LW_TRACING) && !vm->pause; }
// lw_take_offer turns the time that lw_sample has offered into a sample that is due.
void lw_take_offer(lw_vm *);
// lw_inspect tells Go of a hook's event, if that is wanted.
void lw_inspect(lw_vm *, lua_State *, lua_Debug *);
// lw_inspect_error tells Go of the error on top of L, which a thread has raised.
void lw_inspect_error(lw_vm *, lua_State *L, lua_State *raiser);
int lw_paused(lua_State *);
int lw_variable(lua_State *);

// deadline.c

// lw_start_clock begins the grace, or goes on with it after time spent in Go.
void lw_start_clock(lw_level *);
void lw_spend_grace(lw_level *, int instructions);
// lw_look answers an alert, and reports whether the call must stop. It does not raise.
bool lw_look(lw_vm *);
// lw_stop lets no more Lua of the call run. It does not raise.
void lw_stop(lw_vm *);
_Noreturn void lw_interrupt(lw_vm *, lua_State *);
// lw_admit_foreign_code comes before C code is loaded, whose sleep a signal would cut short.
int lw_admit_foreign_code(lua_State *);

// lw_ask returns to Go with a request, and waits for the answer. It does not raise.
static inline __attribute__((always_inline)) void lw_ask(lw_vm *vm, int request) {
	lw_level *level = vm->level;
	if (level->phase == LW_GRACE) lw_spend_grace(level, 0);
	vm->status = request;
	lw_wait(vm->stack);
	if (vm->context == LW_GRACE) lw_start_clock(level);
}

static inline bool lw_stopping(lw_vm *vm) {
	return vm->level->phase >= LW_OVERDUE || (lw_is_alerted(vm->worker) && lw_look(vm));
}

static inline void lw_poll(lw_vm *vm, lua_State *L) {
	if (lw_stopping(vm)) lw_interrupt(vm, L);
}

// compile.c

void lw_push_chunk(lua_State *, const char *bytecode, size_t length);

// The libraries' functions that are replaced. Each has the original as its upvalue.

extern const luaL_Reg lw_base[], lw_closed_base[], lw_coroutine[], lw_string[], lw_patterns[], lw_table[], lw_debug[];

// LuaJIT compiles calls of these, as it does those of lw_raw_base and lw_raw_table.
extern const luaL_Reg lw_compiled_string[], lw_compiled_table[];

// These raise a coroutine's error, with its frames recorded.
int lw_resume_wrapped(lua_State *);
int lw_resume_once(lua_State *);

static inline int lw_original(lua_State *L) { return lua_tocfunction(L, lua_upvalueindex(1))(L); }

// objects.c

extern const luaL_Reg lw_raw_base[], lw_raw_table[];

// lw_push_hook pushes one of the prelude's hooks, if it is there.
bool lw_push_hook(lw_vm *, lua_State *, const char *name);
bool lw_push_library_hook(lua_State *, int index);

// lw_defers reports whether an argument makes a call one for hooks.library. If
// so, the builtin must return lw_defer.
static inline bool lw_defers(lua_State *L, int index) {
	return lua_type(L, index) == LUA_TUSERDATA && lw_push_library_hook(L, index);
}

int lw_defer(lua_State *, const char *name);
// lw_pair_with_next makes pairs return the next that has replaced Lua's.
void lw_pair_with_next(lw_vm *, lua_State *);

// primitives.c, bit.c, traceback.c

extern const luaL_Reg lw_primitives[];
int lw_open_bit(lua_State *);
int lw_traceback(lua_State *);

// strings.c

// A text is a string being built. Once long, it lives in one slot of the stack.
typedef struct {
	lua_State *L;
	int index;
	char *bytes;
	size_t length, room;
	char small[256];
} lw_text;

void lw_text_begin(lw_text *, lua_State *);
void lw_text_reserve(lw_text *, size_t more);

static inline void lw_text_add(lw_text *t, const char *bytes, size_t n) {
	if (t->room - t->length < n) lw_text_reserve(t, n);
	memcpy(t->bytes + t->length, bytes, n);
	t->length += n;
}

// lw_text_add_top pops a string or number into the text.
void lw_text_add_top(lw_text *);

#endif
