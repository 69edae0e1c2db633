// Package goroutine tells goroutines apart, so that a call can know whether its
// own goroutine already holds a VM.
package goroutine

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"

	"github.com/petermattis/goid"
)

// ID returns the calling goroutine's number, which is positive and is never
// used again. It reads a private field of the Go runtime, so it may be relied on
// only once [Check] has returned nil.
func ID() int64 { return goid.Get() }

// Check returns an error if ID is wrong on the Go release that built the
// program. Only the first call does any work.
func Check() error { return checked() }

var checked = sync.OnceValue(func() error { return check(ID) })

// check compares id with the number in a stack trace. It asks two goroutines,
// since another field could equal the number of one by chance.
func check(id func() int64) error {
	other := make(chan bool)
	go func() { other <- isCurrent(id()) }()
	if <-other && isCurrent(id()) {
		return nil
	}
	return fmt.Errorf("luaweave cannot tell goroutines apart on %s; "+
		"run `go get github.com/petermattis/goid@latest`, or build with an earlier Go", runtime.Version())
}

func isCurrent(id int64) bool {
	var trace [64]byte
	return bytes.HasPrefix(trace[:runtime.Stack(trace[:], false)], fmt.Appendf(nil, "goroutine %d ", id))
}
