//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Finding the stub of a signature.

#include "engine.h"

static luaweave_stubs *registered;

// Constructors call this before Go starts, or under the loader's lock.
void luaweave_register_stubs_v1(luaweave_stubs *stubs) {
	stubs->next = registered;
	__atomic_store_n(&registered, stubs, __ATOMIC_RELEASE);
}

static void take_as_planned(luaweave_call *call) {
	for (unsigned i = 0; i < call->plan->count; i++) luaweave_take(call, call->plan->take[i]);
	luaweave_take_rest(call, call->plan->rest);
}

static void run_plan(luaweave_call *call) {
	if (call->reply) {
		take_as_planned(call);
		luaweave_call_go(call);
	} else {
		luaweave_call_lua(call);
		take_as_planned(call);
	}
}

static void run_missing(luaweave_call *call) { call->status = LW_NO_STUB; }

void lw_bind(lw_plan *plan, const char *key) {
	plan->run = key ? run_missing : run_plan;
	for (luaweave_stubs *s = __atomic_load_n(&registered, __ATOMIC_ACQUIRE); key && s; s = s->next)
		for (unsigned i = 0; i < s->count; i++)
			if (strcmp(s->stubs[i].key, key) == 0) plan->run = s->stubs[i].run;
}

const lw_plan lw_shallow_plan = {.run = run_plan};
