package lua51

import (
	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/private"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openTable() {
	vm.open("table", library{
		"concat":   tableConcat,
		"foreach":  tableForEach,
		"foreachi": tableForEachI,
		"getn":     func(t *thread) int { return t.push(t.integer(table.Len(t.checkTable(1)))) },
		"insert":   tableInsert,
		"maxn":     tableMaxN,
		"remove":   tableRemove,
		"setn":     func(t *thread) int { t.checkTable(1); t.errorf("'setn' is obsolete"); return 0 },
		"sort":     tableSort,
	})
}

// tableConcat measures the result first, so that one too large costs nothing.
func tableConcat(t *thread) int {
	separator, list := t.optString(2, ""), t.checkTable(1)
	first, last := t.optInt(3, 1), t.optInt(4, table.Len(list))
	size := -len(separator)
	for i := first; i <= last; i++ {
		switch v := table.GetInt(list, i).(type) {
		case lua.LString:
			size += len(v)
		case lua.LNumber:
			size++ // at least
		default:
			t.errorf("invalid value (%s) at index %d in table for 'concat'", v.Type(), i)
		}
		size = t.checkSize(size + len(separator))
	}
	built := make([]byte, 0, max(size, 0))
	for i := first; i <= last; i++ {
		if i > first {
			built = append(built, separator...)
		}
		switch v := table.GetInt(list, i).(type) {
		case lua.LString:
			built = append(built, v...)
		case lua.LNumber:
			built = number.Append(built, float64(v))
		}
		t.checkSize(len(built))
	}
	return t.pushString(string(built))
}

func tableForEach(t *thread) int {
	subject, fn := t.checkTable(1), t.checkFunction(2)
	for k, v := range t.vm.Entries(subject) {
		if result := t.call(fn, k, v); !table.IsNil(result) {
			return t.push(result)
		}
	}
	return 0
}

func tableForEachI(t *thread) int {
	list, fn := t.checkTable(1), t.checkFunction(2)
	for i := range table.Len(list) {
		if result := t.call(fn, t.integer(i+1), table.GetInt(list, i+1)); !table.IsNil(result) {
			return t.push(result)
		}
	}
	return 0
}

func tableMaxN(t *thread) int {
	subject, largest := t.checkTable(1), 0.0
	for k := range t.vm.Entries(subject) {
		if n, ok := k.(lua.LNumber); ok {
			largest = max(largest, float64(n))
		}
	}
	return t.pushNumber(largest)
}

func tableInsert(t *thread) int {
	list, args := t.checkTable(1), t.args()
	end := table.Len(list) + 1
	if len(args) == 2 {
		table.SetInt(list, end, args[1])
		return 0
	}
	if len(args) != 3 {
		t.errorf("wrong number of arguments to 'insert'")
	}
	at := t.checkInt(2)
	if at < -maxResults {
		t.argError(2, "position out of bounds") // Lua would shift every index up to it
	}
	for i := end; i > at; i-- {
		if array := private.TableOf(list).Array; at >= 1 && i <= len(array) {
			copy(array[at:i], array[at-1:])
			break
		}
		table.SetInt(list, i, table.GetInt(list, i-1))
	}
	table.SetInt(list, at, args[2])
	return 0
}

func tableRemove(t *thread) int {
	list := t.checkTable(1)
	items := private.TableOf(list).Array[:table.Len(list)]
	at := t.optInt(2, len(items))
	if at < 1 || at > len(items) {
		return 0
	}
	removed := items[at-1]
	copy(items[at-1:], items[at:])
	items[len(items)-1] = lua.LNil
	return t.push(removed)
}
