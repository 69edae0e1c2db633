package reference

import (
	"fmt"
	"strings"
)

// generateTableUse stores, removes and traverses keys in runs that are dense,
// sparse, rising and falling, which moves them between a table's parts.
func generateTableUse(r source) string { return tableUse(r, "50000000") }

// generateSharedTableUse also hands the table to a module, even in mid-traversal.
// Its far keys are past those that gopher-lua would fill an array up to.
func generateSharedTableUse(r source) string { return tableUse(r, "70000000") }

func tableUse(r source, far string) string {
	text := "local t, seen = {}, 0\n"
	for range 12 {
		first := r.pick("1", "1", "2", "-20", "90", "300", far)
		loop := fmt.Sprintf("for i = %s, %s + %d, %s do ", first, first, r.IntN(300), r.pick("1", "1", "1", "2", "7", "0.5"))
		update := fmt.Sprintf("t[k] = v %% %d > 0 and v + 1 or nil; seen = seen + 1; if seen == %d then share(t) end", 1+r.IntN(4), r.IntN(600))
		text += r.pick(
			loop+"t[i] = i end",
			loop+"t[400 - i] = i end",
			loop+"t[i] = nil end",
			loop+"t[i + 5], t[i] = i, nil end",
			loop+"t['k' .. i], t['k' .. i - 3] = i, nil end",
			"t.a, t.b, t.c = 1, nil, 3",
			"for k, v in pairs(t) do "+update+" end",
			"do local k, v = next(t) while k do "+update+"; k, v = next(t, k) end end",
			"while next(t) do t[next(t)] = nil end",
		) + "\nshow(seen, table.maxn(t), (#t == 0 or t[#t] ~= nil) and t[#t + 1] == nil, t[1], t[100], rawget(t, 301))\n"
	}
	return text + "return t"
}

// generateGarbage links values at random, some of them weakly, and shows what is
// left after each collection. Each step is a function, since lua5.1 keeps alive
// whatever a frame's spent registers still hold.
func generateGarbage(r source) string {
	text := `local roots, finalized = {}, {}
local weak = {setmetatable({}, {__mode = "k"}), setmetatable({}, {__mode = "v"}), setmetatable({}, {__mode = "kv"})}
local function holder(x) return function() return x end end
local function parked(x) local f = coroutine.wrap(function(y) coroutine.yield() return y end) f(x) return f end
local function proxy(id) local p = newproxy(true) getmetatable(p).__gc = function() finalized[id] = true end return p end
local function report()
  for i = 1, 4 do collectgarbage() end
  for i = 1, 3 do
    local entries = {}
    for k, v in pairs(weak[i]) do entries[#entries + 1] = type(k) .. " " .. type(v) end
    table.sort(entries)
    show(entries)
  end
  show(finalized)
end;
`
	root := func() string { return fmt.Sprintf("roots[%d]", 1+r.IntN(5)) }
	for step := range 24 {
		made := r.pick("{}", "{"+root()+"}", "{[ "+root()+" or 1] = 1}", "setmetatable({}, {"+root()+"})", "holder("+root()+")",
			"parked("+root()+")", fmt.Sprintf("proxy(%d)", step), fmt.Sprintf(`("s"):rep(%d)`, 1+step*5), "share("+root()+")")
		either := func() string { return r.pick(root(), root(), made, fmt.Sprint(step)) }
		text += "(function() " + r.pick(
			root()+" = "+made,
			root()+" = "+made,
			root()+" = nil",
			fmt.Sprintf("weak[%d][%s or 0] = %s", 1+r.IntN(3), either(), either()),
			fmt.Sprintf("weak[%d][%s or 0] = %s", 1+r.IntN(3), either(), either()),
			"share(weak["+r.pick("1", "2", "3")+"])",
		) + " end)();\n"
		if r.oneIn(6) {
			text += "report();\n"
		}
	}
	return text + "report()"
}

// generateHooked shows the events of a program with one statement on each line.
func generateHooked(r source) string {
	var block func(depth int) string
	block = func(depth int) (text string) {
		for range 1 + r.IntN(3) {
			test := r.pick("n % 2 == 0", "n % 3 ~= 0", "n > 5 and f(n)", "not n or g(n) > 4")
			switch choice := r.IntN(10); {
			case depth == 0 || choice < 4:
				text += r.pick("n = n + 1", "n = f(n)", "n = g(n)", "local t = {n}", "pcall(f, n)", "n = math.abs(n) + 1") + "\n"
			case choice == 4:
				text += "if " + test + " then\n" + block(depth-1) + "end\n"
			case choice == 5:
				text += "for i = 1, " + r.pick("0", "2") + " do\n" + block(depth-1) + "end\n"
			case choice == 6:
				text += "for k, v in " + r.pick("ipairs{1, 2}", "pairs{x = 1}", "next, {}") + " do\n" + block(depth-1) + "end\n"
			case choice == 7:
				text += "while n < " + fmt.Sprint(r.IntN(12)) + " do\nn = n + 1\n" + block(depth-1) + "end\n"
			case choice == 8:
				text += "repeat\nn = n + 1\n" + block(depth-1) + "until n > 6\n"
			default:
				text += "for i = 1, 2 do n = n + i end\n"
			}
		}
		return text
	}
	text := `local n = 0
local function f(x)
  return x + 1
end
local function g(x)
  return f(x)
end
debug.sethook(function(event, line)
  local info = debug.getinfo(2, "Sn")
  if ends[line] then return end
  show(event, line, event ~= "tail return" and info.what, event == "return" and info.name)
end, "` + r.pick("l", "l", "c", "r", "crl") + `")
` + block(3) + "debug.sethook()\nreturn n, debug.gethook()"
	// lua5.1 sometimes reports the line of an "end", and this engine never does.
	ends := "local ends = {"
	for i, line := range strings.Split(text, "\n") {
		if line == "end" {
			ends += fmt.Sprintf("[%d] = true, ", i+1)
		}
	}
	return ends + "} " + text
}

// generateChunkName shows what a loaded chunk is called.
func generateChunkName(r source) string {
	name := r.pick("", "=", "@") + strings.Repeat(r.pick("a", "dir/", "x y"), r.IntN(40)) + r.pick("", "", "\n", "\nmore")
	return "local info = debug.getinfo(loadstring('return 1', " + quote(name) + "), 'S')\nreturn info.source, info.short_src, info.what"
}
