package spell

import "testing"

func TestNearest(t *testing.T) {
	names := []string{"total", "discount", "Tax", "tag", "f"}
	for name, want := range map[string]string{
		"discont": "discount", "totla": "total", "TAX": "Tax", "tab": "Tax", "shipping": "", "g": "",
	} {
		if got := Nearest(name, names); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
