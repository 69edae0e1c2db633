package goroutine

import (
	"sync"
	"testing"
)

func TestEachGoroutineHasItsOwnValue(t *testing.T) {
	const n = 2000 // more than there are buckets
	var l Local[int]
	var set, all sync.WaitGroup
	set.Add(n)
	for i := 1; i <= n; i++ {
		all.Go(func() {
			first := l.Swap(ID(), i)
			set.Done()
			set.Wait()
			if got := [...]int{first, l.Get(ID()), l.Swap(ID(), -i), l.Swap(ID(), 0), l.Get(ID())}; got != [...]int{0, i, i, -i, 0} {
				t.Errorf("goroutine %d got %v", i, got)
			}
		})
	}
	all.Wait()
	for id := range int64(n) {
		if l.MayHave(id + 1) {
			t.Fatalf("goroutine %d may still have a value", id+1)
		}
	}
}
