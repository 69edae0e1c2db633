package codegen

import (
	"unsafe"

	"github.com/luaweave/luaweave/internal/lua51/value"
)

// An Op is what an instruction does. Below, A, B and C are registers unless they
// are said to count, and K is the constant.
type Op uint8

const (
	Enter      Op = iota // nothing: it stands before a function's code, and after it
	Move                 // A = B
	Load                 // A = K
	LoadNil              // A, ..., B = nil
	GetUpvalue           // A = upvalue N
	SetUpvalue           // upvalue N = A
	GetGlobal            // A = globals[K]
	SetGlobal            // globals[K] = C
	GetIndex             // A = B[C]
	GetItem              // A = B[K], where K is N+1
	GetField             // A = B[K], where K is a short string
	Self                 // A, A+1 = B[K], B
	LongName             // the operation N, whose name K is not short
	SetIndex             // A[B] = C
	SetField             // A[K] = C, where K is a short string
	NewTable             // A = a table of the layout K, with room for N items
	InitField            // the field at position N of the new table A = C
	SetList              // A[N], ... = the B-1 registers after A, or all if B counts 0
	Closure              // A = a function of Protos[N]
	Close                // close the upvalues from A on
	Vararg               // A, ... = B-1 of the variable arguments, or all if B counts 0

	Add // A = B + C
	Sub
	Mul
	Div
	Mod
	Pow
	AddK // A = B + K
	SubK
	MulK
	DivK
	ModK
	KAdd // A = K + B
	KSub
	KMul
	KDiv
	Negate // A = -B
	Not    // A = not B
	Length // A = #B
	Concat // A = B .. ... .. C

	Jump       // go N instructions on
	Loop       // likewise, but backwards, which is where a script is interrupted
	JumpIf     // if A, jump
	JumpUnless // if not A, jump
	Equal      // if (A == B) == (C counts 1), jump
	Less
	LessEqual
	EqualK // likewise, with K for B
	LessK
	LessEqualK
	GreaterK
	GreaterEqualK

	ForPrepare // check the index, limit and step from A on, and jump
	ForLoop    // take a step; if in range, set A+3 and jump
	ForIn      // A+3, ... = C results of A(A+1, A+2)
	ForInLoop  // if A+3 is not nil, A+2 = A+3 and jump
	Call       // A, ... = C-1 results of A with B-1 arguments; a count of 0 means all
	TailCall   // likewise in place of the running function, which loses N levels
	Return     // return B-1 registers from A on, or all if B counts 0
	ReturnOne  // return A, from a function whose locals no closure holds
	ReturnNone // likewise with no result
)

// An Operand is a register or a count. It is kept as an offset in bytes.
type Operand uint16

// N returns the number of the register, or the count.
func (o Operand) N() int { return int(o) / value.Size }

// Count returns n as an Operand.
func Count(n int) Operand { return Operand(n * value.Size) }

// All is a number of values that only the run will tell.
const All = -1

// An Instruction is one step of a function.
type Instruction struct {
	Op      Op
	Live    uint8 // the registers from this one on hold nothing that matters
	A, B, C Operand
	N       int32
	Line    int32
	K       value.Value
}

// InstructionSize is the number of bytes in an Instruction.
const InstructionSize = int(unsafe.Sizeof(Instruction{}))

// IsGlue reports whether in only joins statements, and so belongs to no line that
// could be said to have run.
func (in *Instruction) IsGlue() bool {
	return in.Op == Close || (in.Op == Jump || in.Op == Loop) && in.C == 0 && in.N != 0
}

func (f *function) pc() int { return len(f.proto.Code) }

// emit appends an instruction and returns its position.
func (f *function) emit(op Op, a, b, c int) int {
	f.poll()
	f.proto.Code = append(f.proto.Code, Instruction{
		Op: op, Live: uint8(f.free), A: Count(a), B: Count(b), C: Count(c), Line: int32(f.line),
	})
	return f.pc() - 1
}

// emitK is emit for an instruction with a constant.
func (f *function) emitK(op Op, a, b, c int, k value.Value) int {
	pc := f.emit(op, a, b, c)
	in := &f.proto.Code[pc]
	if in.K = k; k.IsLongString() && (op == GetGlobal || op == SetGlobal || op == Self) {
		in.Op, in.N = LongName, int32(op)
	}
	return pc
}

// setN completes the last instruction.
func (f *function) setN(n int) { f.proto.Code[f.pc()-1].N = int32(n) }

func (f *function) move(to, from int) {
	if to != from {
		f.emit(Move, to, from, 0)
	}
}

// jump emits a jump, to be aimed later.
func (f *function) jump() int { return f.emit(Jump, 0, 0, 0) }

// jumpStmt is jump for a break or a goto.
func (f *function) jumpStmt() int { return f.emit(Jump, 0, 0, 1) }

// aim makes the given jumps lead to the instruction at target. Of those that lead
// backwards, none has a condition unless it is a for loop's.
func (f *function) aim(target int, jumps ...int) {
	for _, pc := range jumps {
		in := &f.proto.Code[pc]
		if in.N = int32(target - pc); in.Op == Jump && target <= pc {
			in.Op = Loop
		}
	}
}

// land makes the given jumps lead to the next instruction.
func (f *function) land(jumps ...int) { f.aim(f.pc(), jumps...) }
