// Package pattern matches Lua 5.1's string patterns against bytes.
package pattern

import (
	"errors"
	"strings"
)

const (
	maxCaptures = 32
	// maxItems bounds a pattern's memory and the depth of backtracking. A run
	// of plain text is one item.
	maxItems = 20000
)

// A Pattern is a compiled pattern. It is immutable.
type Pattern struct {
	items    []item
	anchored bool
	captures []captureKind
}

type captureKind uint8

const (
	unfinished captureKind = iota
	substring
	position
)

type operation uint8

const (
	opText     operation = iota // text
	opOne                       // one byte of set
	opOptional                  // set?
	opLongest                   // set*, or set+ if min is 1
	opShortest                  // set-
	opOpen                      // the start of capture n
	opClose                     // the end of capture n
	opRepeat                    // what capture n matched
	opBalanced                  // %b, with the two bytes in text
	opFrontier                  // %f, with set
	opEnd                       // $
	opFail                      // the error in text
)

type item struct {
	op   operation
	min  uint8
	n    uint8
	set  byteSet
	text string
}

// Compile compiles a pattern. A leading "^" anchors it if mayAnchor is set, and
// is plain text otherwise. As in Lua, a malformed pattern is an error only when
// a match gets as far as the fault.
func Compile(source string, mayAnchor bool) *Pattern {
	c := compiler{rest: source}
	if mayAnchor {
		c.rest, c.anchored = strings.CutPrefix(source, "^")
	}
	for c.rest != "" {
		if len(c.items) >= maxItems {
			return &Pattern{items: []item{{op: opFail, text: "pattern too complex"}}}
		}
		if err := c.next(); err != nil {
			c.add(item{op: opFail, text: err.Error()})
			break
		}
	}
	c.flushText()
	p := c.Pattern
	return &p
}

// Anchored reports whether p matches only where the search begins.
func (p *Pattern) Anchored() bool { return p.anchored }

// Captures returns the number of p's captures.
func (p *Pattern) Captures() int { return len(p.captures) }

// IsPlain reports whether source has none of the bytes that make string.find
// treat it as a pattern.
func IsPlain(source string) bool { return !strings.ContainsAny(source, "^$*+?.([%-") }

type compiler struct {
	Pattern
	rest string
	text []byte // plain text that is not yet an item
}

func (c *compiler) flushText() {
	if len(c.text) > 0 {
		c.items = append(c.items, item{op: opText, text: string(c.text)})
		c.text = c.text[:0]
	}
}

func (c *compiler) add(it item) {
	c.flushText()
	c.items = append(c.items, it)
}

func (c *compiler) accept(prefix string) (ok bool) {
	c.rest, ok = strings.CutPrefix(c.rest, prefix)
	return ok
}

func (c *compiler) next() error {
	switch {
	case c.accept("("):
		return c.open()
	case c.accept(")"):
		return c.close()
	case c.rest == "$":
		c.rest = ""
		c.add(item{op: opEnd})
	case c.accept("%b"):
		if len(c.rest) < 2 {
			return errors.New("unbalanced pattern")
		}
		c.add(item{op: opBalanced, text: c.rest[:2]})
		c.rest = c.rest[2:]
	case c.accept("%f"):
		if !c.accept("[") {
			return errors.New("missing '[' after '%f' in pattern")
		}
		set, err := c.bracket()
		if err != nil {
			return err
		}
		c.add(item{op: opFrontier, set: set})
	case len(c.rest) > 1 && c.rest[0] == '%' && digits.has(c.rest[1]):
		n := c.rest[1] - '1'
		if int(n) >= len(c.captures) || c.captures[n] == unfinished {
			return ErrCaptureIndex
		}
		c.add(item{op: opRepeat, n: n})
		c.rest = c.rest[2:]
	default:
		return c.single()
	}
	return nil
}

func (c *compiler) open() error {
	if len(c.captures) == maxCaptures {
		return errors.New("too many captures")
	}
	c.add(item{op: opOpen, n: uint8(len(c.captures))})
	if c.accept(")") {
		c.captures = append(c.captures, position)
	} else {
		c.captures = append(c.captures, unfinished)
	}
	return nil
}

func (c *compiler) close() error {
	for n := len(c.captures) - 1; n >= 0; n-- {
		if c.captures[n] == unfinished {
			c.captures[n] = substring
			c.add(item{op: opClose, n: uint8(n)})
			return nil
		}
	}
	return errors.New("invalid pattern capture")
}

// single compiles something that matches one byte, and its quantifier.
func (c *compiler) single() (err error) {
	var it item
	switch {
	case c.accept("."):
		it.set = anyByte
	case c.accept("["):
		if it.set, err = c.bracket(); err != nil {
			return err
		}
	case c.rest == "%":
		return errors.New("malformed pattern (ends with '%')")
	case c.accept("%"):
		it.set, c.rest = class(c.rest[0]), c.rest[1:]
	default:
		it.set.add(c.rest[0], c.rest[0])
		c.rest = c.rest[1:]
	}
	switch {
	case c.accept("?"):
		it.op = opOptional
	case c.accept("*"):
		it.op = opLongest
	case c.accept("+"):
		it.op, it.min = opLongest, 1
	case c.accept("-"):
		it.op = opShortest
	default:
		if b, ok := it.set.only(); ok {
			c.text = append(c.text, b)
			return nil
		}
		it.op = opOne
	}
	c.add(it)
	return nil
}

// bracket compiles a set whose "[" has been read.
func (c *compiler) bracket() (byteSet, error) {
	negated := c.accept("^")
	end := 0
	for ; end < len(c.rest) && (end == 0 || c.rest[end] != ']'); end++ {
		if c.rest[end] == '%' {
			end++
		}
	}
	if end >= len(c.rest) {
		return byteSet{}, errors.New("malformed pattern (missing ']')")
	}
	var set byteSet
	for i, s := 0, c.rest; i < end; i++ {
		switch {
		case s[i] == '%':
			i++
			set = set.union(class(s[i]))
		case i+2 < end && s[i+1] == '-':
			set.add(s[i], s[i+2])
			i += 2
		default:
			set.add(s[i], s[i])
		}
	}
	c.rest = c.rest[end+1:]
	if negated {
		return set.complement(), nil
	}
	return set, nil
}
