//go:build !unix

package gocmd

import (
	"errors"
	"os"
)

// CanBecome says that this system lacks [Become].
const CanBecome = false

var relayed = []os.Signal{os.Interrupt}

// Become needs Unix's exec.
func Become(command []string, pidFile string) error { return errors.ErrUnsupported }

// fromTerminal is true, since a console interrupts all of its processes.
func fromTerminal(os.Signal) bool { return true }
