// Package format writes values as the C library's printf and strftime do in the
// C locale, for string.format and os.date.
package format

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/number"
)

// A Spec is one conversion of string.format, such as "%-5.2f".
type Spec struct {
	verb      byte
	flags     string
	width     int
	precision int // or -1
}

// Parse reads the conversion at the start of s, whose "%" has been removed, and
// returns the rest of s.
func Parse(s string) (spec Spec, rest string, err error) {
	rest = strings.TrimLeft(s, "-+ #0")
	spec = Spec{flags: s[:len(s)-len(rest)], precision: -1}
	if len(spec.flags) > 5 {
		return spec, "", errors.New("invalid format (repeated flags)")
	}
	spec.width, rest = twoDigits(rest)
	if after, ok := strings.CutPrefix(rest, "."); ok {
		spec.precision, rest = twoDigits(after)
	}
	if rest != "" && isDigit(rest[0]) {
		return spec, "", errors.New("invalid format (width or precision too long)")
	}
	if rest == "" || strings.IndexByte("cdiouxXeEfgGqs", rest[0]) < 0 {
		return spec, "", fmt.Errorf("invalid option '%%%s' to 'format'", rest[:min(1, len(rest))])
	}
	spec.verb = rest[0]
	return spec, rest[1:], nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func twoDigits(s string) (n int, rest string) {
	for i := 0; i < 2 && s != "" && isDigit(s[0]); i++ {
		n, s = 10*n+int(s[0]-'0'), s[1:]
	}
	return n, s
}

func (s *Spec) has(flag byte) bool { return s.flags != "" && strings.IndexByte(s.flags, flag) >= 0 }

// TakesString reports whether the conversion is for AppendString rather than
// for AppendNumber.
func (s *Spec) TakesString() bool { return s.verb == 's' || s.verb == 'q' }

// Size returns the number of bytes that AppendString appends for text.
func (s *Spec) Size(text string) int {
	size := len(text)
	if s.verb == 'q' {
		for _, special := range [...]string{`"`, `\`, "\n", "\r"} {
			size += strings.Count(text, special)
		}
		return size + 3*strings.Count(text, "\x00") + 2
	}
	if s.precision >= 0 {
		size = min(size, s.precision)
	}
	return max(size, s.width)
}

// AppendString appends text under %s or %q.
func (s *Spec) AppendString(dst []byte, text string) []byte {
	if s.verb == 'q' {
		return appendQuoted(dst, text)
	}
	if s.precision >= 0 {
		text = text[:min(len(text), s.precision)]
	}
	return s.pad(append(dst, text...), len(dst), -1)
}

func appendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, c := range []byte(text) {
		switch c {
		case '"', '\\', '\n':
			dst = append(dst, '\\', c)
		case '\r':
			dst = append(dst, `\r`...)
		case 0:
			dst = append(dst, `\000`...)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// AppendNumber appends f under a numeric conversion.
func (s *Spec) AppendNumber(dst []byte, f float64) []byte {
	switch s.verb {
	case 'c':
		return s.pad(append(dst, byte(number.Int(f))), len(dst), -1)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		return s.appendInteger(dst, f)
	}
	start := len(dst)
	dst = s.appendSign(dst, math.Signbit(f))
	digits := len(dst)
	if f = math.Abs(f); f <= math.MaxFloat64 {
		dst = s.appendFloat(dst, f)
	} else {
		dst, digits = number.Append(dst, f), -1
	}
	return s.pad(s.setCase(dst, start), start, digits)
}

func (s *Spec) appendSign(dst []byte, negative bool) []byte {
	switch {
	case negative:
		return append(dst, '-')
	case s.has('+'):
		return append(dst, '+')
	case s.has(' '):
		return append(dst, ' ')
	}
	return dst
}

// appendInteger converts a number out of range as C does on x86-64.
func (s *Spec) appendInteger(dst []byte, f float64) []byte {
	start, n, base := len(dst), uint64(number.Int(f)), 10
	if s.verb == 'd' || s.verb == 'i' {
		if f >= 1<<63 {
			n = 1 << 63
		}
		dst = s.appendSign(dst, int64(n) < 0)
		if int64(n) < 0 {
			n = -n
		}
	} else if f >= 1<<64 {
		n = 0
	} else if f >= 1<<63 {
		n = uint64(f)
	}
	switch s.verb {
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if s.has('#') && n != 0 {
			dst = append(dst, "0x"...)
		}
	}
	digits := len(dst)
	if n != 0 || s.precision != 0 {
		dst = strconv.AppendUint(dst, n, base)
	}
	dst = insert(dst, digits, '0', s.precision-(len(dst)-digits))
	if base == 8 && s.has('#') && !bytes.HasPrefix(dst[digits:], []byte("0")) {
		dst = insert(dst, digits, '0', 1)
	}
	if s.precision >= 0 {
		digits = -1
	}
	return s.pad(s.setCase(dst, start), start, digits)
}

// appendFloat appends a finite number that is not negative.
func (s *Spec) appendFloat(dst []byte, f float64) []byte {
	start, verb, precision := len(dst), s.verb|0x20, s.precision
	if precision < 0 {
		precision = 6
	}
	trim := verb == 'g' && !s.has('#')
	if verb == 'g' {
		verb, precision = 'e', max(precision, 1)-1
		_, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision, 64), "e")
		if exponent, _ := strconv.Atoi(power); -4 <= exponent && exponent <= precision {
			verb, precision = 'f', precision-exponent
		}
	}
	dst = strconv.AppendFloat(dst, f, verb, precision, 64)
	end := len(dst) // of the digits before any exponent
	if verb == 'e' {
		end = start + bytes.IndexByte(dst[start:], 'e')
	}
	switch {
	case precision == 0 && s.has('#'):
		return insert(dst, end, '.', 1)
	case precision > 0 && trim:
		return append(bytes.TrimSuffix(bytes.TrimRight(dst[:end], "0"), []byte(".")), dst[end:]...)
	}
	return dst
}

func (s *Spec) setCase(dst []byte, start int) []byte {
	if s.verb < 'a' {
		copy(dst[start:], bytes.ToUpper(dst[start:]))
	}
	return dst
}

// pad widens dst[start:] to the width. The flag 0 puts zeros at the offset
// digits, unless that is -1.
func (s *Spec) pad(dst []byte, start, digits int) []byte {
	missing := s.width - (len(dst) - start)
	switch {
	case s.has('-'):
		return insert(dst, len(dst), ' ', missing)
	case s.has('0') && digits >= 0:
		return insert(dst, digits, '0', missing)
	}
	return insert(dst, start, ' ', missing)
}

// insert puts n copies of c at an offset, if n is positive.
func insert(dst []byte, at int, c byte, n int) []byte {
	if n <= 0 {
		return dst
	}
	dst = append(dst, make([]byte, n)...)
	copy(dst[at+n:], dst[at:])
	for i := range n {
		dst[at+i] = c
	}
	return dst
}
