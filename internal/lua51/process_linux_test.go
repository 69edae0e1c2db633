//go:build !race && !asan

package lua51

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

var (
	hogLimit = flag.Int64("hoglimit", 16<<20, "the MaxMemory of TestProcessSurvives")
	oneHog   = flag.String("hog", "", "run this hog, in this process")
)

// TestProcessSurvives runs each hog in a process of its own under ulimit -v.
func TestProcessSurvives(t *testing.T) {
	if *oneHog != "" {
		source := hogs[*oneHog]
		if *oneHog == "none" {
			source = "error('not enough memory')"
		}
		fmt.Println(eval(t, newVM(t, Config{MaxMemory: *hogLimit}), source, makeList))
		status, _ := os.ReadFile("/proc/self/status") // getrusage would count the parent's memory
		fmt.Printf("%s", status)
		return
	}
	const reserved = 2 << 30 // the addresses that Go takes and does not use
	peak := func(name string) int64 {
		cmd := exec.Command("sh", "-c", fmt.Sprintf(`ulimit -v %d && exec "$@"`, (reserved+4**hogLimit)>>10), "sh",
			os.Args[0], "-test.run=^TestProcessSurvives$", "-hog="+name, fmt.Sprint("-hoglimit=", *hogLimit))
		cmd.Env = append(os.Environ(), "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1")
		output, err := cmd.CombinedOutput()
		// With a large limit, some hogs end or meet another limit first.
		if err != nil || *hogLimit <= 16<<20 && !strings.Contains(string(output), "not enough memory") {
			t.Fatalf("%s: %v\n%.500s", name, err, output)
		}
		var kilobytes int64
		_, peak, _ := strings.Cut(string(output), "VmHWM:")
		if _, err := fmt.Sscan(peak, &kilobytes); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		return kilobytes << 10
	}
	idle := peak("none")
	for name := range hogs {
		times := float64(peak(name)-idle) / float64(*hogLimit)
		if t.Logf("%s: %.1f times the limit", name, times); times > 4 {
			t.Errorf("%s took %.1f times the limit", name, times)
		}
	}
}
