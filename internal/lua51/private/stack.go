package private

import (
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// A Stack holds a thread's frames. It starts empty and doubles, and its frames
// never move. Of gopher-lua's own two stacks, one is allocated whole, and the
// other takes 20 KB for a deep limit and unwinds to the wrong frame.
type Stack struct {
	Depth int // the number of frames in use
	Limit int // the depth at which a call raises "stack overflow"

	frames []*Frame
}

// Top returns the innermost frame, or nil.
func (s *Stack) Top() *Frame {
	if s.Depth == 0 {
		return nil
	}
	return s.frames[s.Depth-1]
}

// Add returns a new innermost frame to fill in, or nil if the stack must first
// grow or is at its limit.
func (s *Stack) Add() *Frame {
	if s.Depth >= len(s.frames) || s.Depth >= s.Limit {
		return nil
	}
	s.Depth++
	return s.frames[s.Depth-1]
}

// FreeAll empties the stack and frees its frames.
func (s *Stack) FreeAll() { s.Depth, s.frames = 0, nil }

func (s *Stack) grow() {
	more := make([]Frame, max(len(s.frames), 4))
	for i := range more {
		more[i].Idx = len(s.frames)
		s.frames = append(s.frames, &more[i])
	}
}

// frameStack gives Stack the methods of gopher-lua's callFrameStack. F is its
// callFrame, which only type inference can name.
type frameStack[F any] struct{ Stack }

func newStack[F any](func(*lua.LState) *F) *frameStack[F] { return new(frameStack[F]) }

func (s *frameStack[F]) Push(f F) {
	if s.Depth == len(s.frames) {
		s.grow()
	}
	frame := s.frames[s.Depth]
	*frame = *(*Frame)(unsafe.Pointer(&f))
	frame.Idx = s.Depth
	s.Depth++
}

func (s *frameStack[F]) Pop() *F {
	s.Depth--
	return (*F)(unsafe.Pointer(s.frames[s.Depth]))
}

func (s *frameStack[F]) Last() *F        { return (*F)(unsafe.Pointer(s.Top())) }
func (s *frameStack[F]) At(depth int) *F { return (*F)(unsafe.Pointer(s.frames[depth])) }
func (s *frameStack[F]) Sp() int         { return s.Depth }
func (s *frameStack[F]) SetSp(depth int) { s.Depth = depth }
func (s *frameStack[F]) IsFull() bool    { return s.Depth >= s.Limit }
func (s *frameStack[F]) IsEmpty() bool   { return s.Depth == 0 }
