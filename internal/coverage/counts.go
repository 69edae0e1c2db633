// Package coverage counts how often scripts' statements run, and reports it as LCOV.
//
// A Go program has no last word, so its counters are files that it maps into memory.
// They are complete however it ends, and the luaweave command adds them up.
package coverage

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/luaweave/luaweave/internal/outline"
)

// Variable is the environment's name for the folder of counters.
const Variable = "LUAWEAVE_COVER"

// A file of counters has their number, the counters, and then its Script as JSON.
const (
	suffix   = ".counts"
	wordSize = 8
)

// A Script is what one file of counters is about.
type Script struct {
	Name   string // as messages have it
	File   string // as scripts.Origin has it
	Source []byte
}

// Counters are those of one script: one for each function, and then one for each line.
type Counters struct {
	words     []atomic.Uint64
	functions int
}

func size(o *outline.Outline) int {
	if len(o.Lines) == 0 {
		return len(o.Functions)
	}
	return len(o.Functions) + o.Lines[len(o.Lines)-1]
}

// Create makes a file of counters in dir. It stays mapped until the process ends.
func Create(dir string, s Script, o *outline.Outline) (*Counters, error) {
	about, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	n := size(o)
	data := make([]byte, wordSize*(1+n))
	binary.NativeEndian.PutUint64(data, uint64(n))

	// It gets its suffix once it is whole, in case the process ends meanwhile.
	f, err := os.CreateTemp(dir, "")
	if err != nil {
		return nil, err
	}
	_, err = f.Write(append(data, about...))
	path := f.Name() + fmt.Sprint("-", os.Getpid(), "-", created.Add(1), suffix)
	if err := errors.Join(err, f.Close(), os.Rename(f.Name(), path)); err != nil {
		return nil, err
	}
	if f, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	defer f.Close()
	memory, err := mapFile(f, len(data))
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", path, err)
	}
	return &Counters{unsafe.Slice((*atomic.Uint64)(memory), 1+n)[1:], len(o.Functions)}, nil
}

var created atomic.Int64

// Unreported returns counters that are in no file.
func Unreported(o *outline.Outline) *Counters {
	return &Counters{make([]atomic.Uint64, size(o)), len(o.Functions)}
}

// Call counts a call of a function.
func (c *Counters) Call(f *outline.Function) { c.words[f.Index].Add(1) }

// Reach counts the statement that begins on a line.
func (c *Counters) Reach(line int) { c.words[c.functions+line-1].Add(1) }

// A Run is what one process counted of one script.
type Run struct {
	Script
	counts []uint64
}

// Read reads the files of counters in dir.
func Read(dir string) ([]Run, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var runs []Run
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), suffix) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		run := Run{counts: make([]uint64, binary.NativeEndian.Uint64(data))}
		n, err := binary.Decode(data[wordSize:], binary.NativeEndian, run.counts)
		if err = errors.Join(err, json.Unmarshal(data[wordSize+n:], &run.Script)); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		runs = append(runs, run)
	}
	return runs, nil
}
