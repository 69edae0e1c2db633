package convert

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/spell"
)

// recordStubs has, for each *Struct, the stubs that take one level of it: alone,
// and followed by its keys.
var recordStubs sync.Map

func recordStub(fields *Struct, withKeys bool) *Stub {
	stubs, ok := recordStubs.Load(fields)
	if !ok {
		record := &contract.Shape{Kind: contract.Record, Struct: fields, Fields: make([]*contract.Shape, len(fields.Names))}
		stubs, _ = recordStubs.LoadOrStore(fields, &[2]Stub{
			{Take: []*contract.Shape{record}},
			{Take: []*contract.Shape{record, {Kind: contract.Map}}},
		})
	}
	if withKeys {
		return &stubs.(*[2]Stub)[1]
	}
	return &stubs.(*[2]Stub)[0]
}

func (c *Cursor) openUnreadRecord(table Value, fields *Struct) Table {
	strict, entries := c.Mode&Strict != 0, table
	if c.unread() {
		table = c.reread(table, recordStub(fields, strict))
		entries = c.lua.Value(1)
	} else if strict {
		entries = c.contents(table, &mapStub)
	} else {
		c.watchValue(table)
	}
	var aliases map[string]alias
	if strict {
		aliases = c.checkKeys(entries, fields.Names)
	}
	*c.descend() = step{fields: fields, aliases: aliases}
	return Table{c, table}
}

// An alias is an entry of a config file whose key is not spelt as its field is.
type alias struct {
	key   string
	value Value
}

// checkKeys fails the call for the least key that names no field, or a field that
// another key names too. It returns the values that a config file has under names
// such as max_conns.
func (c *Cursor) checkKeys(table Value, names []string) (aliases map[string]alias) {
	var problems []string
	keyOf := map[string]string{}
	for key, value := range c.lua.Entries(table) {
		text, _ := c.ReadString(key)
		name, isAlias := c.fieldNamed(text, names)
		switch other, taken := keyOf[name]; {
		case name == "":
			problems = append(problems, fmt.Sprintf("the key %s matches no field%s", c.Show(key), c.suggestField(text, names)))
		case taken:
			problems = append(problems, fmt.Sprintf("the keys %q and %q match the same field", min(text, other), max(text, other)))
		case isAlias && aliases == nil:
			aliases = map[string]alias{name: {text, value}}
		case isAlias:
			aliases[name] = alias{text, value}
		}
		keyOf[name] = text
	}
	if problems != nil {
		c.Failf("%s", slices.Min(problems))
	}
	return aliases
}

// fieldNamed returns the field that a key matches, or "", and whether the engine
// would miss it.
func (c *Cursor) fieldNamed(key string, names []string) (name string, isAlias bool) {
	if slices.Contains(names, key) {
		return key, false
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key) }); i >= 0 {
		return names[i], false
	}
	if i := slices.IndexFunc(names, func(name string) bool { return squashed(name) == squashed(key) }); i >= 0 && c.Mode&Config != 0 {
		return names[i], true
	}
	return "", false
}

func squashed(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// suggestField compares names without their case and underscores, which need not match.
func (c *Cursor) suggestField(key string, names []string) string {
	spellings := make([]string, len(names))
	for i, name := range names {
		spellings[i] = squashed(name)
	}
	i := slices.Index(spellings, squashed(key))
	if i < 0 {
		i = slices.Index(spellings, spell.Nearest(squashed(key), spellings))
	}
	if i < 0 || key == "" {
		return ""
	}
	name := names[i]
	if c.Mode&Config != 0 && key == strings.ToLower(key) { // in the file's own style
		name = strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2"))
	}
	return fmt.Sprintf("; did you mean %q?", name)
}

var wordBreak = regexp.MustCompile(`([\p{Ll}\d])(\p{Lu})`)
