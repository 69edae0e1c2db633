//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// The process's pool of stacks.

#include "stack.h"

#include <stdlib.h>

#include "bridge.h"
#include "system.h"

enum { WARM_STACKS = 64 }; // idle ones that keep their pages

static lw_mutex lock = LW_MUTEX;
static lw_stack *warm;
static size_t warm_count, count;

static _Noreturn void work(lw_stack *s) {
#ifdef __SANITIZE_ADDRESS__
	__sanitizer_finish_switch_fiber(NULL, &s->caller_bottom, &s->caller_size);
#endif
	s->deep = (uintptr_t)__builtin_frame_address(0) - LW_DEEP;
	s->job(s->argument);
	for (;;) lw_wait(s);
}

static void push(lw_stack **list, lw_stack *s) {
	s->next = *list;
	*list = s;
}

static lw_stack *pop(lw_stack **list) {
	lw_stack *s = *list;
	if (s) *list = s->next;
	return s;
}

// Each system has take_cold, which runs under the lock, and cool, which does not.
#ifdef _WIN32
#pragma GCC diagnostic ignored "-Warray-bounds" // which GCC 12 sees in GetCurrentFiber

__attribute__((noinline)) void lw_jump(lw_context *from, lw_context *to) {
	from->fiber = IsThreadAFiber() ? GetCurrentFiber() : ConvertThreadToFiberEx(NULL, FIBER_FLAG_FLOAT_SWITCH);
	if (!from->fiber) abort();
	SwitchToFiber(to->fiber);
}

static void WINAPI start(void *s) { work(s); }

// Windows guards every fiber itself.
void lw_borrow_guard(lw_stack *s) {}

static lw_stack *take_cold(void) {
	lw_stack *s = count < LW_MAX_STACKS ? calloc(1, sizeof *s) : NULL;
	if (s && (s->own.fiber = CreateFiberEx(0, LW_STACK_SIZE, FIBER_FLAG_FLOAT_SWITCH, start, s))) {
		count++;
		return s;
	}
	free(s);
	return NULL;
}

static void cool(lw_stack *s) {
	DeleteFiber(s->own.fiber);
	free(s);
	lw_lock(&lock);
	count--;
	lw_unlock(&lock);
}
#else
#include <sys/mman.h>

// A guard splits a mapping in two, and Linux allows a process about 65,000. So
// only the first stacks keep theirs. The others borrow one to run, and at
// other times merge into one mapping, which is why none is ever unmapped.
enum { GUARD_SIZE = 64 << 10, GUARDED_STACKS = 8192, LOANS = 64 };

static lw_stack *cold[2]; // by whether they are unguarded

#if defined(__linux__)
enum { MAPPING = MAP_NORESERVE | MAP_STACK, DISCARD = MADV_DONTNEED };
#elif defined(__OpenBSD__)
enum { MAPPING = MAP_STACK, DISCARD = MADV_FREE };
#else
enum { MAPPING = 0, DISCARD = MADV_FREE };
#endif

static char *map(size_t size) {
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAPPING, -1, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

// can_afford_another keeps the stacks to half of the address space that the rest
// of the process leaves, since Go ends the process when it cannot grow its heap.
static bool can_afford_another(void) {
	if (count >= LW_MAX_STACKS || count + 2 > SIZE_MAX / LW_STACK_SIZE) return false;
	size_t size = (count + 2) * LW_STACK_SIZE;
	char *trial = map(size);
	return trial && munmap(trial, size) == 0;
}

static void set_guard(lw_stack *s, bool on) { mprotect(s->bottom, GUARD_SIZE, on ? PROT_NONE : PROT_READ | PROT_WRITE); }

// The stacks that have borrowed a guard, oldest first. One keeps it for a while, since its
// script may call Go many times before it waits again.
static lw_stack *loans, **loans_end = &loans;
static size_t loan_count;

void lw_borrow_guard(lw_stack *s) {
	lw_lock(&lock);
	for (lw_stack **at = &loans; *at && loan_count >= LOANS;) {
		lw_stack *old = *at;
		if (!lw_change_idle_loan(old, LW_NO_LOAN)) {
			at = &old->next_loan;
			continue;
		}
		set_guard(old, false);
		if (!(*at = old->next_loan)) loans_end = at;
		loan_count--;
	}
	set_guard(s, true);
	__atomic_store_n(&s->loan, LW_LOAN_IN_USE, __ATOMIC_RELAXED);
	s->next_loan = NULL, *loans_end = s, loans_end = &s->next_loan, loan_count++;
	lw_unlock(&lock);
}

static lw_stack *new_stack(void) {
	lw_stack *s = can_afford_another() ? calloc(1, sizeof *s) : NULL;
	if (!s || !(s->bottom = map(LW_STACK_SIZE))) {
		free(s);
		return NULL;
	}
#ifdef MADV_NOHUGEPAGE
	madvise(s->bottom, LW_STACK_SIZE, MADV_NOHUGEPAGE);
#endif
	s->unguarded = ++count > GUARDED_STACKS;
	if (!s->unguarded) set_guard(s, true);
	return s;
}

#ifdef LW_UCONTEXT
// makecontext passes only ints.
static void start(unsigned high, unsigned low) { work((lw_stack *)(uintptr_t)((uint64_t)high << 32 | low)); }

static void rewind_stack(lw_stack *s) {
	getcontext(&s->own);
	s->own.uc_stack = (stack_t){.ss_sp = s->bottom, .ss_size = LW_STACK_SIZE};
	makecontext(&s->own, (void (*)(void))start, 2, (unsigned)((uint64_t)(uintptr_t)s >> 32), (unsigned)(uintptr_t)s);
}
#else
// The function finds a return address of zero, at which unwinders stop.
static void rewind_stack(lw_stack *s) {
	uintptr_t *top = (uintptr_t *)(s->bottom + LW_STACK_SIZE) - 2;
#ifdef __x86_64__
	*--top = 0;
#endif
	s->own = (lw_context){.pc = (uintptr_t)work, .sp = (uintptr_t)top};
}
#endif

static lw_stack *take_cold(void) {
	lw_stack *s = cold[false] ? pop(&cold[false]) : cold[true] ? pop(&cold[true]) : new_stack();
	if (s) rewind_stack(s);
	return s;
}

static void cool(lw_stack *s) {
	madvise(s->bottom, LW_STACK_SIZE, DISCARD);
#ifdef __SANITIZE_ADDRESS__
	ASAN_UNPOISON_MEMORY_REGION(s->bottom + LW_STACK_SIZE - 4096, 4096); // the frame of work
#endif
	lw_lock(&lock);
	push(&cold[s->unguarded], s);
	lw_unlock(&lock);
}
#endif

lw_stack *lw_take_stack(void) {
	lw_lock(&lock);
	lw_stack *s = pop(&warm);
	if (s) warm_count--;
	else s = take_cold();
	lw_unlock(&lock);
	return s;
}

void lw_return_stack(lw_stack *s) {
	lw_lock(&lock);
	bool kept = warm_count < WARM_STACKS && !s->unguarded;
	if (kept) push(&warm, s), warm_count++;
	lw_unlock(&lock);
	if (!kept) cool(s);
}
