package suite

import (
	"flag"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

type everything struct {
	Bool    bool
	Int8    int8
	Int64   int64
	Uint64  uint64
	Float32 float32
	Float64 float64
	Bytes   []byte
	Text    string
	Array   [2]uint16
	Lists   [][]int64
	Holes   []*string
	ByName  map[string]line
	ByID    map[int64]string
	Next    *line
}

//lua:invoke m f
func toEverything(v everything) (everything, error)

// rebuild makes the value anew in Lua, so that nothing of Go's tables is left.
const rebuild = `
	local function rebuild(x)
		if type(x) ~= "table" then return x end
		local t = {}
		for key, value in pairs(x) do t[key] = rebuild(value) end
		return next(t) == nil and x or t
	end
	return rebuild(v)`

func TestTypedValuesMakeTheRoundTrip(t *testing.T) {
	function(t, rebuild)
	rapid.Check(t, func(t *rapid.T) {
		sent := rapid.Make[everything]().Draw(t, "value")
		if back, err := toEverything(sent); err != nil || !reflect.DeepEqual(back, sent) {
			t.Fatalf("got %#v, %v", back, err)
		}
	})
}

func document(depth int) *rapid.Generator[any] {
	leaves := []*rapid.Generator[any]{
		rapid.Bool().AsAny(), rapid.Float64().AsAny(), rapid.String().AsAny(),
		rapid.Int64Min(1 << 53).AsAny(), rapid.Uint64Min(math.MaxInt64 + 1).AsAny(),
	}
	if depth == 0 {
		return rapid.OneOf(leaves...)
	}
	part := document(depth - 1)
	return rapid.OneOf(append(leaves,
		rapid.SliceOfN(rapid.OneOf(part, rapid.Just[any](nil)), 0, 5).AsAny(),
		rapid.MapOfN(rapid.String(), part, 0, 5).AsAny())...)
}

func TestDocumentsMakeTheRoundTrip(t *testing.T) {
	function(t, rebuild)
	rapid.Check(t, func(t *rapid.T) {
		sent := rapid.SliceOfN(document(3), 1, 8).Draw(t, "value")
		if back, err := call(sent); err != nil || !reflect.DeepEqual(back, sent) {
			t.Fatalf("got %#v, %v", back, err)
		}
	})
}
