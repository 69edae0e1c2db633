//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Copying Lua values into the out buffer, as far as their shapes say.

#include "engine.h"

// What one level of tables needs: itself, a key, a value, and their copying.
enum { TABLE_STACK = 10 };

static inline lw_cell *cell_at(luaweave_call *call, uint32_t at) { return &call->vm->out.cells[at]; }

static inline bool spend(luaweave_call *call, int64_t size) {
	if ((call->budget -= size) < 0) call->excess = LW_TOO_LARGE;
	return !call->excess;
}

static bool take_string(luaweave_call *call, int index, uint32_t at) {
	size_t length;
	const char *bytes = lua_tolstring(call->L, index, &length);
	uint32_t first;
	if (!spend(call, length)) return true;
	if (!lw_extend(&call->vm->out, lw_cells_for(length), &first)) return false;
	memcpy(cell_at(call, first), bytes, length);
	*cell_at(call, at) = (lw_cell){.head = LW_STRING, .n = length, .first = first};
	return true;
}

// take_plain takes a value if that needs no memory, or else gives its type.
// It does not raise.
static inline bool take_plain(lua_State *L, int index, int *type, lw_cell *cell) {
	if (lua_isinteger(L, index)) {
		*cell = (lw_cell){.head = LW_INTEGER, .word = lua_tointeger(L, index)};
		return true;
	}
	switch (*type = lua_type(L, index)) {
	case LUA_TNIL: *cell = (lw_cell){.head = LW_NIL}; return true;
	case LUA_TBOOLEAN: *cell = (lw_cell){.head = LW_BOOL, .n = lua_toboolean(L, index)}; return true;
	case LUA_TNUMBER: *cell = (lw_cell){.head = LW_FLOAT, .number = lua_tonumber(L, index)}; return true;
	}
	return false;
}

// lend keeps the value on top of the stack until Go is done with the frame.
static uint32_t lend(luaweave_call *call, bool with_world) {
	lw_vm *vm = call->vm;
	uint32_t at;
	if (!lw_extend(&vm->out, lw_cells_for(sizeof(lw_loan)), &at)) lw_no_memory(call->L);
	// Anchoring runs no finalizer, so the buffer stays where it is.
	lw_loan *loan = (lw_loan *)cell_at(call, at);
	uintptr_t address = (uintptr_t)lua_topointer(call->L, -1);
	if (lua_islightuserdata(call->L, -1)) address = ~address; // it may be that of another value
	*loan = (lw_loan){.hold.world = vm->world, .identity = address, .previous = call->given.loans};
	call->given.loans = at;
	lua_pushvalue(call->L, -1);
	loan->hold.slot = lw_anchor(vm, call->L);
	if (with_world) {
		lw_get(vm, call->L, LW_S_WORLD);
		loan->hold.world_slot = lw_anchor(vm, call->L);
	}
	return at;
}

bool lw_open_table(luaweave_call *call, uint32_t at, size_t n, uint32_t *first) {
	if (!spend(call, LW_TABLE_SIZE + (int64_t)n * LW_VALUE_SIZE)) return false;
	if (!lw_extend(&call->vm->out, n, first)) lw_no_memory(call->L);
	*cell_at(call, at) = (lw_cell){.head = LW_TABLE, .n = n, .first = *first};
	return true;
}

// To count the keys of a large table costs as much as to read them, so it is
// done only while the table may be a list.
enum { COUNTED_KEYS = 1024 };

// count_keys counts the keys of the table on top, and tells if they are 1 to n.
// If they are not, it may stop at COUNTED_KEYS.
static size_t count_keys(lua_State *L, bool *list) {
	size_t n = 0;
	lua_Number length = *list ? (lua_Number)lua_rawlen(L, -1) : 0;
	for (lua_pushnil(L); lua_next(L, -2); n++) {
		if (!*list && n >= COUNTED_KEYS) {
			lua_pop(L, 2);
			break;
		}
		lua_pop(L, 1);
		if (!*list) continue;
		lua_Number key = lua_type(L, -1) == LUA_TNUMBER ? lua_tonumber(L, -1) : 0;
		*list = key >= 1 && key <= length && key == (lua_Number)(uint64_t)key;
	}
	*list = *list && (lua_Number)n == length;
	return n;
}

static void take_items(luaweave_call *call, uint32_t at, size_t n, const luaweave_shape *elem, int depth) {
	uint32_t first;
	if (!lw_open_table(call, at, n, &first)) return;
	for (uint32_t i = 0; i < n && !call->excess; i++) {
		lua_rawgeti(call->L, -1, i + 1);
		lw_take_top(call, first + i, elem, depth);
	}
}

// double_pairs moves the n pairs of a table, and the cell before them, which may
// be its note, to where there is room for as many again.
static uint32_t double_pairs(luaweave_call *call, uint32_t at, size_t n) {
	uint32_t start;
	if (!lw_extend(&call->vm->out, 1 + 4 * n, &start)) lw_no_memory(call->L);
	memcpy(cell_at(call, start), cell_at(call, cell_at(call, at)->first - 1), (1 + 2 * n) * sizeof(lw_cell));
	return cell_at(call, at)->first = start + 1;
}

static void take_pairs(luaweave_call *call, uint32_t at, size_t n, const luaweave_shape *shape, int depth) {
	lua_State *L = call->L;
	const luaweave_shape *elem = shape->kind == LUAWEAVE_ANY ? shape : shape->elem;
	int top = lua_gettop(L);
	uint32_t first, i = 0;
	if (!lw_open_table(call, at, 2 * n, &first)) return;
	size_t room = n;
	// An __index that ran meanwhile may have changed the table.
	for (lua_pushnil(L); (i < n || n >= COUNTED_KEYS) && !call->excess && lua_next(L, top); i++) {
		if (i >= n && !spend(call, 2 * LW_VALUE_SIZE)) break;
		if (i == room) first = double_pairs(call, at, room), room *= 2;
		if (shape->kind == LUAWEAVE_LIST) {
			lua_pop(L, 1);
			lua_pushnil(L);
		}
		lw_take_top(call, first + 2 * i + 1, elem, depth);
		lua_pushvalue(L, -1);
		lw_take_top(call, first + 2 * i, NULL, depth);
	}
	lua_settop(L, top);
	cell_at(call, at)->head |= LW_PAIRS;
	cell_at(call, at)->n = i;
}

int lw_push_mark(lw_vm *vm, lua_State *L) {
	lw_get(vm, L, LW_S_MARKS);
	lua_pushvalue(L, -2);
	int type = LW_TYPE(L, lua_rawget(L, -2));
	lua_replace(L, -2);
	return type;
}

// take_mark returns the flag for the mark of the table on top. It puts a note in
// a new cell, which the table's own must follow.
static uint32_t take_mark(luaweave_call *call) {
	lua_State *L = call->L;
	int type = lw_push_mark(call->vm, L);
	if (type == LUA_TUSERDATA) {
		uint32_t at;
		lend(call, false);
		if (!lw_extend(&call->vm->out, 1, &at)) lw_no_memory(L);
		*cell_at(call, at) = (lw_cell){.head = LW_OBJECT, .n = lw_handle_of(call->vm, L, -1)};
	}
	lua_pop(L, 1);
	return type == LUA_TUSERDATA ? LW_NOTED : type == LUA_TBOOLEAN ? LW_ARRAY : 0;
}

// replace_by_contents lets the prelude say what the table on top holds.
static void replace_by_contents(lw_vm *vm, lua_State *L) {
	if (!lua_getmetatable(L, -1)) return;
	lua_pop(L, 1);
	if (!lw_push_hook(vm, L, "contents")) return;
	lua_insert(L, -2);
	lua_call(L, 1, 1);
	if (!lua_istable(L, -1)) luaL_error(L, "the contents of a table must be a table, not a %s", luaL_typename(L, -1));
}

static void take_table(luaweave_call *call, uint32_t at, const luaweave_shape *shape, int depth) {
	lua_State *L = call->L;
	if (depth > LW_MAX_DEPTH) {
		call->excess = LW_TOO_DEEP;
		return;
	}
	lw_poll(call->vm, L);
	if (depth > 2) luaL_checkstack(L, TABLE_STACK, "tables nest too deep");
	if (shape->kind == LUAWEAVE_RECORD) {
		lw_take_record(call, at, shape, depth);
		return;
	}
	replace_by_contents(call->vm, L);
	bool list = shape->kind != LUAWEAVE_MAP;
	uint32_t mark = shape->kind == LUAWEAVE_ANY || (!list && call->vm->has_notes) ? take_mark(call) : 0;
	size_t n = count_keys(L, &list);
	if (list) take_items(call, at, n, shape->kind == LUAWEAVE_ANY ? shape : shape->elem, depth);
	else take_pairs(call, at, n, shape, depth);
	cell_at(call, at)->head |= mark;
}

void lw_take_top(luaweave_call *call, uint32_t at, const luaweave_shape *shape, int depth) {
	lua_State *L = call->L;
	int type;
	uint32_t handle;
	if (take_plain(L, -1, &type, cell_at(call, at))) {
		// It is done.
	} else if (type == LUA_TSTRING) {
		lw_poll(call->vm, L);
		if (!take_string(call, -1, at)) lw_no_memory(L);
	} else if (type == LUA_TTABLE && shape) {
		take_table(call, at, shape, depth + 1);
	} else if (type == LUA_TUSERDATA && (handle = lw_handle_of(call->vm, L, -1))) {
		lend(call, false); // which keeps the handle from being given to another object
		*cell_at(call, at) = (lw_cell){.head = LW_OBJECT, .n = handle};
	} else {
		uint32_t tag = type == LUA_TTABLE ? LW_TABLE : type == LUA_TFUNCTION ? LW_FUNCTION : type == LUA_TTHREAD ? LW_THREAD : LW_USERDATA;
		uint32_t loan = lend(call, true);
		*cell_at(call, at) = (lw_cell){.head = tag, .n = tag == LW_FUNCTION ? lw_function_of(L, -1) : 0, .loan = loan};
	}
	lua_pop(L, 1);
}

int lw_take_protected(lua_State *L) {
	luaweave_call *call = lw_vm_of(L)->level->protected;
	uint32_t at = call->given.first + call->taken;
	// A table that follows nil or false may be an error, which Go will hold.
	const lw_cell *first = call->taken ? cell_at(call, call->given.first) : NULL;
	bool negative = first && lw_tag(first) <= LW_BOOL && !first->n;
	uint32_t loan = negative && call->shape && lua_istable(L, 1) ? lend(call, true) : 0;
	lw_take_top(call, at, call->shape, 0);
	if (loan) cell_at(call, at)->loan = loan;
	return 0;
}

static __attribute__((noinline)) void take_other(luaweave_call *call, int index, int type, const luaweave_shape *shape) {
	lua_State *L = call->L;
	uint32_t at = call->given.first + call->taken, handle;
	call->excess = 0;
	if (type == LUA_TSTRING) {
		if (!take_string(call, index, at)) call->status = LW_NO_MEMORY;
	} else if (type == LUA_TUSERDATA && call->reply && (handle = lw_handle_of(call->vm, L, index))) {
		*cell_at(call, at) = (lw_cell){.head = LW_OBJECT, .n = handle}; // it stays on the stack, so it needs no loan
	} else if (!call->reply && call->given.count > LUA_MINSTACK / 2 && !lw_room(call->vm, L, 4)) {
		call->status = LW_JIT ? LW_TOO_MANY : LW_NO_MEMORY;
	} else {
		call->shape = shape;
		lw_get(call->vm, L, LW_S_TAKE);
		lua_pushvalue(L, index);
		lw_protect(call, 1, 0);
	}
	if (call->excess) cell_at(call, at)->head = call->excess;
}

static inline bool more_to_take(luaweave_call *call) {
	return call->status == LW_OK && (uint32_t)call->taken < call->given.count;
}

void luaweave_take(luaweave_call *call, const luaweave_shape *shape) {
	if (!more_to_take(call)) return;
	lua_State *L = call->L;
	int index = call->first_index + call->taken, type;
	lw_cell *cell = cell_at(call, call->given.first + call->taken);
	if (!take_plain(L, index, &type, cell)) take_other(call, index, type, shape);
	call->taken++;
}

void luaweave_take_rest(luaweave_call *call, const luaweave_shape *shape) {
	while (more_to_take(call)) luaweave_take(call, shape);
}

void lw_take_as_planned(luaweave_call *call) {
	for (unsigned i = 0; i < call->plan->count; i++) luaweave_take(call, call->plan->take[i]);
	luaweave_take_rest(call, call->plan->rest);
}
