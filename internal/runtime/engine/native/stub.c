//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Finding the stub of a signature.

#include "engine.h"

static luaweave_stubs *registered;
static luaweave_direct_stubs *registered_direct;

// Constructors call these before Go starts, or under the loader's lock.
void luaweave_register_stubs_v1(luaweave_stubs *stubs) {
	stubs->next = registered;
	__atomic_store_n(&registered, stubs, __ATOMIC_RELEASE);
}

void luaweave_register_direct_stubs_v1(luaweave_direct_stubs *stubs) {
	stubs->next = registered_direct;
	__atomic_store_n(&registered_direct, stubs, __ATOMIC_RELEASE);
}

_Static_assert(sizeof(luaweave_scalar) == sizeof(lw_cell) && (int)LUAWEAVE_BOOL == LW_BOOL &&
                   (int)LUAWEAVE_INTEGER == LW_INTEGER && (int)LUAWEAVE_FLOAT == LW_FLOAT,
               "a scalar is a cell");

static void run_missing(luaweave_call *call) { call->status = LW_NO_STUB; }

void lw_bind(lw_plan *plan, const char *key) {
	plan->run = key ? run_missing : NULL;
	for (luaweave_stubs *s = __atomic_load_n(&registered, __ATOMIC_ACQUIRE); key && s; s = s->next)
		for (unsigned i = 0; i < s->count; i++)
			if (strcmp(s->stubs[i].key, key) == 0) plan->run = s->stubs[i].run;
	for (luaweave_direct_stubs *s = __atomic_load_n(&registered_direct, __ATOMIC_ACQUIRE); key && s; s = s->next)
		for (unsigned i = 0; i < s->count; i++)
			if (strcmp(s->stubs[i].key, key) == 0) *plan = (lw_plan){.direct = s->stubs[i]};
}
