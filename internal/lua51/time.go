package lua51

import (
	"math"
	"strings"
	"time"

	"github.com/luaweave/luaweave/internal/lua51/format"
	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

var (
	started = time.Now()
	gmt     = time.FixedZone("GMT", 0)
)

var timeLibrary = library{
	"clock":    func(t *Thread) int { return t.pushNumber(time.Since(started).Seconds()) },
	"date":     osDate,
	"difftime": osDiffTime,
	"time":     osTime,
}

func osDiffTime(t *Thread) int {
	later, earlier := t.checkNumber(1), 0.0
	if !t.lacks(2) {
		earlier = t.checkNumber(2)
	}
	return t.pushNumber(math.Trunc(later) - math.Trunc(earlier))
}

func osDate(t *Thread) int {
	layout, utc := strings.CutPrefix(t.optString(1, "%c"), "!")
	when := time.Now()
	if !t.lacks(2) {
		seconds := t.checkNumber(2)
		if !(math.Abs(seconds) < 6.7e16) { // the year must fit in 32 bits
			return t.push(value.Nil)
		}
		when = time.Unix(number.Int(seconds), 0)
	}
	if when = when.In(t.vm.zone); utc {
		when = when.In(gmt)
	}
	if layout == "*t" {
		return t.push(t.dateTable(when).Value())
	}
	const longestField = 64
	var built []byte
	for {
		text, rest, _ := strings.Cut(layout, "%")
		if rest == "" {
			return t.push(t.stringOf(t.grow(built, layout)))
		}
		t.vm.step()
		built, layout = format.AppendDate(t.room(t.grow(built, text), longestField), rest[0], when), rest[1:]
	}
}

func (t *Thread) dateTable(when time.Time) *Table {
	date := value.NewTable(&t.vm.heap, 0, 9)
	values := [...]int{
		when.Year(), int(when.Month()), when.Day(), when.Hour(), when.Minute(), when.Second(),
		int(when.Weekday()) + 1, when.YearDay(),
	}
	for i, name := range [...]string{"year", "month", "day", "hour", "min", "sec", "wday", "yday"} {
		t.setNamed(date, name, value.Int(values[i]))
	}
	t.setNamed(date, "isdst", value.Bool(when.IsDST()))
	return date
}

func osTime(t *Thread) int {
	if t.lacks(1) {
		return t.pushNumber(float64(time.Now().Unix()))
	}
	const required = -1
	date := t.CheckTable(1)
	get := func(name string, otherwise int) int {
		if n, ok := t.toNumber(t.index(date.Value(), value.String(name), noRegister)); ok {
			return toInt(n)
		}
		if otherwise == required {
			t.errorf("field '%s' missing in date table", name)
		}
		return otherwise
	}
	second, minute, hour := get("sec", 0), get("min", 0), get("hour", 12)
	day, month, year := get("day", required), get("month", required), get("year", required)
	clock := time.Date(year, time.Month(month), day, hour, minute, 0, 0, time.UTC).Unix()
	when := time.Date(year, time.Month(month), day, hour, minute, 0, 0, t.vm.zone)
	// A time that the clocks skipped counts from before the change, as in C.
	seconds := max(when.Unix(), clock-offset(when))
	if isDST := t.index(date.Value(), value.String("isdst"), noRegister); !isDST.IsNil() {
		seconds = clock - seasonOffset(when, isDST.Truth())
	}
	return t.pushNumber(float64(seconds + int64(second)))
}

// offset returns the seconds by which the zone of t is ahead of UTC.
func offset(t time.Time) int64 {
	_, seconds := t.Zone()
	return int64(seconds)
}

// seasonOffset returns the offset of summer time or of winter time around when.
// Like C's mktime, it takes them to be an hour apart in a zone with only one.
func seasonOffset(when time.Time, summer bool) int64 {
	start, end := when.ZoneBounds()
	for _, near := range [...]time.Time{when, start.Add(-time.Second), end} {
		if near.IsDST() == summer && near.Sub(when).Abs() < 366*24*time.Hour {
			return offset(near)
		}
	}
	if summer {
		return offset(when) + 3600
	}
	return offset(when) - 3600
}
