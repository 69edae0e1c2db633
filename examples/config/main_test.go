package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheSampleFile(t *testing.T) {
	t.Setenv("SERVER_PORT", "9090")
	settings, err := load(t.Context(), "server.lua", 2)
	const want = "{9090 512 1m30s [{192.0.2.1:9000 1} {192.0.2.2:9000 2}]} <nil>"
	if got := fmt.Sprint(settings, err); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, test := range []struct{ source, want string }{
		{`return { port = 80, timeout = "5s" }`, `{80 0 5s []}`},
		{"\ufeffport = 80\r\nmax_conns = 3\r\n", `{80 3 0s []}`},
		{`prot = 80`, `site.lua: the key "prot" matches no field; did you mean "port"?`},
		{`port = 80 backends = { { wieght = 1 } }`, `[1]: the key "wieght" matches no field`},
		{`port = 80 timeout = 5`, `the duration 5 has no unit; write it as a string, such as "5s"`},
		{`port = 80000`, `site.lua: port: 80000 overflows uint16`},
		{`max_conns = 1`, `site.lua: port: the field is required`},
		{"port = 80\nbackends = {\n", `site.lua:3: unexpected symbol`},
	} {
		if err := os.WriteFile("site.lua", []byte(test.source), 0o600); err != nil {
			t.Fatal(err)
		}
		settings, err := load(t.Context(), "site.lua", 1)
		got := fmt.Sprint(settings)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%q\n got %s\nwant %s", test.source, got, test.want)
		}
	}
}
