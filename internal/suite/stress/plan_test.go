package stress

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

// This file has the programs of the model test, and the exports that carry them out.

//lua:invoke {module} follow
func follow(ctx context.Context, in *siteregistry.Registry, module string, p *Plan) error

//lua:invoke {module} follow
func followBare(in *siteregistry.Registry, module string, p *Plan) error

//lua:invoke {module} account
func accountOf(in *siteregistry.Registry, module string) (Account, error)

// An Account is one table for all the calls of a version.
//
//lua:interface
type Account interface {
	Follow(context.Context, *Plan) error
}

// A Job is a table that only one export is given.
//
//lua:interface
type Job interface{ Run(*Plan) error }

// A Plan is what one call is to do.
//
//lua:export
type Plan struct {
	world  *World
	family *family
	want   view // of its context
	steps  []*Step
}

// A family is a call and all that are part of it, which alone may come between its steps.
type family struct {
	mu     sync.Mutex
	booked map[int]int // by purse
}

// A view is what an export can tell of its context.
type view struct {
	tag      int
	deadline time.Time
}

type tagKey struct{}

func viewOf(ctx context.Context) (v view) {
	v.tag, _ = ctx.Value(tagKey{}).(int)
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < roomTimeout/2 {
		v.deadline = deadline
	}
	return v
}

// A Step either parks or works, and meanwhile makes other calls.
//
//lua:export
type Step struct {
	plan  *Plan
	parks bool
	sleep time.Duration
	calls []*innerCall
}

type innerCall struct {
	way  way
	room int // for the ways that call a site; -1 for the export's own
	plan *Plan
}

// A way is how an export makes a call.
type way int

const (
	bareSite way = iota // on its own goroutine, with no context
	siteWithOwnContext
	siteOnGoroutine // with the export's context
	// These need what Work is given:
	callback
	callbackOnGoroutine
	jobOnGoroutine
	timer // after the export has returned
	ways
)

// newPlan generates one. A call on its export's own goroutine does not park, since on the
// export's own VM that frees the VM for all.
func newPlan(w *World, random *rand.Rand, depth int, mayPark bool) *Plan {
	p := &Plan{world: w}
	for range 1 + random.IntN(2) {
		s := &Step{plan: p, parks: mayPark && random.IntN(3) == 0, sleep: time.Duration(random.IntN(3)) * time.Millisecond}
		for range random.IntN(depth + 1) {
			c := &innerCall{way: way(random.IntN(int(ways))), room: max(random.IntN(2*rooms)-rooms, -1)}
			if s.parks {
				c.way %= callback
			}
			c.plan = newPlan(w, random, depth-1, c.way != bareSite && c.way != siteWithOwnContext && c.way != callback)
			s.calls = append(s.calls, c)
		}
		p.steps = append(p.steps, s)
	}
	return p
}

func (p *Plan) as(f *family, want view) *Plan {
	if p.family, p.want = f, want; f == nil {
		p.family = &family{booked: map[int]int{}}
	}
	return p
}

func (p *Plan) Len() int         { return len(p.steps) }
func (p *Plan) Step(i int) *Step { return p.steps[i-1] }
func (s *Step) Parks() bool      { return s.parks }

// Booked returns what the step's family has added to a purse.
func (s *Step) Booked(purse int) int {
	f := s.plan.family
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.booked[purse]
}

// Book adds one to that, and returns it.
func (s *Step) Book(purse int) int {
	s.plan.world.count(s.plan.world.booked, purse)
	f := s.plan.family
	f.mu.Lock()
	defer f.mu.Unlock()
	f.booked[purse]++
	return f.booked[purse]
}

//lua:export -async
func Park(ctx context.Context, in *siteregistry.Registry, s *Step) { Work(ctx, in, s, nil, nil, nil) }

// Work never calls the account, so those who do are strangers.
//
//lua:export
func Work(ctx context.Context, in *siteregistry.Registry, s *Step, f func(*Plan) error, _ Account, job Job) {
	w, own := s.plan.world, s.plan
	if got := viewOf(ctx); got != own.want {
		w.t.Errorf("an export has the context %v, want %v", got, own.want)
	}
	var parts sync.WaitGroup
	s.pause(ctx)
	for _, c := range s.calls {
		room, p := in, c.plan.as(own.family, own.want)
		if c.room >= 0 {
			room = w.room(c.room)
		}
		switch c.way {
		case bareSite:
			w.allow(followBare(room, "room", p))
		case siteWithOwnContext:
			p.want = view{tag: w.Number()}
			w.allow(follow(context.WithValue(context.Background(), tagKey{}, p.want.tag), room, "room", p))
		case siteOnGoroutine:
			parts.Go(func() { w.allow(follow(ctx, room, "room", p)) })
		case callback:
			w.allow(f(p))
		case callbackOnGoroutine:
			parts.Go(func() { w.allow(f(p)) })
		case jobOnGoroutine:
			p.want.tag = 0
			parts.Go(func() { w.allow(job.Run(p)) })
		case timer:
			defer w.later(func() { w.allow(f(p.as(nil, view{}))) })
		}
	}
	s.pause(ctx)
	parts.Wait()
}

func (s *Step) pause(ctx context.Context) {
	select {
	case <-time.After(s.sleep):
	case <-ctx.Done():
	}
}
