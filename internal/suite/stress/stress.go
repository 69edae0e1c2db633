// Package stress is a bank whose tests mix everything that may happen to a call.
package stress

import (
	"context"
	"sync"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:registry
var registry *siteregistry.Registry

// A route is the way by which a deposit comes to the ledger; see bank.lua.
type route int

//lua:invoke bank deposit
func deposit(ctx context.Context, branch *siteregistry.Registry, cents int, by route) error

//lua:invoke bank totals
func totals(branch *siteregistry.Registry) (debits, credits int, err error)

//lua:export
//lua:hotfix
func Net(cents int) int { return cents - 1 }

//lua:export -async
func Pause(ctx context.Context, microseconds int) error {
	time.Sleep(time.Duration(microseconds) * time.Microsecond)
	return ctx.Err()
}

//lua:export
func Together(work ...func() error) {
	var all sync.WaitGroup
	for _, f := range work {
		all.Go(func() { _ = f() }) // the script sees what did not run
	}
	all.Wait()
}

// Forward makes a deposit at the calling branch, as part of the call.
//
//lua:export
func Forward(ctx context.Context, branch *siteregistry.Registry, cents int) error {
	done := make(chan error)
	go func() { done <- deposit(ctx, branch, cents, 1) }()
	return <-done
}
