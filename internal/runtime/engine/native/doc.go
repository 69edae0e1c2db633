// Package native is the engine for Lua 5.4 and LuaJIT, through cgo.
//
// Go never calls Lua's API. It writes a call's values as a flat message of
// cells, and crosses into C once. There a stub builds the Lua values, calls,
// and copies the results to a buffer, as far as their shapes say, where Go then
// reads them. A call from Lua to Go is the same in reverse, but is no cgo callback:
// Lua runs on a C stack of its own, which it leaves as it is while the cgo call
// returns, and Go enters again with the results.
//
// So no Lua error unwinds a Go frame, and a call that waits in Go holds no OS
// thread. Each side knows the other's values by number.
package native
