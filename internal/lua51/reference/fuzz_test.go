package reference

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// skipped reports whether text is too long to be quick, or has a zero byte,
// where lua5.1 ends a pattern, a numeral or a formatted string.
func skipped(text string, limit int) bool { return len(text) > limit || strings.Contains(text, "\x00") }

func FuzzPattern(f *testing.F) {
	f.Add("f(a(b)c) = 12", "(%w+)%b()%s*=()", "%1%0")
	f.Add("THE (quick) fox", "%f[%a][^%s%]a-]-$", "%%")
	f.Add("abab\x00", "^(a.?)%1%z[", "%2")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, subject, pattern, replacement string) {
		if len(subject) > 24 || skipped(pattern, 20) {
			return
		}
		header := fmt.Sprintf("local s, p, r = %s, %s, %s\n", quote(subject), quote(pattern), quote(replacement))
		comparePrograms(t, dir, []string{
			header + "return s:find(p)",
			header + "return s:match(p, 2)",
			header + "return s:gsub(p, r)",
			header + "for a, b in s:gmatch(p) do show(a, b) end",
		})
	})
}

func FuzzFormat(f *testing.F) {
	f.Add("%5.2f|%-8s|%q", 3.14159, "a\n\"")
	f.Add("%#010x %.3s", 255.0, "abcd")
	f.Add("%+#.0g%%% d", -1e-5, "12")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, format string, n float64, s string) {
		if skipped(format+s, 200) || math.IsNaN(n) || strings.Contains(format, "c") && !(n >= 1 && n < 256) {
			return
		}
		header := shortNumbers + fmt.Sprintf("local f, n, s = %s, short(tonumber(%q)), %s\n", quote(format), fmt.Sprint(n), quote(s))
		comparePrograms(t, dir, []string{
			header + "return f:format(n, n, n), tostring(n)",
			header + "return f:format(n, s .. 'x', s .. 'x')",
		})
	})
}

func FuzzNumber(f *testing.F) {
	f.Add(" -1.5e+3\t", uint8(10))
	f.Add("0x1F.8p1", uint8(16))
	f.Add("infinity", uint8(36))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, base uint8) {
		if skipped(text, 400) {
			return
		}
		comparePrograms(t, dir, []string{fmt.Sprintf("local s = %s\nreturn tonumber(s), tonumber(s, %d)", quote(text), 2+base%35)})
	})
}
