package lua51

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/lua51/value"
)

func TestOrdinarySizes(t *testing.T) {
	check(t, newVM(t, Config{}), map[string]string{
		"local function d(n) if n == 0 then return 0 end return 1 + d(n - 1) end return d(15000)":                 "15000",
		"local function d(n) if n == 0 then return 0 end return 1 + d(n - 1) end return coroutine.wrap(d)(15000)": "15000",
		"local function d(n) if n == 0 then return 'end' end return d(n - 1) end return d(1e6)":                   "end",
		"local t = {} for i = 1, 1e6 do t[i] = i % 10 end return #table.concat(t, ','), select('#', unpack(t))":   "1999999 1000000",
		"local s = ('word '):rep(1e6) return #s:gsub('%a+', '<%0>'), #s:match('^(.-)$'), s:find('%d')":            "7000000 5000000 nil",
		"local t = {} for i = 1, 2e5 do t[i] = i end for i = 1, 2e5 do t[#t] = nil end return #t":                 "0",
		"local t = {} for i = 1, 2e5 do t['k' .. i] = i end while next(t) do t[next(t)] = nil end return next(t)": "nil",
		"return select('#', coroutine.wrap(function(...) coroutine.yield(...) end)(('x'):rep(1e5):byte(1, -1)))":  "100000",
	})
}

// In quadratic time, each of these would outlast the test's timeout.
func TestLinearTime(t *testing.T) {
	check(t, newVM(t, Config{}), map[string]string{
		`local t = {} for i = 1, 3e5 do t["k" .. i] = true end
		for i = 1, 3e5 do local k = next(t) t[k] = nil t[k] = true t[k] = nil end return next(t)`: "nil",
		`local function d(a, b, c, e, f, g, h, n)
			local function sum() return a + b + c + e + f + g + h + n end
			if n == 0 then for i = 1, 1e6 do sum() a = (function() return i end)() end return 0 end
			return d(0, 0, 0, 0, 0, 0, 0, n - 1) + sum()
		end return d(0, 0, 0, 0, 0, 0, 0, 15000)`: "112507500",
	})
}

func TestLimits(t *testing.T) {
	const (
		big      = "local big = ('x'):rep(2^20)\n"
		tooLarge = "error: case:2: resulting string too large (the limit is 256 MiB)"
	)
	check(t, newVM(t, Config{}), map[string]string{
		"local function d() return 1 + d() end d()":                                                                               "error: case:1: stack overflow",
		"local t = setmetatable({}, {__index = function(t, k) return t[k] end}) return t.x":                                       "error: case:1: stack overflow (more than 1000 nested calls through Go)",
		"local function f() assert(coroutine.resume(coroutine.create(f))) end return select(2, pcall(f)):match('stack overflow')": "stack overflow",
		"local function d(...) d(1, ...) end return xpcall(d, function(e) return e:match('overflow') end)":                        "false overflow",
		"return unpack({}, 1, 1e9)":                                                  "error: case:1: too many results to unpack (the limit is 1000000)",
		"return unpack({}, -1/0, 1/0)":                                               "error: case:1: too many results to unpack (the limit is 1000000)",
		big + "return big:byte(1, -1)":                                               "error: case:2: string slice too long (the limit is 1000000)",
		"return ('%999999999d'):format(1)":                                           "error: case:1: invalid format (width or precision too long)",
		"return ('a'):find(('a?'):rep(1e6))":                                         "error: case:1: pattern too complex",
		"table.insert({}, -1e15, 1)":                                                 "error: case:1: bad argument #2 to 'insert' (position out of bounds)",
		"return #(''):rep(1e300)":                                                    "0",
		big + "return big:rep(257)":                                                  tooLarge,
		big + "return ('x'):rep(2^40)":                                               tooLarge,
		big + "return ('xx'):rep(1/0)":                                               tooLarge,
		big + "while true do big = big .. big end":                                   tooLarge,
		big + "return big:gsub('.+', ('%0'):rep(1e5))":                               tooLarge,
		big + "local t = {} for i = 1, 1e5 do t[i] = big end return table.concat(t)": tooLarge,
		big + "return table.concat({big:byte(1, 1e5)}, big)":                         tooLarge,
		big + "return ('%q'):format(('\\0'):rep(2^26))":                              tooLarge,
	})
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// TestMemoryFollowsEntries runs scripts that end up holding next to nothing.
func TestMemoryFollowsEntries(t *testing.T) {
	for name, source := range map[string]string{
		"sparse":      "t = {[4e7] = 1}; t[5e7] = true; rawset(t, 6e7, true); table.insert(t, 3e7, true)",
		"doubling":    "t = {} for i = 0, 25 do t[2^i] = true end",
		"queue":       "t = {} for i = 1, 3e5 do t[i], t[i - 10] = true, nil end",
		"cache":       "t = {} for i = 1, 1e5 do t['k' .. i], t['k' .. i - 10] = true, nil end",
		"substrings":  "t = {} for i = 1, 20 do t[i] = ('x'):rep(1e6):match('x..') end",
		"patterns":    "for i = 1, 2e4 do ('x'):find('%d' .. i) end",
		"coroutines":  "for i = 1, 5e3 do coroutine.wrap(function() coroutine.yield() end)() end",
		"overflow":    "local function d() return 1 + d() end pcall(d)",
		"closures":    "t = coroutine.wrap(function() local a, big = 1, ('x'):rep(1e7) local f = function() return big end return function() return a end end)()",
		"failed ones": "coroutine.resume(coroutine.create(function() local a, big = 1, ('x'):rep(1e7) t = function() return a end error() end))",
		"drained":     "t = {} for i = 1, 1e5 do t['k' .. i] = true end for k in pairs(t) do t[k] = nil end",
		"dropped key": "t = {x = 1} local k = ('x'):rep(1e7) t[k] = 1 t[k] = nil",
		"outgrown":    "t = {('x'):rep(1e7), 2} t[3] = 3 t[1] = nil",
		"weak":        "t = setmetatable({}, {__mode = 'k'}) for i = 1, 1e5 do t[{}] = ('x'):rep(100) end",
		"dead locals": "local function f() local a, b, c, big = 1, 2, 3, ('x'):rep(1e7) end f()",
	} {
		vm := newVM(t, Config{})
		before := heapInUse()
		if got := eval(t, vm, source); got != "" {
			t.Fatalf("%s: %s", name, got)
		}
		if held := heapInUse() - before; held > 1<<20 {
			t.Errorf("%s: the VM holds %d KB more", name, held>>10)
		}
		runtime.KeepAlive(vm)
	}
}

// Each script would run for hours if the context did not stop it.
func TestContextStops(t *testing.T) {
	vm := newVM(t, Config{})
	eval(t, vm, `
		function spin() while true do end end
		old = coroutine.wrap(function() coroutine.yield() spin() end)
		old()
		long = ("a"):rep(1e6)
		many = {long, long:sub(2)} for i = 3, 1e5 do many[i] = many[i - 2] end`)
	for _, source := range []string{
		"spin()",
		"repeat until false",
		"::again:: goto again",
		"for i = 1, 1/0 do end",
		"for _ in rawequal, 1, 2 do end",
		"local t = {1} for i in ipairs(t) do t[i + 1], t[i] = 1, nil end",
		"local function f() return f() end f()",
		"pcall(spin) return 'swallowed'",
		"return pcall(spin)",
		"return xpcall(spin, spin)",
		"return xpcall(error, spin)",
		"return load(spin)",
		"return coroutine.resume(coroutine.create(spin))",
		"return pcall(old)",
		"return pcall(..., spin)",
		"return long:find('.-.-.-b')",
		"return long:gsub('a*b', '')",
		"return long:find('%bab')",
		"return long:find('(a+)%1%1b')",
		"for _ in long:gmatch(('a?'):rep(40) .. 'b') do end",
		"table.sort(many)",
		"return setmetatable({}, {__index = function(t, n) return n < 1 and 1 or t[n - 1] + t[n - 1] end})[90]",
		"local t = {} while true do t[long] = long < many[1] end",
		"while true do collectgarbage() end",
		"return load(os.time)",
		"return coroutine.wrap(function() pcall(function() coroutine.yield() spin() end) end)(), spin()",
		"local f = coroutine.wrap(function() pcall(function() coroutine.yield() spin() end) end) f() f()",
		"table.sort({1, 2}, spin)",
		"return loadstring(('x = 1;'):rep(3e6))",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		results, err := call(t, vm.under(ctx), source, reenter)
		cancel()
		if err == nil || !err.Interrupted {
			t.Errorf("%s: got %v, %v", source, results, err)
		}
		check(t, vm, map[string]string{"return pcall(coroutine.wrap(function() return ('ok'):match('%a+') end))": "true ok"})
	}
}

func TestCoroutineOutlivesItsContext(t *testing.T) {
	vm := newVM(t, Config{})
	ctx, cancel := context.WithCancel(t.Context())
	eval(t, vm.under(ctx), "count = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i) end end) count()")
	cancel()
	check(t, vm, map[string]string{"return count(), count()": "2 3"})
}

func TestManyArguments(t *testing.T) {
	vm := newVM(t, Config{})
	check(t, vm, map[string]string{"return select('#', ...)": "200000"}, slices.Repeat([]Value{value.True}, 200000)...)
}
