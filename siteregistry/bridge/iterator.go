package bridge

import (
	"context"
	"iter"

	"github.com/luaweave/luaweave/internal/runtime/convert"
)

// Seq2 runs a Lua function as a coroutine each time it is ranged over. A failure is
// its last element.
func Seq2[T any](ctx context.Context, to *Target, start *Stub, next Signature, decode Decoder[T], push func(*Cursor)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var element, none T
		err := to.Iterate(ctx, &convert.Iteration{
			Start: start, Next: next, Push: push,
			Read: func(c *Cursor, v Value) {
				element = none
				decode(c, v, &element)
			},
			Yield: func() bool { return yield(element, nil) },
		})
		if err != nil {
			yield(none, err)
		}
	}
}

// Seq is like Seq2, but panics with a failure.
func Seq[T any](ctx context.Context, to *Target, start *Stub, next Signature, decode Decoder[T], push func(*Cursor)) iter.Seq[T] {
	return func(yield func(T) bool) {
		for element, err := range Seq2(ctx, to, start, next, decode, push) {
			if convert.Must(err); err != nil || !yield(element) {
				return
			}
		}
	}
}
