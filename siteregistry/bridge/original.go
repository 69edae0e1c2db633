package bridge

// Unchanged stores the i'th original in *p, if v is a value that a patch only
// passed on. Otherwise it reports false, and v is still to be read.
func Unchanged[T any](c *Call, v Value, i int, p *T) bool {
	original, ok := c.Original(v, i).(*T)
	if ok {
		*p = *original
	}
	return ok
}

// UnchangedRest is like [Rest], for orig. It gives the caller's own slice if the
// patch passed on all of it.
func UnchangedRest[T any](c *Call, from int, decode Decoder[T]) []T {
	if c.Arguments() <= from {
		return nil
	}
	var given []T
	rest, unchanged := make([]T, c.Arguments()-from), 0
	for i := range rest {
		if v := c.Argument(from + i); Unchanged(c, v, from, &given) {
			rest[i] = given[i]
			unchanged++
		} else {
			decode(c, v, &rest[i])
		}
	}
	if unchanged == len(rest) && unchanged == len(given) {
		return given
	}
	return rest
}
