package core

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A position is where the codecs are in a call's values. It is put into words
// only on failure.
type position struct {
	reading   bool // values are coming from Lua
	mayRefuse bool // see abortIfRefused
	place     int  // which argument or result
	first     int  // how many arguments come before those that the user counts
	size      int  // of what has been read; see contract.MaxSize
	hops      int  // pointers being followed by reflection
	path      []step
}

// A step is the place being worked on in one table.
type step struct {
	fields *Struct // of a record
	index  int     // of the field or item; for a map, one of the constants below
	goKey  any     // points to the key of the entry being made
	luaKey Value   // the key of the entry being read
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
func (c *Call) descend() *step {
	n := len(c.path)
	if n == cap(c.path) {
		c.deepen()
	}
	c.path = c.path[:n+1]
	return &c.path[n]
}

func (c *Call) deepen() {
	n := len(c.path)
	if n == contract.MaxDepth {
		c.failWhole(errTooDeep)
	}
	c.path = append(make([]step, 0, min(2*n+4, contract.MaxDepth)), c.path...)
}

func (c *Call) ascend() {
	*c.here() = step{}
	c.path = c.path[:len(c.path)-1]
}

func (c *Call) here() *step { return &c.path[len(c.path)-1] }

// spend counts something that is about to be read against the limit.
func (c *Call) spend(size int) {
	if size > contract.MaxSize-c.size {
		c.failWhole(errTooLarge)
	}
	c.size += size
}

// failWhole fails the call for a whole argument or result.
func (c *Call) failWhole(err error) {
	clear(c.path)
	c.path = c.path[:0]
	c.Fail(err)
}

// Fail fails the call for the value that is being converted.
func (c *Call) Fail(err error) {
	c.abortIfRefused()
	if path := c.pathText(); path != "" {
		err = fmt.Errorf("%s: %w", path, err)
	}
	if c.function != nil {
		c.abort(complaint{fmt.Errorf("%s: %w", c.function.describePlace(c), err)})
	}
	place := "argument"
	if c.reading {
		place = "result"
	}
	c.abort(c.label.wrap(fmt.Errorf("%s %d: %w", place, max(c.place-c.first, 0)+1, err)))
}

func (c *Call) failf(format string, args ...any) { c.Fail(fmt.Errorf(format, args...)) }

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func (c *Call) pathText() string {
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
			name(s.fields.Names[s.index])
		case s.index >= 0:
			fmt.Fprintf(&b, "[%d]", s.index+1)
		case s.index == readingEntry && c.lua.Kind(s.luaKey) == contract.KindString:
			name(c.lua.AsString(s.luaKey))
		case s.index == readingEntry:
			b.WriteString("[" + c.show(s.luaKey) + "]")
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

// Refuse fails the call because v does not convert to the Go type.
func (c *Call) Refuse(v Value, want reflect.Type) {
	kind := c.lua.Kind(v)
	_, isID := objectAs[id](c, v)
	isNumber := kind == contract.KindInteger || kind == contract.KindFloat
	wantsInteger := reflect.Int <= want.Kind() && want.Kind() <= reflect.Uintptr
	wantsFloat := want.Kind() == reflect.Float32 || want.Kind() == reflect.Float64
	switch {
	case wantsInteger && kind == contract.KindFloat:
		if f := c.lua.AsFloat(v); f != math.Trunc(f) || math.IsInf(f, 0) {
			c.failf("%s is not a whole number, as %s needs", c.show(v), want)
		} else if math.Abs(f) >= exactLimit && want.Bits() == 64 {
			c.failf("%s may have been rounded, so it is not taken for %s; use luaweave.int64 from 2^53 on", c.show(v), want)
		}
	case wantsFloat && kind == contract.KindInteger:
		c.failf("%s is not exact as %s", c.show(v), want)
	}
	if wantsInteger && (isNumber || isID) || wantsFloat && isNumber {
		c.failf("%s overflows %s", c.show(v), want)
	}
	c.mismatch(v, nameOf(want))
}

// mismatch fails the call because v is of the wrong type.
func (c *Call) mismatch(v Value, want string) {
	switch c.lua.Kind(v) {
	case contract.KindTooDeep:
		c.failWhole(errTooDeep)
	case contract.KindTooLarge:
		c.failWhole(errTooLarge)
	}
	c.Fail(errors.New("got " + c.typeName(v) + ", want " + want))
}

var kindNames = [...]string{
	contract.KindNil: "nil", contract.KindBool: "boolean", contract.KindInteger: "number", contract.KindFloat: "number",
	contract.KindString: "string", contract.KindTable: "table", contract.KindFunction: "function",
	contract.KindThread: "thread", contract.KindUserdata: "userdata",
	contract.KindTooDeep: "table", contract.KindTooLarge: "table",
}

func (c *Call) typeName(v Value) string {
	if c.lua.Kind(v) == contract.KindObject {
		return c.lua.AsObject(v).TypeName()
	}
	return kindNames[c.lua.Kind(v)]
}

// show returns a value as a message quotes it.
func (c *Call) show(v Value) string {
	switch c.lua.Kind(v) {
	case contract.KindBool:
		return strconv.FormatBool(c.lua.AsBool(v))
	case contract.KindInteger:
		return strconv.FormatInt(c.lua.AsInteger(v), 10)
	case contract.KindFloat:
		f := c.lua.AsFloat(v)
		if f == math.Trunc(f) && math.Abs(f) < 1e21 {
			return strconv.FormatFloat(f, 'f', -1, 64)
		}
		return strconv.FormatFloat(f, 'g', -1, 64)
	case contract.KindString:
		return fmt.Sprintf("%.60q", c.lua.AsString(v))
	}
	if n, ok := objectAs[id](c, v); ok {
		return n.String()
	}
	return c.typeName(v)
}
