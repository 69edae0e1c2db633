//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Making Lua values from the cells that Go wrote.

#include "engine.h"

enum {
	// What one level of tables needs: itself, a key, a value, and their making.
	TABLE_STACK = 10,

	FEW_NAMES = 32,
	MANY_NAMES = 512,
};

static void enlarge_names(lw_vm *vm) {
	uint32_t size = vm->name_mask ? MANY_NAMES : FEW_NAMES;
	lw_name *names = calloc(size, sizeof *names);
	if (!names) return;
	for (uint32_t i = 0; i <= vm->name_mask; i++) names[i].slot = vm->names[i].slot;
	if (vm->name_mask) free(vm->names);
	vm->names = names;
	vm->name_mask = size - 1;
}

void lw_intern_name(lw_vm *vm, lua_State *L, const luaweave_field *field) {
	lua_pushlstring(L, field->name, field->length);
	if (vm->name_mask < MANY_NAMES - 1 && ++vm->name_misses > vm->name_mask) enlarge_names(vm);
	lw_name *entry = lw_name_of(vm, field);
	lua_pushvalue(L, -1);
	if (entry->slot) lua_rawseti(L, LUA_REGISTRYINDEX, entry->slot);
	else entry->slot = lw_anchor(vm, L);
	entry->field = field;
}

void lw_set_mark(lw_vm *vm, lua_State *L) {
	lw_get(vm, L, LW_S_MARKS);
	lua_pushvalue(L, -3);
	lua_pushvalue(L, -3);
	lua_rawset(L, -3);
	lua_pop(L, 2);
}

static lw_cell *push_other(lw_vm *, lua_State *, lw_cell *, int depth);

// push pushes one value, and returns the cell after it.
static inline lw_cell *push(lw_vm *vm, lua_State *L, lw_cell *cell, int depth) {
	if (lw_push_plain(L, cell)) return cell + 1;
	if (lw_tag(cell) != LW_STRING) return push_other(vm, L, cell, depth);
	lua_pushlstring(L, (const char *)(cell + 1), cell->n);
	return cell + 1 + lw_cells_for(cell->n);
}

static lw_cell *push_other(lw_vm *vm, lua_State *L, lw_cell *cell, int depth) {
	lw_cell *next = cell + 1;
	uint32_t n = cell->n;
	if (depth > 1) luaL_checkstack(L, TABLE_STACK, "tables nest too deep");
	switch (lw_tag(cell)) {
	case LW_LIST:
		lua_createtable(L, n, 0);
		for (uint32_t i = 1; i <= n; i++) {
			next = push(vm, L, next, depth + 1);
			lua_rawseti(L, -2, i);
		}
		lw_mark_array(vm, L);
		break;
	case LW_NOTED_RECORD:
	case LW_RECORD: {
		const luaweave_field *fields = ((const luaweave_shape *)(uintptr_t)cell->word)->fields;
		lua_createtable(L, 0, n);
		for (; n > 0; n--) {
			lw_push_name(vm, L, &fields[next->head >> LW_TAG_BITS]);
			next = push(vm, L, next, depth + 1);
			lua_rawset(L, -3);
		}
		break;
	}
	case LW_NOTED_MAP:
	case LW_MAP:
		lua_createtable(L, 0, n);
		for (; n > 0; n--) {
			next = push(vm, L, push(vm, L, next, depth + 1), depth + 1);
			lua_rawset(L, -3);
		}
		break;
	case LW_OBJECT:
	case LW_FUNCTION: lw_push_handle(vm, L, cell); break;
	case LW_CHUNK:
		lw_push_chunk(L, (const char *)next, n);
		return next + lw_cells_for(n);
	case LW_PRIMITIVES: lw_get(vm, L, LW_S_PRIMITIVES); break;
	default:
		lua_pushliteral(L, LW_LONG_STRING_TEXT);
		lua_error(L);
	}
	if (lw_tag(cell) == LW_NOTED_RECORD || lw_tag(cell) == LW_NOTED_MAP) {
		vm->has_notes = true;
		lw_push_handle(vm, L, next++);
		lw_set_mark(vm, L);
	}
	return next;
}

int lw_push_remaining(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	luaweave_call *call = vm->level->protected;
	int n = call->unpushed;
	if (n == 0 || vm->squeezed) lw_collect(vm, L);
	if (n > 1) luaL_checkstack(L, n + 2 * TABLE_STACK, "too many values");
	for (int i = 0; i < n; i++) call->next = push(vm, L, call->next, 0);
	return n;
}

static inline bool may_push_plain(luaweave_call *call, uint32_t tag) {
	if (!call->unpushed || call->count > LW_UNCHECKED_VALUES || call->status != LW_OK || lw_tag(call->next) != tag) return false;
	call->unpushed--;
	return true;
}

void luaweave_push_bool(luaweave_call *call) {
	if (may_push_plain(call, LW_BOOL)) lua_pushboolean(call->L, call->next++->n);
	else luaweave_push_value(call);
}

void luaweave_push_integer(luaweave_call *call) {
	if (may_push_plain(call, LW_INTEGER)) lw_push_integer(call->L, call->next++);
	else luaweave_push_value(call);
}

void luaweave_push_float(luaweave_call *call) {
	if (may_push_plain(call, LW_FLOAT)) lua_pushnumber(call->L, call->next++->number);
	else luaweave_push_value(call);
}

static void push_protected(luaweave_call *call) {
	lw_get(call->vm, call->L, LW_S_PUSH);
	lw_protect(call, 0, LUA_MULTRET);
	call->unpushed = 0;
}

void luaweave_push_string(luaweave_call *call) {
	if (call->unpushed && call->status == LW_OK) push_protected(call);
}

void luaweave_push_value(luaweave_call *call) {
	if (!call->unpushed || call->status != LW_OK) return;
	if (call->count <= LW_UNCHECKED_VALUES && lw_push_plain(call->L, call->next)) call->next++, call->unpushed--;
	else push_protected(call);
}

void luaweave_push_rest(luaweave_call *call) {
	while (call->unpushed && call->status == LW_OK) luaweave_push_value(call);
}

void lw_finish_pushing(luaweave_call *call) {
	luaweave_push_rest(call);
	lw_settle(call, false);
	// With nothing left to push, this only collects.
	if (call->vm->collect && call->status == LW_OK && lw_room(call->vm, call->L, 1)) push_protected(call);
}

void lw_settle(luaweave_call *call, bool failed) {
	for (lw_cell *cell = call->start; failed && cell < call->end; cell++) {
		uint32_t tag = lw_tag(cell);
		if (tag == LW_STRING || tag == LW_CHUNK) cell += lw_cells_for(cell->n);
		else if (tag == LW_OBJECT || tag == LW_FUNCTION) lw_return_handle(call->vm, cell->n);
	}
	if (!call->releases) return;
	// The main thread runs no calls, so its stack has room.
	lua_State *L = call->vm->main;
	for (uint32_t i = 0; i < call->releases; i++) {
		lw_unanchor(call->vm, L, call->end[i].n);
		lw_unanchor(call->vm, L, call->end[i].word);
	}
	call->releases = 0;
}
