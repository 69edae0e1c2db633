// Package luadebug lets an editor debug the program's Lua, by the Debug Adapter Protocol.
//
// For one run of a program or its tests, the flag -luadebug needs no code. This package
// is for a program that is to be attached to while it runs:
//
//	listener, err := net.Listen("tcp", "127.0.0.1:4711")
//	if err != nil {
//		log.Fatal(err)
//	}
//	go luadebug.Serve(listener)
//
// A client can run any Lua and call any export, and nothing asks who it is. So listen
// only where none but those who may do that can connect.
package luadebug

import (
	"net"

	"github.com/luaweave/luaweave/internal/runtime/debugger"
)

// Serve takes clients, one at a time, and debugs every registry of the process for them.
// Until one attaches, and after it has left, scripts run as they would without it.
//
// Serve returns the listener's error. So to end it, close the listener: any client is
// then disconnected, and a call that was stopped goes on.
func Serve(listener net.Listener) error { return debugger.Serve(listener, nil) }
