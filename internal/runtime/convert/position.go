package convert

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A step is the member being worked on in one table. The path of steps is put
// into words only on failure.
type step struct {
	fields  *Struct          // of a record
	index   int              // of the field or item; for a map, one of the constants below
	goKey   any              // points to the key of the entry being made
	luaKey  Value            // the key of the entry being read
	nulls   *nulls           // of a map being made
	aliases map[string]alias // of a record being read; see checkKeys
}

// seek goes on to a record's field.
func (s *step) seek(name string) {
	for s.fields.Names[s.index] != name {
		s.index++
	}
}

const (
	makingEntry = -1 - iota
	readingEntry
)

var (
	errTooDeep  = fmt.Errorf("the value has a cycle, or is nested more than %d deep", contract.MaxDepth)
	errTooLarge = fmt.Errorf("the value is larger than %d MiB", contract.MaxSize>>20)
)

// descend enters a table, and returns its step, which is zero.
func (c *Cursor) descend() *step {
	n := len(c.path)
	if n == cap(c.path) {
		c.deepen()
	}
	c.path = c.path[:n+1]
	return &c.path[n]
}

func (c *Cursor) deepen() {
	n := len(c.path)
	if n == contract.MaxDepth {
		c.failWhole(errTooDeep)
	}
	c.path = append(make([]step, 0, min(2*n+4, contract.MaxDepth)), c.path...)
}

func (c *Cursor) ascend() {
	*c.here() = step{}
	c.path = c.path[:len(c.path)-1]
}

func (c *Cursor) here() *step { return &c.path[len(c.path)-1] }

// A conversion looks at its context each time it has read this much.
const lookEvery = 4 << 20

// spend counts something that is about to be read against the limit.
func (c *Cursor) spend(size int) {
	if size >= lookEvery-c.size%lookEvery {
		c.spendMuch(size)
	}
	c.size += size
}

func (c *Cursor) spendMuch(size int) {
	if size > contract.MaxSize-c.size {
		c.failWhole(errTooLarge)
	}
	// The first stretch is part of the grace, since the script's work is done.
	if bound := c.call.Bound(); bound != nil && bound.Err() != nil && c.size >= lookEvery {
		c.Abort(c.call.Raised(&engine.Failure{Interrupted: true}))
	}
}

// failWhole fails the call for a whole argument or result.
func (c *Cursor) failWhole(err error) { c.Abort(c.call.Reject(err)) }

// Fail fails the call for the value that is being converted.
func (c *Cursor) Fail(err error) {
	if path := c.pathText(); path != "" {
		err = fmt.Errorf("%s: %w", path, err)
	}
	c.failWhole(err)
}

// Failf is like Fail.
func (c *Cursor) Failf(format string, args ...any) { c.Fail(fmt.Errorf(format, args...)) }

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func (c *Cursor) pathText() string {
	var b strings.Builder
	name := func(name string) {
		if identifier.MatchString(name) {
			b.WriteString("." + name)
		} else {
			fmt.Fprintf(&b, "[%.60q]", name)
		}
	}
	for _, s := range c.path {
		switch {
		case s.fields != nil:
			name(cmp.Or(s.aliases[s.fields.Names[s.index]].key, s.fields.Names[s.index]))
		case s.index >= 0:
			fmt.Fprintf(&b, "[%d]", s.index+1)
		case s.index == readingEntry && c.lua.Kind(s.luaKey) == contract.KindString:
			name(c.lua.AsString(s.luaKey))
		case s.index == readingEntry:
			b.WriteString("[" + c.Show(s.luaKey) + "]")
		default:
			if key := reflect.ValueOf(s.goKey).Elem(); key.Kind() == reflect.String {
				name(key.String())
			} else {
				fmt.Fprintf(&b, "[%v]", key)
			}
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// refuse fails the call because v does not convert to the Go type.
func (c *Cursor) refuse(v Value, want reflect.Type) {
	kind := c.lua.Kind(v)
	_, isID := ObjectAs[id](c, v)
	isNumber := kind == contract.KindInteger || kind == contract.KindFloat
	wantsInteger := reflect.Int <= want.Kind() && want.Kind() <= reflect.Uintptr
	wantsFloat := want.Kind() == reflect.Float32 || want.Kind() == reflect.Float64
	switch {
	case wantsInteger && kind == contract.KindFloat:
		if f := c.lua.AsFloat(v); f != math.Trunc(f) || math.IsInf(f, 0) {
			c.Failf("%s is not a whole number, as %s needs", c.Show(v), want)
		} else if math.Abs(f) >= exactLimit && want.Bits() == 64 {
			c.Failf("%s may have been rounded, so it is not taken for %s; use luaweave.int64 from 2^53 on", c.Show(v), want)
		}
	case wantsFloat && kind == contract.KindInteger:
		c.Failf("%s is not exact as %s", c.Show(v), want)
	}
	if wantsInteger && (isNumber || isID) || wantsFloat && isNumber {
		c.Failf("%s overflows %s", c.Show(v), want)
	}
	c.Mismatch(v, nameOf(want))
}

// Mismatch fails the call because v is of the wrong type.
func (c *Cursor) Mismatch(v Value, want string) {
	switch c.lua.Kind(v) {
	case contract.KindTooDeep:
		c.failWhole(errTooDeep)
	case contract.KindTooLarge:
		c.failWhole(errTooLarge)
	}
	c.Fail(errors.New("got " + c.TypeName(v) + ", want " + want))
}

// TypeName returns the name of a value's type in messages.
func (c *Cursor) TypeName(v Value) string {
	if c.lua.Kind(v) == contract.KindObject {
		return c.lua.AsObject(v).TypeName()
	}
	return c.lua.Kind(v).String()
}

// Show returns a value as a message quotes it.
func (c *Cursor) Show(v Value) string {
	switch c.lua.Kind(v) {
	case contract.KindBool:
		return strconv.FormatBool(c.lua.AsBool(v))
	case contract.KindInteger:
		return strconv.FormatInt(c.lua.AsInteger(v), 10)
	case contract.KindFloat:
		f := c.lua.AsFloat(v)
		if f == math.Trunc(f) && math.Abs(f) < 1e21 {
			return strconv.FormatFloat(f, 'f', 0, 64)
		}
		return strconv.FormatFloat(f, 'g', -1, 64)
	case contract.KindString:
		return fmt.Sprintf("%.60q", c.lua.AsString(v))
	}
	if n, ok := ObjectAs[id](c, v); ok {
		return n.String()
	}
	return c.TypeName(v)
}
