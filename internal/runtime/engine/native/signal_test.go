//go:build cgo && unix && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

func TestDeadlineStopsWhenSignalsAreIgnored(t *testing.T) {
	l := newLua(t, contract.Config{})
	for _, change := range []func(...os.Signal){func(...os.Signal) {}, signal.Ignore, func(s ...os.Signal) { signal.Notify(make(chan os.Signal, 1), s...) }, signal.Reset} {
		change(syscall.SIGURG)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		l.ctx = ctx
		_, failed := l.try(`while true do end`)
		cancel()
		equal(t, failed.interrupted, true)
	}
}

// Only LuaJIT can reach a C function that sleeps with no module to compile.
func TestNoSignalCutsShortASleepInC(t *testing.T) {
	l := newLua(t, contract.Config{Trusted: true})
	l.ctx = t.Context()
	equal(t, l.do(on(`package.loadlib("none", "none") return 0`,
		`local ffi = package.preload.ffi() ffi.cdef "int usleep(unsigned)" return ffi.C.usleep(30000)`)), list{0})
	equal(t, bool(l.c.polls), true)

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	l.ctx = ctx
	_, failed := l.try(`coroutine.wrap(function() while true do end end)()`)
	equal(t, failed.interrupted, true)
}
