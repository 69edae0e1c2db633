// Package luaprof profiles Lua, for go tool pprof.
//
// A profile shows where calls into Lua spend the time for which they have a VM: in which
// Lua functions and lines, and in which exports. It covers every registry of the process,
// and may begin while calls are under way.
package luaprof

import (
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/inspect"
)

// period is the mean time between samples.
const period = 4 * time.Millisecond

// A recording is a profile that is being taken.
type recording struct {
	samples *samples
	unwatch func()
	stop    chan struct{}
	stopped chan struct{}
}

var (
	mu      sync.Mutex
	running *recording
	output  io.Writer // of Start; nil if running is the handler's
)

var errRunning = errors.New("luaprof: a profile is being taken already")

// Start begins a profile, which [Stop] writes to w. It fails if one is being taken.
func Start(w io.Writer) error {
	if w == nil {
		return errors.New("luaprof: Start needs a writer")
	}
	return begin(w)
}

// Stop ends the profile that [Start] began, and writes it.
func Stop() error {
	mu.Lock()
	defer mu.Unlock()
	if output == nil {
		return errors.New("luaprof: Stop without Start")
	}
	w := output
	return end().write(w)
}

func begin(w io.Writer) error {
	mu.Lock()
	defer mu.Unlock()
	if running != nil {
		return errRunning
	}
	r := &recording{samples: newSamples(), stop: make(chan struct{}), stopped: make(chan struct{})}
	r.unwatch = inspect.Watch(&inspect.Watcher{Sampled: r.samples.add})
	running, output = r, w
	go r.tick()
	return nil
}

// end needs mu.
func end() *samples {
	r := running
	running, output = nil, nil
	close(r.stop)
	<-r.stopped
	r.unwatch()
	return r.samples
}

// tick asks for samples at uneven times, so as not to fall into step with a program
// that has a clock of its own.
func (r *recording) tick() {
	defer close(r.stopped)
	for last := time.Now(); ; {
		select {
		case <-r.stop:
			return
		case <-time.After(period/2 + rand.N(period)):
			now := time.Now()
			inspect.Sample(now.Sub(last))
			last = now
		}
	}
}
