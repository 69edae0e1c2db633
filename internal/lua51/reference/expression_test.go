package reference

import "strings"

func (p *program) value(kind byte, depth int) string {
	switch {
	case kind == 'n':
		return p.number(depth)
	case kind == 'a':
		return p.any(depth)
	case kind == 's' && depth > 0:
		return "(" + p.text(depth) + "):sub(-30)"
	case kind == 't' && depth > 0 && p.oneIn(2):
		return p.table(depth)
	case kind == 'f' && depth > 0 && p.oneIn(2):
		return "function" + p.function(depth)
	}
	return p.variable(kind)
}

// number has a variable in each operation, since lua5.1 confuses the constants
// 0 and -0 when it folds them.
func (p *program) number(depth int) string {
	if depth <= 0 || p.oneIn(4) {
		return p.pick(p.variable('n'), p.variable('n'), p.pick("0", "1", "2", "7", "0.25", "1e15", "0x10", "010", "3.", ".5", "2^31", "-1"))
	}
	operator := p.pick(" + ", " - ", " * ", " + ", " - ")
	switch p.IntN(8) {
	case 0:
		return "(" + p.number(depth-1) + operator + p.variable('n') + ")"
	case 1:
		return p.variable('n') + operator + "(" + p.number(depth-1) + ")"
	case 2:
		return "(" + p.variable('n') + p.pick(" % ", " / ") + p.pick("3", "-2.5", `"4"`) + operator + p.pick(`"0x10"`, `" 1e1 "`, "1") + ")"
	case 3:
		return "- " + p.variable('n')
	case 4:
		return "#(" + p.text(depth-1) + ` .. "")`
	case 5:
		return "((" + p.any(depth-1) + ") and " + p.number(depth-1) + " or " + p.number(depth-1) + ")"
	case 6:
		return "select('#', " + p.list(depth-1) + ")"
	}
	return "math.floor(" + p.variable('n') + " % 5) ^ 3"
}

// text keeps NaN out of strings, where its sign would show.
func (p *program) text(depth int) string {
	if depth <= 0 || p.oneIn(3) {
		return p.pick(p.variable('s'), `""`, `"a\0b"`, `'\65\n'`, "[[ ]]", `"12"`)
	}
	if p.oneIn(2) {
		return p.text(depth-1) + " .. short(math.max(-1e300, " + p.number(depth-1) + "))"
	}
	return p.pick("("+p.text(depth-1)+")", p.text(depth-1)) + " .. " + p.text(depth-1)
}

func (p *program) index(depth int) string {
	object := p.variable("ttto"[p.IntN(4)])
	if p.oneIn(60) {
		object = p.variable('a')
	}
	return object + p.pick(".x", ".y", "[1]", "[2]", "[true]", "["+p.variable('n')+"]", "["+p.text(depth-1)+"]")
}

func (p *program) table(depth int) string {
	var fields []string
	for range p.IntN(5) {
		if p.oneIn(20) {
			fields = append(fields, strings.Repeat("0, ", 45+p.IntN(8))+"0")
		}
		fields = append(fields, p.pick("", "", "", "x = ", "[2] = ", "[s1] = ")+p.any(depth-1))
	}
	return "{" + strings.Join(fields, p.pick(", ", "; ")) + "}"
}

func (p *program) list(depth int) string {
	values := make([]string, 1+p.IntN(3))
	for i := range values {
		values[i] = p.any(depth - 1)
	}
	return strings.Join(values, ", ")
}

func (p *program) call(depth int) string {
	callee := p.pick(p.variable('f'), p.variable('f'), "id", "id", p.variable('o'))
	switch p.IntN(12) {
	case 0, 1:
		return "ypcall(" + callee + ", " + p.list(depth) + ")"
	case 2:
		return "pcall(error, " + p.any(depth-1) + ", 0)"
	case 3:
		return "id(coroutine.running() and coroutine.yield or id)(" + p.list(depth) + ")"
	case 4:
		return callee + "()"
	case 5:
		return "id{m = " + callee + "}:m(" + p.list(depth) + ")"
	}
	return callee + "(" + p.list(depth) + ")"
}

func (p *program) any(depth int) string {
	if depth <= 0 {
		if p.vararg && p.oneIn(6) {
			return p.pick("...", "(...)")
		}
		return p.pick(p.pick(p.names...), p.variable('a'), p.pick("nil", "true", "false", "1", `"k"`))
	}
	switch p.IntN(14) {
	case 0, 1, 2:
		return p.any(depth-1) + p.pick(" and ", " or ") + p.any(depth-1)
	case 3:
		return "(" + p.any(depth) + ")"
	case 4:
		return "not (" + p.any(depth-1) + ")"
	case 5:
		return "(" + p.any(depth-1) + ")" + p.pick(" == ", " ~= ") + "(" + p.any(depth-1) + ")"
	case 6:
		kind := "nnso"[p.IntN(4)]
		return p.value(kind, depth-1) + p.pick(" < ", " <= ", " > ", " >= ") + p.value(kind, depth-1)
	case 7:
		return p.index(depth)
	case 8, 9:
		return p.call(depth)
	case 10:
		operands := []string{p.variable('o'), p.pick(p.names...)}
		p.Shuffle(2, func(i, j int) { operands[i], operands[j] = operands[j], operands[i] })
		return strings.Join(operands, p.pick(" + ", " - ", " * ", " / ", " % ", " ^ ", " .. "))
	case 11:
		if p.oneIn(10) {
			return p.pick("-", "s1 .. ", "2 * ", "1 < ") + p.variable("tfo"[p.IntN(3)])
		}
	}
	return p.value(p.kind(), depth)
}
