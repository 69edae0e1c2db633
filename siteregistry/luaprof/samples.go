package luaprof

import (
	"encoding/binary"
	"io"
	"sync"
	"time"

	"github.com/google/pprof/profile"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/inspect"
)

// maxFrames is how many of a stack's innermost a sample has.
const maxFrames = 128

type function struct {
	name, file string
	first      int
}

type location struct {
	function
	line int
}

// samples is a profile that grows, in which each stack appears once.
type samples struct {
	mu        sync.Mutex
	began     time.Time
	profile   *profile.Profile
	functions map[function]*profile.Function
	locations map[location]*profile.Location
	stacks    map[string]*profile.Sample // by the IDs of their locations
}

func newSamples() *samples {
	now, wall := time.Now(), &profile.ValueType{Type: "wall", Unit: "nanoseconds"}
	return &samples{
		began: now,
		profile: &profile.Profile{
			SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, wall},
			PeriodType: wall, Period: int64(period), TimeNanos: now.UnixNano(),
			// This tells pprof that it need look for no binary.
			Mapping: []*profile.Mapping{{ID: 1, File: "Lua", HasFunctions: true, HasFilenames: true, HasLineNumbers: true}},
		},
		functions: map[function]*profile.Function{},
		locations: map[location]*profile.Location{},
		stacks:    map[string]*profile.Sample{},
	}
}

func (s *samples) add(vm *inspect.VM, weight time.Duration) {
	frames := vm.Stack(maxFrames)
	if len(frames) == 0 { // the run time's own Lua was at work, with no script under it
		frames = []inspect.Frame{{Chunk: contract.Prelude}}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var key []byte
	stack := make([]*profile.Location, len(frames))
	for i, frame := range frames {
		stack[i] = s.location(frame)
		key = binary.AppendUvarint(key, stack[i].ID)
	}
	sample := s.stacks[string(key)]
	if sample == nil {
		sample = &profile.Sample{Location: stack, Value: make([]int64, 2)}
		s.stacks[string(key)], s.profile.Sample = sample, append(s.profile.Sample, sample)
	}
	sample.Value[0]++
	sample.Value[1] += int64(weight)
}

func (s *samples) location(frame inspect.Frame) *profile.Location {
	at := location{function{frame.Name(), frame.Chunk, frame.First}, frame.Line}
	if script := frame.Script; script != nil {
		if at.file, at.first = script.File, frame.Function.First; at.file == "" {
			at.file = script.Path
		}
	}
	p := s.profile
	if s.functions[at.function] == nil {
		f := &profile.Function{ID: uint64(len(p.Function) + 1), Name: at.name, Filename: at.file, StartLine: int64(at.first)}
		s.functions[at.function], p.Function = f, append(p.Function, f)
	}
	if s.locations[at] == nil {
		line := profile.Line{Function: s.functions[at.function], Line: int64(at.line)}
		l := &profile.Location{ID: uint64(len(p.Location) + 1), Mapping: p.Mapping[0], Line: []profile.Line{line}}
		s.locations[at], p.Location = l, append(p.Location, l)
	}
	return s.locations[at]
}

func (s *samples) write(w io.Writer) error {
	s.mu.Lock()
	s.profile.DurationNanos = int64(time.Since(s.began))
	finished := s.profile.Copy() // a VM may still be adding its last sample, and w may be slow
	s.mu.Unlock()
	return finished.Write(w)
}
