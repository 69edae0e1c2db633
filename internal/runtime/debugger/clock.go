package debugger

import (
	"context"
	"errors"
	"sync"
	"time"
)

// A clock measures the time in which any call is stopped, which counts against no
// call's deadline: the others may be waiting for its VM, or for a lock that it holds.
type clock struct {
	mu      sync.Mutex
	stops   int
	since   time.Time     // the first of those began
	lost    time.Duration // to earlier stops
	started chan struct{} // is closed when the last of them ends
}

func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stops++; c.stops == 1 {
		c.since, c.started = time.Now(), make(chan struct{})
	}
}

func (c *clock) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stops--; c.stops == 0 {
		c.lost += time.Since(c.since)
		close(c.started)
	}
}

// read returns the time lost so far and, if more is being lost, what tells of the end of that.
func (c *clock) read() (lost time.Duration, started <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stops == 0 {
		return c.lost, nil
	}
	return c.lost + time.Since(c.since), c.started
}

// hold returns a context whose deadline moves back by the time that is lost from now on.
// It is cancelled when its parent is.
func (c *clock) hold(parent context.Context) context.Context {
	deadline, ok := parent.Deadline()
	if !ok || parent.Err() != nil {
		return parent
	}
	lost, _ := c.read()
	h := &held{Context: parent, clock: c, base: deadline.Add(-lost), done: make(chan struct{})}
	context.AfterFunc(parent, h.expire)
	return h
}

type held struct {
	context.Context
	clock *clock
	base  time.Time // the deadline, less all the time that is lost
	done  chan struct{}
}

func (h *held) expire() {
	defer close(h.done)
	for errors.Is(h.Context.Err(), context.DeadlineExceeded) {
		lost, started := h.clock.read()
		if left := time.Until(h.base.Add(lost)); left <= 0 {
			return
		} else if started != nil {
			<-started
		} else {
			time.Sleep(left)
		}
	}
}

func (h *held) Deadline() (time.Time, bool) {
	lost, _ := h.clock.read()
	return h.base.Add(lost), true
}

func (h *held) Done() <-chan struct{} { return h.done }

func (h *held) Err() error {
	err := h.Context.Err()
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		<-h.done // which is about to be closed
	}
	select {
	case <-h.done:
		return h.Context.Err()
	default:
		return nil
	}
}
