package private

import (
	"reflect"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func TestAnotherVersionIsAnError(t *testing.T) {
	if Err != nil {
		t.Fatal(Err)
	}
	fields := reflect.VisibleFields(reflect.TypeFor[Table]())
	changed := append([]reflect.StructField(nil), fields...)
	changed[2].Type = reflect.TypeFor[[]lua.LValue]()
	for want, fields := range map[string][]reflect.StructField{"its LTable differs": fields[:5], "its LTable.Dict differs": changed} {
		if err := check(reflect.StructOf(fields)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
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
