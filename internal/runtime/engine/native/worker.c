//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Lua allows a hook to be set from a signal handler, but not from another thread.
// So the watcher sends SIGURG, which Go sends to its own threads at any time, and
// which every Go program therefore bears.
//
// The watcher is a C thread, and knows nothing of contexts. A goroutine would show
// as a leak in users' tests, and may not touch a context of a synctest bubble.

#include "worker.h"

#include <stdlib.h>

#include "system.h"

enum { TICK = 2 * LW_MILLISECOND, IDLE_TICKS = 50 };

_Thread_local lw_worker *lw_own_worker;
bool lw_watcher_is_awake;

static lw_mutex lock = LW_MUTEX;
static lw_condition woken = LW_CONDITION;
static lw_worker *workers;
static bool started;

static void watch(void);

// retire runs when a worker's thread ends.
static void retire(void *worker) {
	lw_worker *w = worker, **link = &workers;
	lw_lock(&lock);
	while (*link != w) link = &(*link)->next;
	*link = w->next;
	lw_unlock(&lock);
	if (w->spare) lw_return_stack(w->spare);
	free(w);
}

// Each system has these three, which run under the lock.
#if LW_SIGNALS
#include <signal.h>

static pthread_key_t key;
static struct sigaction go_action;

static void on_signal(int number, siginfo_t *info, void *context) {
	// Unlike a thread-local variable, a key never allocates.
	lw_worker *w = pthread_getspecific(key);
	if (w && w->vm) lw_on_signal(w->vm);
	// Signals merge, so this may be Go's too.
	if (go_action.sa_handler == SIG_DFL || go_action.sa_handler == SIG_IGN) return;
	if (go_action.sa_flags & SA_SIGINFO) go_action.sa_sigaction(number, info, context);
	else go_action.sa_handler(number);
}

static void bind_to_thread(lw_worker *w) {
	static bool has_key;
	if (!has_key && pthread_key_create(&key, retire) != 0) abort();
	has_key = true;
	if (pthread_setspecific(key, w) != 0) abort();
	w->thread = pthread_self();
	sigset_t urgent;
	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	pthread_sigmask(SIG_UNBLOCK, &urgent, NULL);
}

// The handler is put in place when it is first needed, and again if os/signal has
// since removed it. Any other that replaced it is trusted to pass signals on.
static void interrupt(lw_worker *w) {
	static bool installed;
	struct sigaction now, own = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
	sigaction(SIGURG, NULL, &now);
	if (!installed || now.sa_handler == SIG_IGN || now.sa_handler == SIG_DFL || now.sa_handler == go_action.sa_handler) {
		if (!installed || go_action.sa_handler == SIG_IGN || go_action.sa_handler == SIG_DFL) go_action = now;
		installed = true;
		sigfillset(&own.sa_mask);
		sigaction(SIGURG, &own, NULL);
	}
	pthread_kill(w->thread, SIGURG);
}

static void *run_watcher(void *unused) {
	watch();
	return NULL;
}

static bool start_watcher(void) {
	sigset_t all, before;
	pthread_t thread;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool ok = pthread_create(&thread, NULL, run_watcher, NULL) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (ok) pthread_detach(thread);
	return ok;
}
#else
static void WINAPI on_thread_end(void *worker) { retire(worker); }

static void bind_to_thread(lw_worker *w) {
	static DWORD key = FLS_OUT_OF_INDEXES;
	if (key == FLS_OUT_OF_INDEXES) key = FlsAlloc(on_thread_end);
	if (!FlsSetValue(key, w)) abort();
}

// Every VM polls, so the alert is enough.
static void interrupt(lw_worker *w) {}

static DWORD WINAPI run_watcher(void *unused) {
	watch();
	return 0;
}

static bool start_watcher(void) {
	HANDLE thread = CreateThread(NULL, 0, run_watcher, NULL, 0, NULL);
	return thread && CloseHandle(thread);
}
#endif

// A thread that cannot have these few bytes ends the process, as it does in cgo.
lw_worker *lw_enlist(void) {
	// The padding keeps two workers out of one cache line.
	lw_worker *w = calloc(1, sizeof *w + 128);
	if (!w) abort();
	lw_lock(&lock);
	bind_to_thread(w);
	w->next = workers;
	workers = w;
	lw_unlock(&lock);
	return lw_own_worker = w;
}

// patrol alerts each worker that is still in the run that it was in a tick ago.
// It reports whether any has run under watch since then.
static bool patrol(void) {
	bool active = false;
	for (lw_worker *w = workers; w; w = w->next) {
		unsigned entries = __atomic_load_n(&w->entries, __ATOMIC_SEQ_CST);
		bool running = entries % 2 == 1, moved = entries != w->seen;
		w->seen = entries;
		active |= running || moved;
		if (!running || moved) continue;
		lw_set_alert(w, true);
		if (!__atomic_load_n(&w->deaf, __ATOMIC_RELAXED)) interrupt(w);
	}
	return active;
}

bool lw_knock(lw_vm *vm) {
	bool running = false;
	lw_lock(&lock);
	for (lw_worker *w = workers; w && !running; w = w->next) {
		if (!(running = w->vm == vm) || vm->polls) continue;
		__atomic_store_n(&vm->knocked, true, __ATOMIC_SEQ_CST);
		interrupt(w);
	}
	lw_unlock(&lock);
	return running;
}

static void set_awake(bool awake) { __atomic_store_n(&lw_watcher_is_awake, awake, __ATOMIC_SEQ_CST); }

static void watch(void) {
	for (int idle = 0;;) {
		lw_sleep(TICK);
		lw_lock(&lock);
		if (++idle == IDLE_TICKS) set_awake(false);
		if (patrol()) {
			if (idle == IDLE_TICKS) set_awake(true);
			idle = 0;
		}
		for (; !lw_watcher_is_awake; idle = 0) lw_await(&woken, &lock);
		lw_unlock(&lock);
	}
}

bool lw_wake_watcher(void) {
	lw_lock(&lock);
	bool ok = started = started || start_watcher();
	set_awake(ok);
	lw_notify(&woken);
	lw_unlock(&lock);
	return ok;
}
