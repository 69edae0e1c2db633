//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// C stacks of the engine's own, on which all Lua runs.
//
// To call Go, Lua leaves its stack as it is and returns from the cgo call. So a
// call that waits in Go holds no OS thread, and may go on in another. Code that
// runs on these stacks must therefore keep no address of a thread-local variable.

#ifndef LUAWEAVE_STACK_H
#define LUAWEAVE_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__has_feature) && !defined(__SANITIZE_ADDRESS__)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

// Once LW_DEEP bytes are in use, nothing more may nest. What has begun is bounded
// by Lua itself, and LuaJIT's bound is several megabytes.
enum { LW_STACK_SIZE = 8 << 20, LW_DEEP = 1 << 20 };

// An lw_context says where to go on in a stack that is not running. The jump is
// inline, and no call, so that the processor still predicts the returns after it.
#if defined(_WIN32)
typedef struct {
	void *fiber;
} lw_context;

void lw_jump(lw_context *from, lw_context *to);
#elif defined(__x86_64__) && defined(__LP64__) && !defined(LW_UCONTEXT)
typedef struct {
	uintptr_t pc, sp, frame;
} lw_context;

static inline __attribute__((always_inline)) void lw_jump(lw_context *from, lw_context *to) {
	__asm__ volatile("leaq 1f(%%rip), %%rax\n\t"
	                 "movq %%rax, 0(%0)\n\t"
	                 "movq %%rsp, 8(%0)\n\t"
	                 "movq %%rbp, 16(%0)\n\t"
	                 "movq 8(%1), %%rsp\n\t"
	                 "movq 16(%1), %%rbp\n\t"
	                 "jmp *0(%1)\n"
	                 "1:"
	                 : "+S"(from), "+D"(to)
	                 :
	                 : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1",
	                   "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13",
	                   "xmm14", "xmm15", "memory", "cc");
}
#elif defined(__aarch64__) && defined(__LP64__) && !defined(LW_UCONTEXT)
typedef struct {
	uintptr_t pc, sp, frame;
} lw_context;

static inline __attribute__((always_inline)) void lw_jump(lw_context *from, lw_context *to) {
	register lw_context *x0 __asm__("x0") = to, *x1 __asm__("x1") = from;
	__asm__ volatile("adr x16, 1f\n\t"
	                 "mov x17, sp\n\t"
	                 "stp x16, x17, [x1]\n\t"
	                 "str x29, [x1, #16]\n\t"
	                 "ldp x16, x17, [x0]\n\t"
	                 "ldr x29, [x0, #16]\n\t"
	                 "mov sp, x17\n\t"
	                 "mov x30, xzr\n\t"
	                 "br x16\n"
	                 "1:\thint #36" // bti j
	                 : "+r"(x0), "+r"(x1)
	                 :
	                 : "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17",
#if !defined(__APPLE__) && !defined(__ANDROID__) // which reserve it
	                   "x18",
#endif
	                   "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x30", "v0", "v1", "v2", "v3",
	                   "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19",
	                   "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31", "memory", "cc");
}
#else
#define LW_UCONTEXT 1
#include <ucontext.h>

typedef ucontext_t lw_context;

static inline void lw_jump(lw_context *from, lw_context *to) { swapcontext(from, to); }
#endif

typedef void lw_job(void *);

typedef struct lw_stack {
	lw_context own; // first, since a jump to it passes its address to a new stack's function
	lw_context caller;
	lw_job *job;
	void *argument;
	uintptr_t deep; // the address that is LW_DEEP bytes in
	char *bottom;
	bool unguarded; // it only borrows a guard
	int loan;       // if so, one of the following
	struct lw_stack *next, *next_loan;
#ifdef __SANITIZE_ADDRESS__
	const void *caller_bottom;
	size_t caller_size;
#endif
} lw_stack;

enum { LW_NO_LOAN, LW_LOAN_IN_USE, LW_LOAN_IDLE };

// lw_take_stack returns NULL if the process can afford no more.
lw_stack *lw_take_stack(void);
// lw_return_stack takes back a stack whose jobs have all ended.
void lw_return_stack(lw_stack *);
// lw_borrow_guard gives an unguarded stack a guard, until it is idle and others need one.
void lw_borrow_guard(lw_stack *);

static inline bool lw_change_idle_loan(lw_stack *s, int to) {
	return __atomic_compare_exchange_n(&s->loan, &(int){LW_LOAN_IDLE}, to, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

// lw_run runs a job on a stack, on top of any that wait there. With none, the
// innermost of those goes on. It returns when that job ends or waits.
static inline __attribute__((always_inline)) void lw_run(lw_stack *s, lw_job *job, void *argument) {
	s->job = job;
	s->argument = argument;
	if (s->unguarded && !lw_change_idle_loan(s, LW_LOAN_IN_USE)) lw_borrow_guard(s);
#ifdef __SANITIZE_ADDRESS__
	void *frames;
	__sanitizer_start_switch_fiber(&frames, s->bottom, LW_STACK_SIZE);
#endif
	lw_jump(&s->caller, &s->own);
#ifdef __SANITIZE_ADDRESS__
	__sanitizer_finish_switch_fiber(frames, NULL, NULL);
#endif
	if (s->unguarded) __atomic_store_n(&s->loan, LW_LOAN_IDLE, __ATOMIC_RELEASE);
}

// lw_wait makes lw_run return, and runs the jobs that it is given until it is
// given none.
static inline __attribute__((always_inline)) void lw_wait(lw_stack *s) {
	for (;;) {
#ifdef __SANITIZE_ADDRESS__
		void *frames;
		__sanitizer_start_switch_fiber(&frames, s->caller_bottom, s->caller_size);
#endif
		lw_jump(&s->own, &s->caller);
#ifdef __SANITIZE_ADDRESS__
		__sanitizer_finish_switch_fiber(frames, &s->caller_bottom, &s->caller_size);
#endif
		if (!s->job) return;
		s->job(s->argument);
	}
}

#endif
