//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Calls from Lua into Go. Errors are raised only after Go has returned.

#include "engine.h"

#include "_cgo_export.h"

void luaweave_call_go(luaweave_call *call) {
	if (call->status != LW_OK) return;
	lw_vm *vm = call->vm;
	lw_reply *reply = call->reply;
	vm->given = call->given;
	luaweaveServe(vm->id, call->function, reply);
	call->given.loans = 0; // Go has settled them
	lw_receive(call, &reply->message, reply->spill ? reply->spill : reply->small);
	if (reply->status == LW_NO_MEMORY) call->status = LW_NO_MEMORY;
}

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

// check_open refuses a finalizer that runs outside any call.
static void check_open(lw_vm *vm, lua_State *L) {
	if (vm->level == vm->levels) luaL_error(L, "Go cannot be called while the VM closes");
	lw_poll(vm, L);
}

int lw_serve(lua_State *L) {
	const lw_function *function = lua_touserdata(L, lua_upvalueindex(1));
	lw_vm *vm = function->vm;
	check_open(vm, L);

	lw_reply reply;
	reply.status = LW_OK;
	reply.spill = NULL;
	luaweave_call call;
	lw_begin(&call, vm, function->plan, &reply);
	call.L = L;
	call.function = function->handle;
	uint32_t out = vm->out.len;
	lw_offer(&call, 1);
	call.plan->run(&call);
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
	lw_poll(vm, L);
	char problem[256];
	int length = luaweavePrint(vm->id, line.bytes, line.length, problem, sizeof problem);
	if (length == 0) return 0;
	lua_pushlstring(L, problem, length);
	return raise_from_go(L);
}
