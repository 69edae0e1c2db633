package suite

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// raceDetector says that the test is built with -race, which is slow, allocates,
// and keeps shadow memory outside Go's heap.
var raceDetector = func() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}()

// liveHeap returns the bytes of Go's heap that are in use.
func liveHeap() int64 {
	var stats runtime.MemStats
	for range 3 { // cleanups run between collections
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// outsideGo returns the process's resident bytes that Go's run time does not
// account for, which is where a native engine's memory is. Only Linux tells.
func outsideGo() int64 {
	debug.FreeOSMemory()
	statm, _ := os.ReadFile("/proc/self/statm")
	fields := strings.Fields(string(statm))
	if len(fields) < 2 {
		return 0
	}
	pages, _ := strconv.ParseInt(fields[1], 10, 64)
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return pages*int64(os.Getpagesize()) - int64(stats.HeapSys-stats.HeapReleased)
}

// staysFlat runs work a tenth as many times to warm up, and then checks that n
// more runs leave no goroutines behind, and no memory to speak of.
func staysFlat(t *testing.T, n int, work func()) {
	t.Helper()
	if raceDetector {
		n = max(n/20, 10)
	}
	for range n / 10 {
		work()
	}
	goroutines, heap, outside := runtime.NumGoroutine(), liveHeap(), outsideGo()
	for range n {
		work()
	}
	eventually(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= goroutines })
	if growth := liveHeap() - heap; growth > 4<<20 {
		t.Errorf("Go's heap grew by %d KB in %d runs", growth>>10, n)
	}
	if growth := outsideGo() - outside; growth > 16<<20 && !raceDetector {
		t.Errorf("memory outside Go grew by %d KB in %d runs", growth>>10, n)
	}
}

func TestMemoryIsFlatOverCallsThatFailAndSucceed(t *testing.T) {
	function(t, `if v % 10 == 0 then error({ code = v }) elseif v % 10 == 1 then return "text" end return v`)
	i := 0
	staysFlat(t, 1_000_000, func() {
		i++
		if n, err := toInt(i); (err == nil) != (i%10 > 1) || err == nil && n != i {
			t.Fatalf("call %d gave %d, %v", i, n, err)
		}
	})
}

func TestScalarCallAllocatesNothing(t *testing.T) {
	function(t, `local a, b = ... return a + b`)
	if allocs := testing.AllocsPerRun(1000, func() { add(1001, 2002) }); allocs != 0 && !raceDetector {
		t.Errorf("a call made %v allocations", allocs)
	}
}

//lua:invoke m f
func add(a, b int) int

//lua:invoke m f
func sparse(m map[int]string) (map[int]string, error)

func TestSparseKeysCostOnlyTheirEntries(t *testing.T) {
	function(t, `kept = v v[60000000] = v[50000000] return v`)
	before, outside := liveHeap(), outsideGo()
	got(sparse(map[int]string{50_000_000: "a", -3: "b"})).is(t, map[int]string{50_000_000: "a", 60_000_000: "a", -3: "b"})
	if growth := liveHeap() - before + outsideGo() - outside; growth > 32<<20 {
		t.Errorf("three entries took %d MB", growth>>20)
	}
}
