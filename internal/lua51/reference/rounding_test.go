package reference

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
)

// TestRounding checks that the functions which the C library nearly always rounds
// correctly give its very bits nearly always, and are never more than two apart.
func TestRounding(t *testing.T) {
	const samples = 2000
	for _, call := range []string{
		"exp(x * 700)", "log(x + 1)", "log(2 ^ (x * 1000))", "log10(10 ^ math.floor(x * 300))", "pow(x * 9 + 10, y * 200)", "pow(x * 9, math.floor(y * 70))",
		"sin(x * 10)", "cos(x * 1e9)", "tan(x * 10)", "asin(x)", "acos(x)", "atan(x * 10)", "atan2(x, y)",
	} {
		script := fmt.Sprintf("for i = 1, %d do local x, y = i * 0.6180339887 %% 2 - 1, i * 0.7548776662 %% 2 - 1; print(('%%.17g'):format(math.%s)) end",
			samples, call)
		path := writeFile(t, t.TempDir(), []byte(script))
		got, want := strings.Fields(runOurs(t, path, "")), strings.Fields(runReference(t, path, ""))
		inexact := 0
		for i := range samples {
			if got[i] != want[i] {
				inexact++
				a, _ := strconv.ParseFloat(got[i], 64)
				b, _ := strconv.ParseFloat(want[i], 64)
				if !(math.Abs(a-b) <= math.Abs(b)*0x1p-51) {
					t.Fatalf("math.%s: got %s, want %s", call, got[i], want[i])
				}
			}
		}
		if inexact > samples/100 {
			t.Errorf("math.%s differs in the last bit for %d of %d arguments", call, inexact, samples)
		}
	}
}
