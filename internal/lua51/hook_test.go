package lua51

import (
	"context"
	"io"
	"testing"
	"time"
)

func TestSetHook(t *testing.T) {
	vm := newVM(t, Config{Allow: []string{"debug"}, Stdout: io.Discard})
	check(t, vm, map[string]string{
		"return pcall(function() debug.sethook(function() debug.sethook() error('too long', 0) end, '', 100) while true do end end)":                                                   "false too long",
		"local n, co = 0, coroutine.create(function() for i = 1, 1000 do end end) debug.sethook(co, function() n = n + 1 end, '', 100) coroutine.resume(co) return n, debug.gethook()": "10 nil  0",
		"debug.sethook(function() collectgarbage() end, 'crl', 1) local t = {select(2, unpack{1, {}, 'x'})} local a, b = t[1] and t[2] or 1, ... debug.sethook() return #t, a, b":      "2 x nil",
		"debug.sethook(print, 'lc', 0); local f, mask, count = debug.gethook(); debug.sethook(); return f == print, mask, count":                                                       "true cl 0",
	})
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	if _, err := call(t, vm.under(ctx), "debug.sethook(function() end, '', 1) while true do end"); err == nil || !err.Interrupted {
		t.Errorf("a hook kept the deadline away: %v", err)
	}
}

func TestYieldAcrossProtectedCalls(t *testing.T) {
	const drive = "local function drive(f) local co, log = coroutine.create(f), {} repeat log[#log + 1] = tostring(select(2, coroutine.resume(co, #log)) or nil) until coroutine.status(co) == 'dead' return table.concat(log, ',') end "
	check(t, newVM(t, Config{}), map[string]string{
		drive + "return drive(function() return select(3, pcall(pcall, coroutine.yield, 'a')) end)":                                                                                 "a,1",
		drive + "return drive(function() local _, e = pcall(function() error('e' .. coroutine.yield('a'), 0) end) coroutine.yield(e) error('out', 0) end)":                          "a,e1,out",
		drive + "return drive(function() return select(2, xpcall(function() coroutine.yield('a') error('e') end, function() return debug.traceback():match(\"'error'\") end)) end)": "a,'error'",
		drive + "return drive(function() return select(2, xpcall(error, coroutine.yield)) end)":                                                                                     "error in error handling",
		drive + "return drive(function() for x in coroutine.yield, 'a' do return x end end)":                                                                                        "a,1",
		drive + "return drive(function() return (('x'):gsub('.', function() return select(2, pcall(coroutine.yield)) end)) end)":                                                    "attempt to yield across metamethod/C-call boundary",
	})
}
