//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// Locks and a clock, on Windows and on POSIX.

#ifndef LUAWEAVE_SYSTEM_H
#define LUAWEAVE_SYSTEM_H

#include <stdint.h>

enum { LW_MILLISECOND = 1000 * 1000 }; // times are in nanoseconds

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef SRWLOCK lw_mutex;
typedef CONDITION_VARIABLE lw_condition;
#define LW_MUTEX SRWLOCK_INIT
#define LW_CONDITION CONDITION_VARIABLE_INIT
#define lw_lock AcquireSRWLockExclusive
#define lw_unlock ReleaseSRWLockExclusive
#define lw_notify WakeConditionVariable
#define lw_await(condition, mutex) SleepConditionVariableSRW(condition, mutex, INFINITE, 0)

static inline void lw_sleep(int64_t time) { Sleep(time / LW_MILLISECOND); }

static inline int64_t lw_now(void) {
	LARGE_INTEGER count, rate;
	QueryPerformanceCounter(&count);
	QueryPerformanceFrequency(&rate);
	return (int64_t)(count.QuadPart * (1e9 / rate.QuadPart));
}
#else
#include <pthread.h>
#include <time.h>

typedef pthread_mutex_t lw_mutex;
typedef pthread_cond_t lw_condition;
#define LW_MUTEX PTHREAD_MUTEX_INITIALIZER
#define LW_CONDITION PTHREAD_COND_INITIALIZER
#define lw_lock pthread_mutex_lock
#define lw_unlock pthread_mutex_unlock
#define lw_notify pthread_cond_signal
#define lw_await pthread_cond_wait

// lw_sleep takes less than a second.
static inline void lw_sleep(int64_t time) { nanosleep(&(struct timespec){.tv_nsec = time}, NULL); }

static inline int64_t lw_now(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 * LW_MILLISECOND + now.tv_nsec;
}
#endif

#endif
