package lua51

import (
	"fmt"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/value"
)

// This file makes strings, within the limits on their size and on memory.

// checkSize returns the size of a string that is being built, if it is allowed.
func (t *Thread) checkSize(size int) int {
	if size > maxString {
		t.tooLarge()
	}
	return size
}

func (t *Thread) tooLarge() {
	level := 1
	if t.frame().pc != nil {
		level = 0
	}
	raise(value.String(fmt.Sprintf("%sresulting string too large (the limit is %d MiB)", t.where(level), maxString>>20)))
}

// reserveString comes before making a string of that size.
func (t *Thread) reserveString(size int) {
	if size > 4096 {
		t.checkSize(size)
		t.vm.look()
	}
	t.vm.heap.Reserve(size + 8)
}

// newString returns a string that has just been made.
func (t *Thread) newString(s string) Value {
	t.reserveString(len(s))
	return value.String(s)
}

// stringOf returns a copy of built.
func (t *Thread) stringOf(built []byte) Value {
	t.reserveString(len(built))
	return value.String(string(built))
}

// join concatenates two strings.
func (t *Thread) join(a, b string) Value {
	t.reserveString(len(a) + len(b))
	return value.String(a + b)
}

// hold reserves memory that only the running builtin has, until it returns.
func (t *Thread) hold(bytes int) {
	t.vm.heap.Reserve(bytes)
	f := t.frame()
	f.extra = int32(min(int64(f.extra)+int64(bytes/value.Size), 1<<31-1))
}

// room makes room for n more bytes in a string that a builtin is building.
func (t *Thread) room(built []byte, n int) []byte {
	size := t.checkSize(len(built) + n)
	if size <= cap(built) {
		return built
	}
	size = max(size, min(2*cap(built), maxString))
	t.vm.work(size)
	t.hold(size - cap(built))
	return append(make([]byte, 0, size), built...)
}

// grow appends text to a string that a builtin is building.
func (t *Thread) grow(built []byte, text string) []byte {
	if len(built)+len(text) > cap(built) {
		built = t.room(built, len(text))
	}
	return append(built, text...)
}

// substring returns s[start:end]. It copies a part of any but a small string, which
// would otherwise keep alive more than it counts for.
func (t *Thread) substring(s string, start, end int) Value {
	const small = 64
	part := s[start:end]
	if len(part) == 1 {
		return value.Char(part[0])
	}
	if len(s) > small && len(part) < len(s) {
		t.reserveString(len(part))
		part = strings.Clone(part)
	}
	return value.String(part)
}
