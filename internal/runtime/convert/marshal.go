package convert

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// Text makes the string that a value marshals to.
func (c *Cursor) Text(m encoding.TextMarshaler) Value {
	c.call.Expose()
	text, err := m.MarshalText()
	if err != nil {
		c.Fail(err)
	}
	return c.Bytes(text)
}

// ReadText unmarshals a string.
func (c *Cursor) ReadText(v Value, into encoding.TextUnmarshaler) {
	text, ok := c.ReadString(v)
	if !ok {
		if c.coerce(v, elemOf(into)) {
			return
		}
		c.Mismatch(v, "a string for "+reflect.TypeOf(into).Elem().String())
	}
	c.call.Expose()
	if err := into.UnmarshalText([]byte(text)); err != nil {
		c.Fail(err)
	}
}

// JSON makes the value that encoding/json shows for what p points to.
func (c *Cursor) JSON(p any) Value {
	c.call.Expose()
	text, err := json.Marshal(p)
	if err != nil {
		c.Fail(err)
	}
	return c.fromJSON(text)
}

func (c *Cursor) fromJSON(text []byte) Value {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err == io.EOF {
		c.Fail(io.ErrUnexpectedEOF)
	} else if err != nil {
		c.Fail(err)
	}
	if _, err := decoder.Token(); err != io.EOF {
		c.Failf("there is more after the JSON value")
	}
	return c.Any(value)
}

var numberType = reflect.TypeFor[json.Number]()

// Number makes a number of its text, never rounding an integer. The zero value
// is 0, as in encoding/json.
func (c *Cursor) Number(number json.Number) Value {
	number = cmp.Or(number, "0")
	if n, ok := parseID(string(number)); ok {
		return c.integer(n)
	}
	f, err := number.Float64()
	if err != nil || !strings.ContainsAny(string(number), ".eE") {
		c.Failf("Lua cannot hold the number %.60s", number)
	}
	return c.wholeOrFloat(f)
}

// ReadNumber reads a number as its JSON text.
func (c *Cursor) ReadNumber(v Value) json.Number {
	_, isID := ObjectAs[id](c, v)
	if kind := c.lua.Kind(v); !isID && kind != contract.KindInteger && kind != contract.KindFloat {
		c.Mismatch(v, "a number for json.Number")
	}
	text, err := json.Marshal(c.ReadAny(v))
	if err != nil {
		c.Fail(err)
	}
	return json.Number(text)
}

// ReadJSON unmarshals the JSON of any value into what p points to.
func (c *Cursor) ReadJSON(v Value, p any) {
	if c.coerce(v, elemOf(p)) {
		return
	}
	text := c.toJSON(v)
	c.call.Expose()
	var err error
	if m, ok := p.(json.Unmarshaler); ok {
		err = m.UnmarshalJSON(text)
	} else {
		err = json.Unmarshal(text, p)
	}
	if err != nil {
		c.Fail(err)
	}
}

func (c *Cursor) toJSON(v Value) []byte {
	value := c.ReadAny(v)
	if !isUnicode(value) {
		c.Failf("JSON cannot hold a string that is not UTF-8")
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		c.Fail(err)
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}

var errNotPlain = errors.New("the value has a Go object in it")

// encodeJSON is luaweave.json.encode. It returns nothing for a value that has an
// object in it, since encoding/json would show the fields that Lua may not see.
func encodeJSON(c *Cursor) {
	v, text := c.Next(), []byte(nil)
	c.Mode |= plain
	switch err := c.Try(func() { text = c.toJSON(v) }); err {
	case nil:
		c.Push(c.Bytes(text))
	case errNotPlain:
	default:
		c.Abort(err)
	}
}

// decodeJSON is luaweave.json.decode.
func decodeJSON(c *Cursor) {
	v := c.Next()
	text, ok := c.ReadBytes(v)
	if !ok || text == nil {
		c.Mismatch(v, "string")
	}
	c.Push(c.fromJSON(text))
}

// isUnicode reports whether encoding/json would keep every byte of the strings
// in a result of ReadAny.
func isUnicode(value any) bool {
	switch value := value.(type) {
	case string:
		return utf8.ValidString(value)
	case []any:
		for _, item := range value {
			if !isUnicode(item) {
				return false
			}
		}
	case map[string]any:
		for key, item := range value {
			if !utf8.ValidString(key) || !isUnicode(item) {
				return false
			}
		}
	}
	return true
}
