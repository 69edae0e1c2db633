package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/luaweave/luaweave/siteregistry"
)

// maxReply is how many values a reply may have. A table can contain itself.
const maxReply = 1000

// toReply converts a result by Redis's rules, which are not those of an any: a number
// is cut to an integer, true is 1, a list ends at its first nil, and a table with an
// err is a failure. It counts each value off room.
func toReply(ctx context.Context, v siteregistry.Value, room *int) (any, error) {
	if *room--; *room < 0 {
		return nil, fmt.Errorf("the reply has more than %d values", maxReply)
	}
	switch v.Type() {
	case "string":
		return decode[string](ctx, v)
	case "number":
		number, err := decode[float64](ctx, v)
		return int64(number), err
	case "boolean":
		if truth, err := decode[bool](ctx, v); err != nil || !truth {
			return nil, err
		}
		return 1, nil
	case "table":
		return tableReply(ctx, v, room)
	}
	return nil, nil
}

func tableReply(ctx context.Context, table siteregistry.Value, room *int) (any, error) {
	failure, err := decode[struct {
		Text string `lua:"err"`
	}](ctx, table)
	if err != nil {
		return nil, err
	}
	if failure.Text != "" {
		return nil, errors.New(failure.Text)
	}
	for list := []any{}; ; {
		item, err := table.Get(ctx, len(list)+1)
		if err != nil || item.Type() == "nil" {
			return list, err
		}
		reply, err := toReply(ctx, item, room)
		if err != nil {
			return nil, err
		}
		list = append(list, reply)
	}
}

func decode[T any](ctx context.Context, v siteregistry.Value) (into T, err error) {
	err = v.Decode(ctx, &into)
	return into, err
}
