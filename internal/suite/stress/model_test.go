package stress

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

var models = flag.Uint64("models", 20, "how many seeds TestCallsAndVersionsKeepTheirRules tries")

const (
	rooms       = 4
	roomTimeout = time.Hour
)

// A World is one run of the model, and the plain count of what has happened in it.
//
//lua:export
type World struct {
	t       *testing.T
	running sync.WaitGroup

	mu      sync.Mutex
	random  *rand.Rand
	rooms   [rooms]*siteregistry.Registry
	numbers int
	booked  map[int]int // by purse
	saved   map[int]int
	loads   map[int]int // by load
	unloads map[int]int
	failed  map[int]time.Time
}

func (w *World) Number() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.numbers++
	return w.numbers
}

func (w *World) count(m map[int]int, key int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	m[key]++
}

// Loads reports whether a load is to succeed.
func (w *World) Loads(load int) bool {
	w.count(w.loads, load)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.random.IntN(6) == 0 {
		w.failed[load] = time.Now()
	}
	return w.failed[load].IsZero()
}

func (w *World) Unloaded(load int) {
	w.count(w.unloads, load)
	w.mu.Lock()
	defer w.mu.Unlock()
	if at, failed := w.failed[load]; failed && time.Since(at) > 0 {
		w.t.Errorf("a load was undone %v after it failed", time.Since(at))
	}
}

func (w *World) Save(purse, gold int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if gold != 0 {
		w.saved[purse] = gold
	}
}

// allow passes the failures that the rules provide for.
func (w *World) allow(err error) {
	for _, allowed := range []error{siteregistry.ErrDeadlock, siteregistry.ErrClosed, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, allowed) {
			return
		}
	}
	if err != nil && !strings.Contains(err.Error(), "the database is down") {
		w.t.Error(err)
	}
}

// later runs f on a goroutine, a while from now.
func (w *World) later(f func()) {
	w.running.Go(func() {
		time.Sleep(time.Millisecond)
		f()
	})
}

func (w *World) room(i int) *siteregistry.Registry {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.rooms[i]
}

// open puts a new room in the place of one, which it returns.
func (w *World) open(i int, random *rand.Rand) (old *siteregistry.Registry) {
	room := registry.Fork(func(o *siteregistry.Options) {
		o.Globals["keeps"], o.VMs, o.Timeout = i%2 == 0, 1+random.IntN(4)/3, time.Duration(random.IntN(2))*roomTimeout
	})
	// A reload loads what has been used, so from now on each version saves.
	for followBare(room, "room", &Plan{}) != nil && registry.Stats().VMs > 0 {
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	old, w.rooms[i] = w.rooms[i], room
	return old
}

// act does one thing that a server might.
func (w *World) act(random *rand.Rand) {
	i := random.IntN(rooms)
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), tagKey{}, w.Number()))
	defer cancel()
	switch limit := time.Duration(random.IntN(12000)) * time.Microsecond; random.IntN(4) {
	case 0:
		defer time.AfterFunc(limit, cancel).Stop()
	case 1:
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	plan := newPlan(w, random, 2, true).as(nil, viewOf(ctx))
	switch random.IntN(20) {
	case 0:
		w.allow(registry.Reload(ctx))
	case 1:
		w.allow(w.room(i).Reload(ctx))
	case 2:
		w.allow(w.open(i, random).Close())
	case 3, 4, 5:
		account, err := accountOf(w.room(i), "room")
		if w.allow(err); err == nil {
			time.Sleep(time.Millisecond)
			w.allow(account.Follow(ctx, plan))
		}
	default:
		w.allow(follow(ctx, w.room(i), "room", plan))
	}
}

func (w *World) run(seed uint64, source []byte) {
	registry = siteregistry.New(siteregistry.Options{
		Scripts: fstest.MapFS{"room.lua": {Data: source}}, Globals: map[string]any{"world": w}, OnError: func(err error) { w.t.Error(err) },
	})
	for i := range rooms {
		w.open(i, rand.New(rand.NewPCG(seed, uint64(i))))
	}
	for client := range uint64(6) {
		w.running.Go(func() {
			for random, n := rand.New(rand.NewPCG(seed, rooms+client)), 0; n < 15; n++ {
				w.act(random)
			}
		})
	}
	if seed%2 == 0 {
		w.running.Wait()
	} else { // with calls under way
		time.Sleep(time.Duration(seed%100) * time.Millisecond)
	}
	if err := registry.Shutdown(context.Background()); err != nil {
		w.t.Error(err)
	}
	w.mu.Lock()
	if !maps.Equal(w.saved, w.booked) {
		w.t.Errorf("the purses were saved with\n%v, but were booked\n%v", w.saved, w.booked)
	}
	if !maps.Equal(w.unloads, w.loads) {
		w.t.Errorf("the unloads are\n%v, want one for each load:\n%v", w.unloads, w.loads)
	}
	w.mu.Unlock()
	w.running.Wait()
}

func TestCallsAndVersionsKeepTheirRules(t *testing.T) {
	source, err := os.ReadFile("testdata/room.lua")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range *models {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &World{
					t: t, random: rand.New(rand.NewPCG(seed, seed)),
					booked: map[int]int{}, saved: map[int]int{}, loads: map[int]int{}, unloads: map[int]int{}, failed: map[int]time.Time{},
				}
				ended := make(chan struct{})
				go func() {
					defer close(ended)
					w.run(seed, source)
				}()
				select {
				case <-ended:
				case <-time.After(time.Minute): // by the bubble's clock, which moves only when all are waiting
					t.Fatal("the calls never ended")
				}
				if seed%2 == 0 && len(w.booked) < rooms {
					t.Errorf("only %d purses were used", len(w.booked))
				}
			})
		})
	}
}
