package private

import (
	"reflect"
	"slices"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func TestAnotherVersionIsAnError(t *testing.T) {
	if Err != nil {
		t.Fatal(Err)
	}
	fields := fieldsOf(reflect.TypeFor[lua.LTable]())
	for _, other := range [][]string{fields[:5], slices.Concat(fields[:2], []string{"dict []LValue"}, fields[3:])} {
		if Check(other) == nil {
			t.Errorf("%q are accepted", other)
		}
	}
}

// pointers returns, for each word of a struct, whether Go's collector follows it.
func pointers(s reflect.Type) (words []bool) {
	for f := range s.Fields() {
		words = append(words, map[reflect.Kind][]bool{
			reflect.Uintptr: {false}, reflect.Pointer: {true}, reflect.Map: {true},
			reflect.Interface: {false, true}, reflect.Slice: {true, false, false},
		}[f.Type.Kind()]...)
	}
	return words
}

func TestWordsHavePointersWhereATableDoes(t *testing.T) {
	words, table := reflect.TypeFor[Words[int, int, int]](), reflect.TypeFor[lua.LTable]()
	if got, want := pointers(words), pointers(table); !reflect.DeepEqual(got, want) || words.Size() != table.Size() {
		t.Errorf("got %v, want %v", got, want)
	}
}
