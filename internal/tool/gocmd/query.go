package gocmd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Output runs the go command, with env added to the environment, and returns
// what it prints. If the command fails, the error is its own message.
//
// The user's GOFLAGS are meant for their build, and do not apply: a caller passes
// those that it needs, which [Line.Select] gives.
func Output(env []string, args ...string) ([]byte, error) {
	// An empty value would leave in force what go env -w has stored.
	return output(append([]string{"GOFLAGS= "}, env...), args...)
}

func output(env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if message := strings.TrimSpace(stderr.String()); err != nil && message != "" {
		return nil, errors.New(message)
	}
	return out, err
}

// Records runs a go command that prints a stream of JSON values.
func Records[T any](env []string, args ...string) ([]*T, error) {
	out, err := Output(env, args...)
	if err != nil {
		return nil, err
	}
	var records []*T
	for stream := json.NewDecoder(bytes.NewReader(out)); stream.More(); {
		record := new(T)
		if err := stream.Decode(record); err != nil {
			return nil, fmt.Errorf("reading the output of go %s: %w", args[0], err)
		}
		records = append(records, record)
	}
	return records, nil
}

// Env holds the go command's settings.
type Env struct {
	GOOS, GOARCH, GOFLAGS string
	CgoEnabled            string `json:"CGO_ENABLED"`
	CC, GOMOD             string
}

// ReadEnv asks the go command for its settings, which go env -w may have made.
func ReadEnv() (*Env, error) {
	out, err := output(nil, "env", "-json", "GOOS", "GOARCH", "GOFLAGS", "CGO_ENABLED", "CC", "GOMOD")
	if err != nil {
		return nil, err
	}
	env := new(Env)
	return env, json.Unmarshal(out, env)
}

// PkgConfig returns the go command's pkg-config. It is not in Env, because the
// go command runs the C compiler before it answers.
func PkgConfig() (string, error) {
	out, err := Output(nil, "env", "PKG_CONFIG")
	return string(bytes.TrimSpace(out)), err
}

// A Module is a module as go list describes it.
type Module struct {
	Path, Version, Dir, GoMod, GoVersion string
	Main                                 bool
	Replace                              *Module
}

// MainModules returns the main module, or those of the workspace.
func MainModules(flags []string) ([]*Module, error) {
	return Records[Module](nil, append([]string{"list", "-m", "-json"}, flags...)...)
}

// ToolchainTags returns the build tags that the go command sets by itself, other
// than the platform's: those of releases, experiments and processor levels.
func ToolchainTags() ([]string, error) {
	out, err := Output(nil, "list", "-find", "-f", `{{join context.ReleaseTags " "}} {{join context.ToolTags " "}}`, "unsafe")
	return strings.Fields(string(out)), err
}
