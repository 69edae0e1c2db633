package reference

import (
	"fmt"
	"slices"
	"strings"
)

// preamble declares a variable of each kind. The first letter of a name says
// what it holds: a number, a string, any value, a table, a function, or an
// object with every metamethod. Fuel ends loops, and ends recursion before the
// limit of lua5.1 on nested pcalls.
const preamble = shortNumbers + `local fuel = 150
local function burn() fuel = fuel - 1 if fuel < 0 then error("out of fuel", 0) end end
local function id(...) return ... end
local meta = {}
for _, event in ipairs{"add", "sub", "mul", "div", "mod", "pow", "unm", "concat", "index", "newindex", "call", "eq", "lt"} do
  meta["__" .. event] = function(x, y) show(event, type(x), type(y)) return fuel % 3 > 0 and fuel end
end
local n1, n2, s1, a1, a2, t1, f1, o1 = 3, 0.5, "x", nil, true, {1, 2, x = 3}, id, setmetatable({}, meta)
ng, sg, ag, tg, fg, og = -7, "10", false, {}, show, setmetatable({}, meta)
`

// A program generates statements whose behaviour Lua 5.1 fully specifies.
type program struct {
	source
	names  []string // in scope
	vararg bool
	inLoop bool
}

func generateProgram(random source) string {
	p := &program{source: random, names: strings.Fields("n1 n2 s1 a1 a2 t1 f1 o1 ng sg ag tg fg og"), vararg: true}
	var body strings.Builder
	for range 6 {
		fmt.Fprintf(&body, "%s\n", p.statement(3))
	}
	return preamble + body.String() + "show(" + strings.Join(p.names, ", ") + ")"
}

func (p *program) kind() byte { return "nnnsaaatfo"[p.IntN(10)] }

func (p *program) variable(kind byte) string {
	for {
		if name := p.pick(p.names...); name[0] == kind {
			return name
		}
	}
}

// newName often shadows a name in scope.
func (p *program) newName(kind byte) string { return fmt.Sprintf("%c%d", kind, 1+p.IntN(4)) }

// block generates statements that see more names.
func (p *program) block(depth int, names ...string) string {
	outer := p.names
	defer func() { p.names = outer }()
	p.names = slices.Concat(outer, names)
	text := "\n"
	for range 1 + p.IntN(3) {
		text += p.statement(depth-1) + "\n"
	}
	switch {
	case p.inLoop && p.oneIn(6):
		text += "break\n"
	case p.oneIn(25):
		text += "return " + p.list(depth) + "\n"
	}
	return text
}

func (p *program) loopBlock(depth int, names ...string) string {
	outer := p.inLoop
	defer func() { p.inLoop = outer }()
	p.inLoop = true
	return " burn();" + p.block(depth, names...)
}

func (p *program) function(depth int) string {
	inner := *p
	inner.inLoop, inner.vararg = false, p.oneIn(3)
	var params []string
	for range p.IntN(3) {
		params = append(params, p.newName('a'))
	}
	inner.names = slices.Concat(p.names, params)
	if inner.vararg {
		params = append(params, "...")
	}
	return fmt.Sprintf("(%s) burn(); do%send return %s end", strings.Join(params, ", "), inner.block(depth), inner.list(depth-1))
}

func (p *program) statement(depth int) string {
	choices := 18
	if depth <= 0 {
		choices = 8
	}
	switch p.IntN(choices) {
	case 0, 1, 2:
		return p.assignment(depth)
	case 3, 4:
		return p.declaration(depth)
	case 5, 6:
		return "show(" + p.list(depth+1) + ");"
	case 7:
		return p.call(depth) + ";"
	case 8:
		return "if " + p.any(depth) + " then" + p.block(depth) + "end"
	case 9:
		return "if " + p.any(depth) + " then" + p.block(depth) + "elseif " + p.any(depth) + " then" + p.block(depth) + "else" + p.block(depth) + "end"
	case 10:
		name := p.newName('n')
		bounds := p.pick("1, 3", "3, 1, -1", `"1", "2"`, "0, 1, 0.5", "2, 1", p.number(1)+", 2, 40")
		return "for " + name + " = " + bounds + " do" + p.loopBlock(depth, name) + "end"
	case 11:
		names := []string{p.newName('a'), p.newName('a'), p.newName('a')}[:1+p.IntN(3)]
		iterator := p.pick("ipairs{"+p.list(1)+"}", "pairs{k = "+p.any(1)+"}", `("a1 b2"):gmatch("(%a)(%d)")`,
			"function(s, c) if not c then return 1, s end end", "coroutine.wrap(function() coroutine.yield(1, 2, 3) coroutine.yield(4) end)")
		return "for " + strings.Join(names, ", ") + " in " + iterator + " do" + p.loopBlock(depth, names...) + "end"
	case 12:
		return "while fuel % 4 > 0 and " + p.any(depth) + " do" + p.loopBlock(depth) + "end"
	case 13:
		return "repeat local a9 = " + p.any(1) + "; do" + p.loopBlock(depth, "a9") + "end until a9 or fuel % 3 == 0;"
	case 14:
		name := p.newName('f')
		p.names = append(p.names, name)
		return "local function " + name + p.function(depth)
	case 15:
		return "function " + p.pick(p.variable('f'), p.variable('t')+".x", p.variable('t')+":m") + p.function(depth)
	case 16:
		return "do local co = coroutine.create(function" + p.function(depth) + ") for i = 1, 3 do show(coroutine.resume(co, " + p.list(1) + ")) end end"
	}
	return "show(yxpcall(function" + p.function(depth) + ", " + p.pick("id", "show", p.variable('f')+" and type") + "));"
}

func (p *program) assignment(depth int) string {
	var left, right []string
	for range 1 + p.IntN(3) {
		kind := p.kind()
		target := p.variable(kind)
		if p.oneIn(4) {
			target = p.index(depth)
		}
		left, right = append(left, target), append(right, p.value(kind, depth))
	}
	for range p.IntN(3) * p.IntN(2) {
		left = append(left, p.variable('a'))
	}
	if p.oneIn(3) {
		right = append(right, p.list(depth))
	}
	return strings.Join(left, ", ") + " = " + strings.Join(right, ", ") + ";"
}

func (p *program) declaration(depth int) string {
	var names, values []string
	for range 1 + p.IntN(2) {
		kind := p.kind()
		names, values = append(names, p.newName(kind)), append(values, p.value(kind, depth))
	}
	if p.oneIn(3) {
		names = append(names, p.newName('a'), p.newName('a'))
	}
	if p.oneIn(3) {
		values = append(values, p.list(depth))
	}
	p.names = append(p.names, names...)
	return "local " + strings.Join(names, ", ") + " = " + strings.Join(values, ", ") + ";"
}
