package lua51

import (
	"testing"
	"time"
	_ "time/tzdata"
)

// The results are those of lua5.1 under TZ=America/New_York.
func TestSummerTime(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	vm := newVM(t, Config{})
	vm.zone = zone
	check(t, vm, map[string]string{
		"return os.time{year = 2021, month = 3, day = 14, hour = 2, min = 30}":                "1615707000",
		"return os.time{year = 2021, month = 11, day = 7, hour = 1, min = 30, isdst = false}": "1636266600",
		"return os.time{year = 2021, month = 11, day = 7, hour = 1, min = 30, isdst = true}":  "1636263000",
		"return os.time{year = 2021, month = 1, day = 1, hour = 0, isdst = true}":             "1609473600",
		"return os.date('%H %Z %z', 1625140800), os.date('*t', 1625140800).isdst":             "08 EDT -0400 true",
	})
}
