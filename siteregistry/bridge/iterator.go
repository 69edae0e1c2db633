package bridge

import (
	"context"
	"iter"

	"github.com/luaweave/luaweave/internal/core"
)

// Seq2 runs the target as a coroutine each time it is ranged over. A failure is
// its last element.
func Seq2[T any](ctx context.Context, target Target, start, next *Stub, decode Decoder[T], push func(*Call)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var element, none T
		it, err := core.Iterate(ctx, target, start, push)
		if err != nil {
			yield(none, err)
			return
		}
		defer it.Close()
		read := func(c *Call, v Value) { decode(c, v, &element) }
		for {
			element = none
			more, err := it.Next(next, read)
			if err != nil {
				yield(none, err)
			}
			if !more || !yield(element, nil) {
				return
			}
		}
	}
}

// Seq is like Seq2, but panics with a failure.
func Seq[T any](ctx context.Context, target Target, start, next *Stub, decode Decoder[T], push func(*Call)) iter.Seq[T] {
	return func(yield func(T) bool) {
		for element, err := range Seq2(ctx, target, start, next, decode, push) {
			if err != nil {
				panic(err)
			}
			if !yield(element) {
				return
			}
		}
	}
}
