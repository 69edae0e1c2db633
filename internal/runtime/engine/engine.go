// Package engine is the Lua engine that the build tags choose.
//
// The choice is made with aliases rather than an interface, so the codecs'
// calls into it are direct and can be inlined.
package engine

import "github.com/luaweave/luaweave/internal/runtime/engine/contract"

// A Failure is a call that did not return.
type Failure = contract.Failure[Value]

var _ contract.VM[Value, *Ref, *Chunk, *Suspended] = (*VM)(nil)

// New returns a VM.
func New(config contract.Config) (*VM, error) { return newVM(config) }

// Supports reports the first setting that the engine cannot honour.
func Supports(config contract.Config) error { return supports(config) }

// Compile compiles Lua source for every VM to share. An error reads
// "name:line: message".
func Compile(source []byte, name string) (*Chunk, error) { return compile(source, name) }
