package gocmd

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
)

// Run runs a command on this process's standard streams, passes signals on to
// it, and returns its exit status. Death by a signal counts as it does in a shell.
//
// If the command starts a program through [Become] with the same pidFile, the
// signals go to that program instead: go run would not pass them on.
func Run(command []string, pidFile string) (int, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr

	signals := make(chan os.Signal, len(relayed))
	for _, s := range relayed {
		if !signal.Ignored(s) { // as under nohup, which the child must inherit
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)

	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			if !fromTerminal(s) {
				// This fails only if the process has ended, which Wait will tell.
				_ = addressee(cmd.Process, pidFile).Signal(s)
			}
		case err := <-done:
			return exitStatus(err)
		}
	}
}

func addressee(command *os.Process, pidFile string) *os.Process {
	text, _ := os.ReadFile(pidFile) // absent until the program starts
	if pid, err := strconv.Atoi(string(text)); err == nil {
		if program, err := os.FindProcess(pid); err == nil {
			return program
		}
	}
	return command
}

func exitStatus(err error) (int, error) {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return 0, err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}
