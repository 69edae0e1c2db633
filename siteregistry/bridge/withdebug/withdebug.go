// Package withdebug is what the flag -luadebug adds to a program. It keeps the program
// from starting until a debugger has set its breakpoints.
package withdebug

import (
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/luaweave/luaweave/internal/runtime/debugger"
)

// variable has the address, which the luaweave command has checked.
const variable = "LUAWEAVE_DEBUG"

func init() {
	address := os.Getenv(variable)
	if address == "" {
		return
	}
	os.Unsetenv(variable) // a test may start its own binary again
	listener, err := net.Listen("tcp", address)
	if err != nil {
		fail(err)
	}
	fmt.Fprintln(os.Stderr, "luaweave: waiting for a debugger at", listener.Addr())
	ready := make(chan struct{})
	go func() { fail(debugger.Serve(listener, sync.OnceFunc(func() { close(ready) }))) }()
	<-ready
}

func fail(err error) {
	fmt.Fprintln(os.Stderr, "luaweave: -luadebug:", err)
	os.Exit(1)
}
