package core

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// Text makes the string that a value marshals to.
func (c *Call) Text(m encoding.TextMarshaler) Value {
	text, err := m.MarshalText()
	if err != nil {
		c.Fail(err)
	}
	return c.Bytes(text)
}

// ReadText unmarshals a string.
func (c *Call) ReadText(v Value, into encoding.TextUnmarshaler) {
	text, ok := c.ReadString(v)
	if !ok {
		if c.copyFrom(v, into) {
			return
		}
		c.mismatch(v, "a string for "+reflect.TypeOf(into).Elem().String())
	}
	if err := into.UnmarshalText([]byte(text)); err != nil {
		c.Fail(err)
	}
}

// JSON makes the value that a value's JSON describes.
func (c *Call) JSON(m json.Marshaler) Value {
	text, err := json.Marshal(m) // unlike MarshalJSON, it checks the result
	if err != nil {
		c.Fail(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		c.Fail(err)
	}
	return c.Any(value)
}

var numberType = reflect.TypeFor[json.Number]()

// Number makes a number of its text, never rounding an integer. The zero value
// is 0, as in encoding/json.
func (c *Call) Number(number json.Number) Value {
	number = cmp.Or(number, "0")
	if n, ok := parseID(string(number)); ok && n.negative {
		return c.Int(int64(n.bits))
	} else if ok {
		return c.Uint(n.bits)
	}
	f, err := number.Float64()
	if err != nil || !strings.ContainsAny(string(number), ".eE") {
		c.failf("Lua cannot hold the number %.60s", number)
	}
	return c.wholeOrFloat(f)
}

// ReadNumber reads a number as its JSON text.
func (c *Call) ReadNumber(v Value) json.Number {
	_, isID := objectAs[id](c, v)
	if kind := c.lua.Kind(v); !isID && kind != contract.KindInteger && kind != contract.KindFloat {
		c.mismatch(v, "a number for json.Number")
	}
	text, err := json.Marshal(c.ReadAny(v))
	if err != nil {
		c.Fail(err)
	}
	return json.Number(text)
}

// ReadJSON unmarshals the JSON of any value.
func (c *Call) ReadJSON(v Value, into json.Unmarshaler) {
	if c.copyFrom(v, into) {
		return
	}
	value := c.ReadAny(v)
	if !isUnicode(value) {
		c.failf("JSON cannot hold a string that is not UTF-8")
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	if err == nil {
		err = into.UnmarshalJSON(bytes.TrimSuffix(text.Bytes(), []byte("\n")))
	}
	if err != nil {
		c.Fail(err)
	}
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
