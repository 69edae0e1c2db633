package scripts

import "testing"

func TestWordsHaveEveryGlobal(t *testing.T) {
	for source, want := range map[string]string{
		"local n = math.floor(x.y) + 10 return n": "n math x ",
		"return a..b ::top::print(...)":           "a b top print ",
		"-- ignored\ns = [[\n-- ]] größe = 1":     "s größe ",
		"-- old Mac\rtype(1)":                     "old Mac type ",
		`x = "\\"y()`:                             "x y ",
	} {
		if got := words([]byte(source)); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}
