//go:build woven

package stress

import (
	"context"
	"flag"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

var (
	seed  = flag.Uint64("seed", 1, "of the calls")
	steps = flag.Int("steps", 300, "that each client takes")
)

const routes = 5

type branch struct {
	*siteregistry.Registry
	booked atomic.Int64 // by the deposits that succeeded
}

func (b *branch) deposit(t *testing.T, random *rand.Rand) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(2000))*time.Microsecond)
	defer cancel()
	if random.IntN(2) == 0 {
		ctx = t.Context()
	}
	cents := 2 + random.IntN(200)
	if err := deposit(ctx, b.Registry, cents, route(1+random.IntN(routes))); err == nil {
		b.booked.Add(int64(cents - 1))
	} else if ctx.Err() == nil {
		t.Errorf("a deposit failed though its context is alive: %v", err)
	}
}

func (b *branch) audit(t *testing.T) {
	debits, credits, err := totals(b.Registry)
	if want := int(b.booked.Load()); err != nil || debits != want || credits != want {
		t.Errorf("the ledger has %d and %d, %v; the deposits that succeeded make %d", debits, credits, err, want)
	}
}

func TestNoUpdateIsLost(t *testing.T) {
	registry = siteregistry.New(siteregistry.Options{OnError: func(err error) { t.Error(err) }})
	defer registry.Close()
	branches := []*branch{{Registry: registry}, {Registry: registry.Fork(nil)}, {Registry: registry.Fork(nil)}}
	check := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}

	var clients sync.WaitGroup
	var patching sync.Mutex
	for i := range uint64(16) {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(*seed, i))
			for range *steps {
				switch b := branches[random.IntN(len(branches))]; random.IntN(40) {
				case 0:
					check(b.Reload(t.Context()))
				case 1:
					patching.Lock()
					if len(registry.Patches()) == 0 {
						check(registry.Patch(t.Context(), "net"))
					} else {
						check(registry.Unpatch("net"))
					}
					patching.Unlock()
				case 2:
					own := &branch{Registry: b.Fork(nil)}
					own.deposit(t, random)
					own.deposit(t, random)
					own.audit(t)
					check(own.Close())
				default:
					b.deposit(t, random)
				}
			}
		})
	}
	clients.Wait()
	for _, b := range branches {
		b.audit(t)
	}
}
