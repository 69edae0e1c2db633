//go:build unix

package gocmd

import (
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// CanBecome says that this system has [Become].
const CanBecome = true

var relayed = []os.Signal{
	syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2,
}

// Become writes this process's ID to pidFile, and replaces the process with the command.
func Become(command []string, pidFile string) error {
	if err := os.WriteFile(pidFile, []byte(strconv.Itoa(os.Getpid())), 0o666); err != nil {
		return err
	}
	return syscall.Exec(command[0], command, os.Environ())
}

// fromTerminal reports whether s is taken to be a key press. The terminal sends
// those to the whole process group, and a second Ctrl-C often means "abort".
func fromTerminal(s os.Signal) bool {
	if s != syscall.SIGINT && s != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	group, _ := unix.Getpgid(0)
	return err == nil && foreground == group
}
