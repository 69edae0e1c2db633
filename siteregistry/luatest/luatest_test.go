package luatest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
	"github.com/luaweave/luaweave/siteregistry/luatest"
)

// misuses are the calls of Run that fail their test, which therefore has a process of its own.
var misuses = map[string]func(*testing.T, *siteregistry.Registry){
	"bad": func(t *testing.T, r *siteregistry.Registry) {
		luatest.Run(t, r.Fork(func(o *siteregistry.Options) { o.Timeout = time.Second }), "testdata/bad")
	},
	"empty":   func(t *testing.T, r *siteregistry.Registry) { luatest.Run(t, r, "testdata/empty") },
	"default": func(t *testing.T, r *siteregistry.Registry) { luatest.Run(t, r) },
	"absent":  func(t *testing.T, r *siteregistry.Registry) { luatest.Run(t, r, "nowhere") },
	"nil":     func(t *testing.T, _ *siteregistry.Registry) { luatest.Run(t, nil, "testdata/good") },
	"closed": func(t *testing.T, r *siteregistry.Registry) {
		r.Close()
		luatest.Run(t, r, "testdata/good")
	},
}

func TestLua(t *testing.T) {
	shop.Registry = siteregistry.New(siteregistry.Options{
		Scripts: os.DirFS("testdata/scripts"), VMs: 2, Globals: map[string]any{"currency": "EUR"},
	})
	defer shop.Registry.Close()
	if os.Getenv("LUATEST_MISUSE") == "" {
		luatest.Run(t, shop.Registry, "testdata/good")
		return
	}
	for name, misuse := range misuses {
		t.Run(name, func(t *testing.T) { misuse(t, shop.Registry.Fork(nil)) })
	}
}

func output(t *testing.T, misuse string) string {
	cmd := exec.Command(os.Args[0], "-test.run=^TestLua$", "-test.v")
	cmd.Env = append(os.Environ(), "LUATEST_MISUSE="+misuse, "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	if (err != nil) != (misuse != "") {
		t.Fatalf("the tests ended with %v:\n%s", err, out)
	}
	return string(out)
}

func TestSubtestsComeInTheOrderOfTheSource(t *testing.T) {
	var got []string
	for _, match := range regexp.MustCompile(`--- PASS: TestLua/testdata/good/(\S+)`).FindAllStringSubmatch(output(t, ""), -1) {
		got = append(got, match[1])
	}
	want := strings.Fields(`basket basket/reaches_scripts_and_exports basket/has_no_state_from_another_test
		basket/compares_objects_by_their_entries basket/compares_cycles_and_nan basket/catches_errors basket/may_replace_builtins
		deep/more deep/more/saved_on_windows`)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFailures(t *testing.T) {
	out := regexp.MustCompile(`(?m)^\s+|testdata/bad/`).ReplaceAllString(output(t, "yes"), "")
	for _, want := range []string{
		"failing_test.lua:5: the sum: got 0.30000000000000004, want 0.3\n",
		`about to compare { 1, k = "v" }
failing_test.lua:10: the tables differ:
.items[1].qty: got 3, want 4
.items[2]: got "extra", want nil
["odd key"]: got true, want nil
.owner: got nil, want { name = "ada" }
`,
		`failing_test.lua:14: from byte 301: got "a", want "b"`,
		"[20]: got 20, want nil\nand 980 more\n",
		"failing_test.lua:24: basket.lua:4: a price cannot be negative\nbasket.lua:4: in add\nfailing_test.lua:24: in error_in_a_script\n",
		"plain_assert\nfailing_test.lua:28: assertion failed!\n",
		"failing_test.lua:32: got no error\n",
		`failing_test.lua:36: got the error "this", want one with "that"`,
		"failing_test.lua:40: got 1, want 2\n",
		"failing_test.lua:44: call it with a colon, as t:equal(...)",
		`failing_test.lua:48: t has no method "equals"; it has equal, raises, log and skip`,
		"failing_test.lua:52: context deadline exceeded",
		"failing_test.lua:56: not today\n", "--- SKIP: TestLua/bad/failing/skipped",
		"--- FAIL: TestLua/bad/failing/scalars", "--- PASS: TestLua/bad/failing/passing",
		"global_test.lua: the file has no tests; it must return a table of functions",
		"\nsyntax_test.lua:2: ",
		"\nloading_test.lua:2: no fixture\n",
		"luatest: " + filepath.Join("testdata", "empty") + " has no file whose name ends in _test.lua",
		"luatest: . has no file whose name ends in _test.lua",
		"nowhere",
		"has no //lua: directives, and so no registry of its own",
		"luatest: the registry is closed",
	} {
		if !strings.Contains(out, want) {
			t.Errorf("the output lacks:\n%s", want)
		}
	}
	if t.Failed() {
		t.Log(out)
	}
}
