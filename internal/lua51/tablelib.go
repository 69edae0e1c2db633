package lua51

import (
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

var tableLibrary = func() library {
	functions := library{
		"concat":   tableConcat,
		"foreach":  tableForEach,
		"foreachi": tableForEachI,
		"getn":     func(t *Thread) int { return t.Return(value.Int(t.CheckTable(1).Len())) },
		"insert":   tableInsert,
		"maxn":     tableMaxN,
		"remove":   tableRemove,
		"setn":     func(t *Thread) int { t.CheckTable(1); t.errorf("'setn' is obsolete"); return 0 },
		"sort":     tableSort,
	}
	for name, body := range functions {
		functions[name] = onTable("table."+name, body)
	}
	return functions
}()

// tableConcat measures the result first, so that one too large costs nothing.
func tableConcat(t *Thread) int {
	separator, list := t.optString(2, ""), t.CheckTable(1)
	first, last := t.optInt(3, 1), t.optInt(4, list.Len())
	var digits [32]byte
	size := -len(separator)
	for i := first; i <= last; i++ {
		switch v := list.GetInt(i); {
		case v.IsString():
			size += v.Len()
		case v.IsNumber():
			size += len(number.Append(digits[:0], v.Float()))
		default:
			t.errorf("invalid value (%s) at index %d in table for 'concat'", v.Type(), i)
		}
		if size = t.checkSize(size + len(separator)); (i-first)&0xfff == 0xfff {
			t.vm.look()
		}
	}
	var built strings.Builder
	t.reserveString(max(size, 0))
	built.Grow(max(size, 0))
	for i := first; i <= last; i++ {
		if i > first {
			built.WriteString(separator)
		}
		if v := list.GetInt(i); v.IsString() {
			built.WriteString(v.Text())
		} else {
			built.Write(number.Append(digits[:0], v.Float()))
		}
	}
	return t.Return(value.String(built.String()))
}

func tableForEach(t *Thread) int {
	subject, fn := t.CheckTable(1), t.checkFunction(2)
	t.vm.work(subject.Span())
	for k, v := range subject.All {
		t.vm.step()
		if result := t.call(fn, k, v); !result.IsNil() {
			return t.Return(result)
		}
	}
	return 0
}

func tableForEachI(t *Thread) int {
	list, fn := t.CheckTable(1), t.checkFunction(2)
	for i := range list.Len() {
		t.vm.step()
		if result := t.call(fn, value.Int(i+1), list.GetInt(i+1)); !result.IsNil() {
			return t.Return(result)
		}
	}
	return 0
}

func tableMaxN(t *Thread) int {
	subject, largest := t.CheckTable(1), 0.0
	t.vm.work(subject.Span())
	for k := range subject.All {
		if k.IsNumber() {
			largest = max(largest, k.Float())
		}
	}
	return t.pushNumber(largest)
}

func tableInsert(t *Thread) int {
	list, args, h := t.CheckTable(1), t.args(), &t.vm.heap
	end := list.Len() + 1
	if len(args) == 2 {
		list.SetInt(h, end, args[1])
		return 0
	}
	if len(args) != 3 {
		t.errorf("wrong number of arguments to 'insert'")
	}
	at := t.checkInt(2)
	if at < -maxResults {
		t.argError(2, "position out of bounds") // Lua would shift every index up to it
	}
	t.vm.work(end - at)
	for i := end; i > at; i-- {
		if array := list.Array(); list.IsCompact() && at >= 1 && i <= len(array) {
			copy(array[at:i], array[at-1:])
			break
		}
		list.SetInt(h, i, list.GetInt(i-1))
	}
	list.SetInt(h, at, args[2])
	return 0
}

func tableRemove(t *Thread) int {
	list := t.CheckTable(1)
	last := list.Len()
	at := t.optInt(2, last)
	if at < 1 || at > last {
		return 0
	}
	t.vm.work(last - at)
	t.Push(list.GetInt(at))
	if list.IsCompact() {
		items := list.Array()[:last]
		copy(items[at-1:], items[at:])
		items[last-1] = value.Nil
		return 1
	}
	for ; at < last; at++ {
		list.SetInt(&t.vm.heap, at, list.GetInt(at+1))
	}
	list.SetInt(&t.vm.heap, last, value.Nil)
	return 1
}
