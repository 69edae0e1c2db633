//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Calls from Lua into Go. Errors are raised only after Go has returned.

#include "engine.h"

// is_pinned reports whether Lua is in a state that other calls must not meet.
static inline bool is_pinned(lw_vm *vm, lua_State *L) {
	lw_level *level = vm->level;
	if (level == &vm->root || level->hooks > 0 || level->outer->pinned) return true;
	if (!vm->finalizers) return false;
#if LW_JIT
	return lw_in_callback(vm, L);
#else
	return lua_gc(L, LUA_GCISRUNNING) < 0;
#endif
}

// Each return that follows the change of stacks is one that the processor
// mispredicts, so the usual paths have this inline.
static inline __attribute__((always_inline)) void call_go(luaweave_call *call) {
	if (call->status != LW_OK) return;
	lw_vm *vm = call->vm;
	lua_State *L = call->L;
	lw_reply *reply = call->reply;
	vm->given = call->given;
	vm->function = call->function;
	vm->reply = reply;
	vm->level->pinned = is_pinned(vm, L);

	// Other calls may run meanwhile, in worlds of their own.
	uintptr_t world = vm->world;
	lw_get(vm, L, LW_S_WORLD);
	lw_ask(vm, LW_SERVE);
	lw_switch_to(vm, L);

	call->given.loans = 0; // Go has settled them
	lw_receive(call, &reply->message, reply->spill ? reply->spill : reply->small);
	if (reply->status == LW_NO_MEMORY) call->status = LW_NO_MEMORY;
	if (reply->status == LW_INTERRUPTED) vm->level->phase = vm->level->phase == LW_STOPPED ? LW_STOPPED : LW_OVERDUE;
	if (vm->world != world) lw_return_to_world(vm, L, lua_gettop(L));
}

void luaweave_call_go(luaweave_call *call) { call_go(call); }

// cancel_loans gives back what was lent for a call that never reached Go.
static void cancel_loans(luaweave_call *call) {
	lw_vm *vm = call->vm;
	for (uint32_t at = call->given.loans; at;) {
		lw_loan *loan = (lw_loan *)&vm->out.cells[at];
		lw_unanchor(vm, vm->main, loan->hold.slot);
		lw_unanchor(vm, vm->main, loan->hold.world_slot);
		at = loan->previous;
	}
}

static int raise_failure(lua_State *L, int status) {
	switch (status) {
	case LW_NO_MEMORY: lw_no_memory(L);
	case LW_LONG_STRING: lua_pushliteral(L, LW_LONG_STRING_TEXT); break;
	case LW_NO_STUB: lua_pushliteral(L, LW_NO_STUB_TEXT); break;
	}
	return lua_error(L);
}

static int raise_from_go(lua_State *L) {
	if (lua_type(L, -1) == LUA_TSTRING) {
		lw_push_position(L);
		lua_insert(L, -2);
		lua_concat(L, 2);
	}
	return lua_error(L);
}

static inline bool read_directly(luaweave_call *call) {
	const luaweave_direct_stub *stub = &call->plan->direct;
	lw_buffer *out = &call->vm->out;
	if (!stub->read || out->cap - out->len < stub->taken || !stub->read(call->L, (luaweave_scalar *)&out->cells[out->len])) return false;
	call->given = (lw_given){.first = out->len, .count = stub->taken};
	out->len += stub->taken;
	return true;
}

static inline __attribute__((always_inline)) int serve(lua_State *L, const lw_function *function) {
	lw_vm *vm = function->vm;
	lw_poll(vm, L);

	lw_reply reply;
	reply.status = LW_OK;
	reply.spill = NULL;
	luaweave_call call;
	lw_begin(&call, vm, function->plan, &reply);
	call.L = L;
	call.function = function->handle;
	uint32_t out = vm->out.len;
	if (call.plan->run) {
		lw_offer(&call, 1);
		call.plan->run(&call);
	} else {
		if (!read_directly(&call)) {
			lw_offer(&call, 1);
			lw_take_as_planned(&call);
		}
		call_go(&call);
		if (call.status == LW_OK && call.count <= LW_UNCHECKED_VALUES)
			while (call.unpushed && lw_push_plain(L, call.next)) call.next++, call.unpushed--;
	}
	if (lw_unfinished(&call)) lw_finish_pushing(&call);
	if (call.status != LW_OK) {
		cancel_loans(&call);
		lw_settle(&call, true);
	}
	if (reply.spill) free(reply.spill);
	vm->out.len = out;

	lw_poll(vm, L);
	if (call.status != LW_OK) return raise_failure(L, call.status);
	return reply.status == LW_RAISED ? raise_from_go(L) : (int)call.count;
}

int lw_serve(lua_State *L) {
	const lw_function *function = lua_touserdata(L, lua_upvalueindex(1));
	if (function->vm->closing) return luaL_error(L, "Go cannot be called while the VM closes");
	return serve(L, function);
}

static void push_printed(lua_State *L, int index) {
#if LW_JIT
	lua_pushvalue(L, lua_upvalueindex(1));
	lua_pushvalue(L, index);
	lua_call(L, 1, 1);
	if (!lua_isstring(L, -1)) luaL_error(L, "'tostring' must return a string to 'print'");
#else
	luaL_tolstring(L, index, NULL);
#endif
}

// The upvalue of print is tostring.
int lw_print(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	int n = lua_gettop(L);
	lw_check_nesting(L);
	lw_text line;
	lw_text_begin(&line, L);
	for (int i = 1; i <= n; i++) {
		if (i > 1) lw_text_add(&line, "\t", 1);
		push_printed(L, i);
		lw_text_add_top(&line);
	}
	lw_text_add(&line, "\n", 1);
	if (vm->silent) return 0;
	lua_pushlstring(L, line.bytes, line.length);
	lua_insert(L, 1);
	lua_settop(L, 1);
	static const lw_plan shallow;
	return serve(L, &(lw_function){vm, &shallow, LW_PRINT});
}
