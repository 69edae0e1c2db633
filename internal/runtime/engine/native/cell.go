//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include "bridge.h"
import "C"

import (
	"time"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/engine/native/abi"
)

// A Value is the position of a cell: among those that Go is making, or among
// those that Lua gave. The zero Value that is read is nil.
type Value uint32

// problemValue is a string that says why the engine itself failed a call.
const problemValue Value = C.LW_PROBLEM_CELL

// A cell is an lw_cell, whose meanings bridge.h gives.
type cell struct {
	head, n uint32
	word    uint64
}

// links is the word of a cell that Lua gave, if that is no number.
type links struct{ first, loan Value }

const cellSize = int(unsafe.Sizeof(cell{}))

func (c *cell) tag() uint32   { return c.head & C.LW_TAG_MASK }
func (c *cell) links() *links { return (*links)(unsafe.Pointer(&c.word)) }

func cellsFor(bytes int) int { return (bytes + cellSize - 1) / cellSize }

func cellsOf(b *C.lw_buffer) []cell { return unsafe.Slice((*cell)(unsafe.Pointer(b.cells)), b.len) }

func bytesOf(cells []cell) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(cells))), len(cells)*cellSize)
}

// C and Go must agree on these: an index other than 0 fails to compile.
func _() {
	var same [1]struct{}
	_ = same[cellSize-C.sizeof_lw_cell]
	_ = same[contract.MaxDepth-C.LW_MAX_DEPTH]
	_ = same[contract.MaxSize-C.LW_MAX_SIZE]
	_ = same[contract.TableSize-C.LW_TABLE_SIZE]
	_ = same[contract.ValueSize-C.LW_VALUE_SIZE]
	_ = same[contract.MaxFrames-C.LW_MAX_FRAMES]
	_ = same[contract.GraceInstructions-C.LW_GRACE_INSTRUCTIONS]
	_ = same[contract.GraceTime-C.LW_GRACE_MILLISECONDS*time.Millisecond]
	_ = same[C.LW_NOTED_RECORD-C.LW_RECORD-(C.LW_NOTED_MAP-C.LW_MAP)]
	_ = same[abi.MaxScalars-C.LW_MAX_SCALARS]
	_ = same[contract.KindNil-C.LW_NIL]
	_ = same[contract.KindBool-C.LW_BOOL]
	_ = same[contract.KindInteger-C.LW_INTEGER]
	_ = same[contract.KindFloat-C.LW_FLOAT]
	_ = same[contract.KindString-C.LW_STRING]
	_ = same[contract.KindTable-C.LW_TABLE]
	_ = same[contract.KindFunction-C.LW_FUNCTION]
	_ = same[contract.KindObject-C.LW_OBJECT]
	_ = same[contract.KindThread-C.LW_THREAD]
	_ = same[contract.KindUserdata-C.LW_USERDATA]
	_ = same[contract.KindTooDeep-C.LW_TOO_DEEP]
	_ = same[contract.KindTooLarge-C.LW_TOO_LARGE]
}
