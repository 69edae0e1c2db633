//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// The OS threads that run Lua, and the watcher, which alerts one that has run
// long without returning to Go.

#ifndef LUAWEAVE_WORKER_H
#define LUAWEAVE_WORKER_H

#include "bridge.h"
#include "stack.h"

#ifdef _WIN32
#define LW_SIGNALS 0
#else
#define LW_SIGNALS 1
#include <pthread.h>
#endif

typedef struct lw_worker {
	lw_vm *volatile vm; // the one that it is running
	lw_stack *spare;

	// Shared with the watcher:
	unsigned entries; // counts the starts and ends of watched runs, so it is odd during one
	bool alert;       // it is time to look at the context
	bool deaf;        // it must get no signal

	// The watcher's:
	unsigned seen;
	struct lw_worker *next;
#if LW_SIGNALS
	pthread_t thread;
#endif
} lw_worker;

extern _Thread_local lw_worker *lw_own_worker;
extern bool lw_watcher_is_awake;

lw_worker *lw_enlist(void);
// lw_wake_watcher reports whether there is one.
bool lw_wake_watcher(void);

// lw_this_worker must not be called on one of the engine's stacks.
static inline lw_worker *lw_this_worker(void) { return lw_own_worker ? lw_own_worker : lw_enlist(); }

static inline lw_stack *lw_borrow_stack(lw_worker *w) {
	lw_stack *s = w->spare;
	w->spare = NULL;
	return s ? s : lw_take_stack();
}

static inline void lw_give_back_stack(lw_worker *w, lw_stack *s) {
	if (w->spare || s->unguarded) lw_return_stack(s);
	else w->spare = s;
}

static inline void lw_set_alert(lw_worker *w, bool on) { __atomic_store_n(&w->alert, on, __ATOMIC_RELAXED); }
static inline bool lw_is_alerted(lw_worker *w) { return __atomic_load_n(&w->alert, __ATOMIC_RELAXED); }
static inline void lw_set_deaf(lw_worker *w, bool on) { __atomic_store_n(&w->deaf, on, __ATOMIC_RELAXED); }

// lw_begin_watch reports whether there is a watcher. lw_end_watch follows in any case.
static inline bool lw_begin_watch(lw_worker *w, lw_vm *vm) {
	lw_set_alert(w, false);
	lw_set_deaf(w, vm->polls);
	// Either the watcher sees this before it sleeps, or this sees that it sleeps.
	__atomic_store_n(&w->entries, w->entries + 1, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&lw_watcher_is_awake, __ATOMIC_SEQ_CST) || lw_wake_watcher();
}

static inline void lw_end_watch(lw_worker *w) { __atomic_store_n(&w->entries, w->entries + 1, __ATOMIC_RELAXED); }

// lw_knock has the thread that is running the VM set its hook anew, unless the VM
// polls. It reports whether there is such a thread. Any thread may call it.
bool lw_knock(lw_vm *);

// lw_on_signal runs in a signal handler, on the thread that is running the VM.
void lw_on_signal(lw_vm *);

#endif
