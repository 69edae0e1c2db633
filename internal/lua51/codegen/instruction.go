package codegen

import lua "github.com/yuin/gopher-lua"

// An Instruction is one word of a function's code, in gopher-lua's layout.
type Instruction uint32

const (
	// Constant is set in an operand B or C that indexes the constants rather
	// than the registers.
	Constant = 1 << 8
	// ListBatch is the number of items that one OP_SETLIST stores.
	ListBatch = 50

	maxBC   = 1<<9 - 1
	maxBx   = 1<<18 - 1
	maxJump = maxBx / 2
)

// Op returns the operation, one of the lua.OP constants.
func (i Instruction) Op() int { return int(i >> 26) }

// A returns the operand that is usually the destination register.
func (i Instruction) A() int { return int(i >> 18 & 0xff) }

// B returns the first source operand.
func (i Instruction) B() int { return int(i & maxBC) }

// C returns the second source operand.
func (i Instruction) C() int { return int(i >> 9 & maxBC) }

// Bx returns B and C as one operand.
func (i Instruction) Bx() int { return int(i & maxBx) }

// Jump returns the distance of a jump, from the next instruction.
func (i Instruction) Jump() int { return i.Bx() - maxJump }

// Encode returns an instruction. A wide operand Bx is passed as b.
func Encode(op, a, b, c int) Instruction {
	return Instruction(op)<<26 | Instruction(a<<18|c<<9|b)
}

func (f *function) pc() int { return len(f.proto.Code) }

func (f *function) emitWord(word uint32) {
	f.proto.Code = append(f.proto.Code, word)
	f.proto.DbgSourcePositions = append(f.proto.DbgSourcePositions, f.line)
}

// emit appends an instruction and returns its position.
func (f *function) emit(op, a, b, c int) int {
	f.poll()
	f.emitWord(uint32(Encode(op, a, b, c)))
	return f.pc() - 1
}

func (f *function) move(to, from int) {
	if to != from {
		f.emit(lua.OP_MOVE, to, from, 0)
	}
}

// jump emits a jump, to be aimed later.
func (f *function) jump() int { return f.emit(lua.OP_JMP, 0, 0, 0) }

// aim makes the given jumps lead to the instruction at target.
func (f *function) aim(target int, jumps ...int) {
	for _, pc := range jumps {
		distance := target - (pc + 1)
		if distance < -maxJump || distance > maxJump {
			f.errorf("control structure too long")
		}
		f.proto.Code[pc] |= uint32(distance + maxJump)
	}
}

// land makes the given jumps lead to the next instruction.
func (f *function) land(jumps ...int) { f.aim(f.pc(), jumps...) }
