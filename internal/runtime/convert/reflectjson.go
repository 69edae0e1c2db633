package convert

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/luaweave/luaweave/internal/fields"
)

// This file has where the mode AsJSON departs from the usual rules, so that what a
// script got under -json comes back as it went.

var jsonPlans sync.Map // of reflect.Type to *plan

// jsonPlanOf returns the plan of a struct whose lua tags name and hide nothing.
func jsonPlanOf(t reflect.Type) *plan {
	p, ok := jsonPlans.Load(t)
	if !ok {
		made := new(plan)
		made.setFields(t, func(t reflect.Type) []fields.Declared[reflect.Type] {
			declared := declaredFields(t)
			for i, d := range declared {
				tag := fmt.Sprintf("json:%q", d.Tag.Get("json"))
				if hasOption(d.Tag.Get("lua"), "required") && d.Tag.Get("json") != "-" {
					tag += ` lua:",required"`
				}
				declared[i].Tag = reflect.StructTag(tag)
			}
			return declared
		})
		p, _ = jsonPlans.LoadOrStore(t, made)
	}
	return p.(*plan)
}

func hasOption(tag, option string) bool { return slices.Contains(strings.Split(tag, ",")[1:], option) }

// readQuoted reads a field that has the option "string". It reports false if it has not.
func (c *Cursor) readQuoted(v Value, declared reflect.StructField, into reflect.Value) bool {
	t := declared.Type
	if t.Name() == "" && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if p := planOf(t); !hasOption(declared.Tag.Get("json"), "string") || !isScalarKind(t.Kind()) || p.ToJSON || p.ToText {
		return false
	}
	return c.readJSONText(v, into)
}

// readJSONText reads a string that has the JSON of a scalar. It reports false if v is no string.
func (c *Cursor) readJSONText(v Value, into reflect.Value) bool {
	text, ok := c.ReadString(v)
	if ok && json.Unmarshal([]byte(text), addressOf(into)) != nil && !c.coerce(v, into) {
		c.Failf("%s does not convert to %s", c.Show(v), into.Type())
	}
	return ok
}

func (c *Cursor) fromBase64(text []byte) []byte {
	b, err := base64.StdEncoding.AppendDecode([]byte{}, text)
	if err != nil {
		c.Failf("under -json a []byte is written in base64: %w", err)
	}
	return b
}
