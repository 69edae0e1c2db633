package reference

import (
	"fmt"
	"strings"
)

// signatures lists library calls. Each capital letter stands for an argument.
var signatures = []string{
	"string.byte(S,I,I)", "string.char(C,C,C)", "string.len(S)", "string.lower(S)", "string.upper(S)",
	"string.rep(S,I)", "string.reverse(S)", "string.sub(S,I,I)", `("hello"):sub(I,I)`,
	"string.find(S,P,I,A)", "string.find(S,P)", "string.match(S,P,I)", "string.match(S,P)", "each(string.gmatch(S,P))",
	"string.gsub(S,P,R,I)", "string.gsub(S,P,R)", "string.gsub(S,P,R)", "string.find(S,P)", "string.match(S,P)",
	"string.format(F,M,M)", "string.format(F,M,M)", `string.format("%d %.14g",N,N)`, "string.format(G,S,S)",
	"tonumber(D)", "tonumber(D)", "tonumber(D,B)", "tostring(M + 0)", `("" .. M), table.concat{M}`, "(D) + 1",
	"select(I,A,A)", "unpack(t,I,I)", "type(A)", "rawequal(A,A)", "rawget(t,A)", "rawset(t,A,A)", "assert(A,S)",
	"setmetatable(t,A)", "error(S,I)", "ipairs(A)", "coroutine.resume(A)", "collectgarbage(S)",
	"table.concat(t,S,I,I)", "table.insert(t,I,A)", "table.insert(t,A)", "table.remove(t,I)", "table.maxn(t)",
	"table.getn(t)", "table.sort(t)", "table.sort(t,O)", "table.sort(t,O)", "table.foreachi(t,show)",
	"math.abs(N)", "math.ceil(N)", "math.floor(N)", "math.fmod(N,N)", "math.modf(N)", "math.frexp(N)",
	"math.ldexp(N,I)", "math.max(N,N,N)", "math.min(N,N)", "math.sqrt(N)", "math.deg(N)", "math.rad(N)", "id(N) % N",
	"near(math.exp(N))", "near(math.log(N))", "near(math.log10(N))", "near(math.pow(N,N))", "near(math.atan2(N,N))",
	"near(math.asin(N))", "near(math.acos(N))", "near(math.atan(N))", "near(math.sin(I))", "near(math.cos(I))",
	"near(math.tan(I))", "near(math.sinh(I))", "near(math.cosh(I))", "near(math.tanh(N))",
	"os.date(T,U)", `os.date("!*t",U)`, `os.time(os.date("*t",U))`, "os.difftime(U,U)",
	// Without isdst, C may give either meaning of an hour that the clocks repeat.
	"os.time{year = 2000 + id(I), month = I, day = C, hour = I, sec = C, isdst = not (A)}",
	"os.time{year = 2000 + id(I), month = I, day = C, min = C}",
}

const callPreamble = shortNumbers + `local function id(x) return x end
local function near(x) return x ~= x or ("%.9g"):format(x) end
local function each(f) for i = 1, 50 do if not show(f()) then return end end end
`

// shortNumbers keeps from text the whole numbers that lua5.1 rounds to 14 digits,
// and this engine does not.
const shortNumbers = `local function short(x)
  return type(x) == "number" and x % 1 == 0 and math.abs(x) >= 1e14 and math.abs(x) < 2^53 and x * 128 or x
end
`

func generateCall(random source) string {
	items := make([]string, random.IntN(12))
	for i := range items {
		items[i] = fmt.Sprint(random.IntN(30))
	}
	if random.oneIn(8) {
		items = append(items, random.pick(`"x"`, "true"))
	}
	var call strings.Builder
	signature := random.pick(signatures...)
	spoiled := false // C leaves open which of two bad arguments is reported
	for _, c := range []byte(signature) {
		if c < 'A' || c > 'Z' {
			call.WriteByte(c)
		} else if random.oneIn(25) && c != 'U' && !spoiled {
			spoiled = true
			call.WriteString(random.pick("nil", "true", "{}", `"2"`, "3"))
		} else {
			call.WriteString(argument(random, c))
		}
	}
	text := call.String()
	if cut := strings.LastIndexByte(text, ','); random.oneIn(8) && !spoiled && cut > 0 && !strings.ContainsAny(signature, "UO{%") && strings.Count(signature, "(") == 1 {
		text = text[:cut] + ")"
	}
	return fmt.Sprintf("%slocal t = {%s}\nshow(pcall(function() show(%s) end))\nreturn t", callPreamble, strings.Join(items, ", "), text)
}

// quote returns a Lua string that has no comma in its source.
func quote(s string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || strings.IndexByte(`",\`, c) >= 0 {
			quoted = fmt.Appendf(quoted, `\%03d`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

// jumble returns a Lua string of up to n pieces.
func (s source) jumble(n int, pieces ...string) string {
	text := ""
	for range s.IntN(n + 1) {
		text += s.pick(pieces...)
	}
	return quote(text)
}

func argument(r source, kind byte) string {
	switch kind {
	case 'S':
		return r.jumble(9, "a", "a", "b", "ab", "A", "1", "23", " ", "(", ")", "-", ".", "%", "]", "^", "\n", "\r", `"`, "é", "\xff")
	case 'P':
		if r.oneIn(3) {
			return r.jumble(6, "a", "b", ".", "%", "[", "]", "^", "$", "(", ")", "*", "+", "-", "?", "1", "f", "w")
		}
		return r.jumble(4, "a", "b", "a*", "a-", "b?", ".", ".*", ".-", ".+", "%a+", "%d*", "%s", "%W", "%p", "%x+", "%u", "%c", "%Z", "%.",
			"[ab]+", "[^a]", "[a-c%d]*", "[]-]", "(a*)", "(.)", "(%w+)", "(.-)", "()", "((a)b?)", "%1", "%2", "%b()", "%baa", "%f[%w]", "%f[%W]", "^", "$", "\xff")
	case 'R':
		return r.pick(r.jumble(3, "x", "%0", "%1", "%2", "%%", "%a", "%"), "show", "string.upper", "{a = 1; b = false; ab = {}; [2] = 'two'}", "function() end")
	case 'F', 'G':
		verbs := map[byte]string{'F': "diouxXeEfgGggfs", 'G': "sssqqdy"}[kind]
		flags := r.jumble(3, "-", "+", " ", "#", "0")
		return fmt.Sprintf(`"<%%" .. %s .. "%s%s%c%s"`, flags, r.pick("", "", "1", "7", "25", "100"), r.pick("", "", ".", ".0", ".1", ".3", ".17", ".99"),
			verbs[r.IntN(len(verbs))], r.pick(">", "", "%%", "%s", "%"))
	case 'D':
		return r.jumble(4, "0", "1", "7", "19", "99999999999", ".", "e", "E", "-", "+", " ", "\t", "0x", "f", "p", "z", "_", "inf", "nan")
	case 'N':
		return r.pick(fmt.Sprint(r.IntN(2000)-1000), fmt.Sprintf("%de%d", 1+r.Int64N(1<<r.IntN(60)), r.IntN(50)-35), fmt.Sprint(r.NormFloat64()),
			r.pick("0", "id(-1) * 0", "0.5", "2.5", "1e15", "1e14", "99999999999999.5", "2^53", "2^63", "-2^63", "1e100", "1e-5", "1e-320", "1/0", "-1/0"))
	case 'M':
		return "short(" + argument(r, 'N') + ")"
	case 'I':
		return fmt.Sprint(r.IntN(16)-6) + r.pick("", "", "", ".7")
	case 'C':
		return fmt.Sprint(r.IntN(270) - 5)
	case 'B':
		return r.pick("2", "8", "10", "16", "36", "37")
	case 'O':
		return "function(a, b) return " + r.pick("a > b", "a % 4 < b % 4", "a <= b", "true", "show(a, b) < b") + " end"
	case 'T':
		return fmt.Sprintf(`"%sat %%%c%s"`, r.pick("!", "!", ""), "aAbBcCdDeFgGhHIjklmMnpPrRStTuUVwWxXyYzZ%q"[r.IntN(41)], r.pick("", "%"))
	case 'U':
		return fmt.Sprint(r.Int64N(1 << 32))
	}
	return r.pick("nil", "false", "1", "2.5", `"k"`, "{}", "show", "0/0")
}

// generateMangledSource strings tokens together, to compare syntax errors.
func generateMangledSource(r source) string {
	tokens := strings.Fields(`local function end if then else elseif for in do while repeat until return break not and
		x x x y , , = = ( ( ) ) { } [ ] . .. ... : ; + - # == ~ 1 1..2 0x 1e 3x "s" 's [[l]] [=[ --[==[ --[=x @`)
	text := r.pick("", "x = ", "local x = ", "function x(", "for x ", "x = {", "if x then ", "while x do ")
	for range r.IntN(7) {
		text += r.pick(tokens...) + r.pick(" ", " ", " ", "\n", "\r\n")
	}
	return fmt.Sprintf("local f, problem = loadstring(%s)\nreturn type(f), problem", quote(text))
}
