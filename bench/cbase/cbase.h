//go:build cgo && (luaweave_lua54 || luaweave_luajit)

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
	char *bytes;
	size_t length;
} cbase_code;

typedef struct {
	int64_t value;
	bool failed;
} cbase_result;

uintptr_t cbase_new(void);
int64_t cbase_add(uintptr_t state, int64_t a, int64_t b);
void cbase_close(uintptr_t state);
cbase_code cbase_compile(const char *source);
cbase_result cbase_run(const char *code, size_t length, int64_t a, int64_t b);
