//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Stopping a call whose context is done.
//
// Go says whether it is done each time that it enters C. A call that runs long
// without returning to Go is alerted by the watcher, and then returns just to ask.
// So until the context is done, a script has no hook to slow it.
//
// The stop is raised as a memory error, because Lua calls no xpcall handler for
// that, and would call any other with hooks off. After the first, the hook
// raises at every instruction, so whatever catches the error cannot go on.
//
// Near the end of a stack there is no room to call the hook, and Lua raises an
// overflow instead. A loop could catch that for ever, so whatever catches errors
// looks at the deadline first.

#include "engine.h"

#include "system.h"

void lw_start_clock(lw_level *level) {
	if (level->phase == LW_TIMED) {
		level->phase = LW_GRACE;
		level->instructions_left = LW_GRACE_INSTRUCTIONS;
		level->time_left = LW_GRACE_MILLISECONDS * (int64_t)LW_MILLISECOND;
	}
	level->since = lw_now();
}

void lw_spend_grace(lw_level *level, int instructions) {
	int64_t now = lw_now();
	level->time_left -= now - level->since;
	level->since = now;
	level->instructions_left -= instructions;
	if (level->time_left <= 0 || level->instructions_left <= 0) level->phase = LW_OVERDUE;
}

bool lw_look(lw_vm *vm) {
	lw_level *level = vm->level;
	lw_set_alert(vm->worker, false);
	if (level->phase == LW_TIMED) lw_ask(vm, LW_LOOK);
	else if (level->phase == LW_GRACE) lw_spend_grace(level, 0);
	if (level->running) lw_set_hook(vm, level->running);
	return level->phase >= LW_OVERDUE;
}

void lw_on_signal(lw_vm *vm) {
	lua_State *L = vm->level->running;
	if (!L || vm->setting_hook || vm->closing) return;
	bool knocked = __atomic_exchange_n(&vm->knocked, false, __ATOMIC_SEQ_CST);
	if (knocked) lw_take_offer(vm);
	if (knocked || (vm->level->phase != LW_UNTIMED && lw_is_alerted(vm->worker))) lw_set_hook_from_signal(vm, L);
}

void lw_stop(lw_vm *vm) {
	vm->level->phase = LW_STOPPED;
	if (vm->level->running) lw_set_hook(vm, vm->level->running);
}

void lw_interrupt(lw_vm *vm, lua_State *L) {
	if (vm->level->phase != LW_STOPPED) vm->level->phase = LW_OVERDUE;
	lw_trace(vm, L, 0);
	lw_stop(vm);
	lw_set_hook(vm, L); // a C module may have resumed it
	lw_no_memory(L);
}

int lw_admit_foreign_code(lua_State *L) {
	lw_vm *vm = lw_vm_of(L);
	vm->polls = true;
	lw_care(vm, LW_HOOKED);
	lw_set_deaf(vm->worker, true);
	lw_set_hook(vm, L);
	return 0;
}
