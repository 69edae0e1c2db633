// Package gocmd reads command lines the way the go command does, and runs it.
package gocmd

import (
	"fmt"
	"slices"
	"strings"
)

// valued holds the flags that take their value from the next argument when they
// have no "=". It decides where the packages of a command line begin.
var valued = strings.Fields(`
	C asmflags buildmode compiler covermode coverpkg debug-actiongraph debug-runtime-trace debug-trace
	exec gccgoflags gcflags installsuffix ldflags mod modfile o overlay p pgo pkgdir tags toolexec

	bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile fuzz fuzzminimizetime
	fuzztime list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir parallel run
	shuffle skip timeout trace vet

	luacover luadebug

	c printf.funcs unusedresult.funcs unusedresult.stringmethods vettool`)

// testSwitches holds the other flags that go test knows. One that it does not
// know is for the test binary, and ends the packages.
var testSwitches = strings.Fields(`
	a artifacts asan benchmem buildvcs c cover failfast fullpath json linkshared modcacherw msan n
	native race short trimpath v work x`)

// A Flag is one flag of a command line.
type Flag struct {
	Name  string // without dashes; empty for an argument that is not a flag
	Value string // "true" for a switch
	words []string
}

// A Line is a command line of go build, run, test, install or vet.
type Line struct {
	Verb     string
	Packages []string // patterns, or the files of one package

	before, after []Flag // either side of Packages
	defaults      []Flag // from GOFLAGS
}

// Parse reads the arguments that follow the verb. It checks only their shape:
// whether a flag exists is left to the caller, or to the go command.
func Parse(verb string, args []string) (*Line, error) {
	l := &Line{Verb: verb}
	for len(args) > 0 && isFlag(args[0]) && args[0] != "--" {
		f, err := l.flag(args)
		if err != nil {
			return nil, err
		}
		if verb == "test" && !knownToTest(f.Name) {
			break
		}
		l.before, args = append(l.before, f), args[len(f.words):]
	}
	if len(args) > 0 && args[0] == "--" && verb != "test" {
		args = args[1:]
	}

	n := len(args)
	switch {
	case verb == "run" && n > 0 && !isGoFile(args[0]):
		n = 1
	case verb == "run":
		n = prefix(args, isGoFile)
	case verb == "test":
		n = prefix(args, func(arg string) bool { return !isFlag(arg) })
	default:
		if i := slices.IndexFunc(args, isFlag); i >= 0 {
			return nil, fmt.Errorf("%s must come before the packages", args[i])
		}
	}
	l.Packages, args = slices.Clone(args[:n]), args[n:]

	if verb == "test" {
		return l, l.parseTestFlags(args)
	}
	l.after = []Flag{{words: args}}
	return l, nil
}

// parseTestFlags reads what follows the packages of go test, which goes on
// looking for its own flags up to the first plain argument.
func (l *Line) parseTestFlags(args []string) error {
	wantsValue := false
	for len(args) > 0 && !slices.Contains([]string{"--", "-args", "--args"}, args[0]) {
		f := Flag{words: args[:1]}
		if isFlag(args[0]) {
			var err error
			if f, err = l.flag(args); err != nil {
				return err
			}
		} else if !wantsValue {
			break
		}
		wantsValue = f.Name != "" && !knownToTest(f.Name) && !strings.Contains(args[0], "=")
		l.after, args = append(l.after, f), args[len(f.words):]
	}
	l.after = append(l.after, Flag{words: args})
	return nil
}

// flag reads the flag that args begin with.
func (l *Line) flag(args []string) (Flag, error) {
	name, value, joined := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
	if l.Verb == "test" && knownToTest(strings.TrimPrefix(name, "test.")) {
		name = strings.TrimPrefix(name, "test.")
	}
	takesValue := slices.Contains(valued, name) && !(name == "c" && l.Verb == "test") ||
		name == "native" && l.Verb != "generate"
	switch {
	case joined:
		return Flag{name, value, args[:1]}, nil
	case !takesValue:
		return Flag{name, "true", args[:1]}, nil
	case len(args) == 1:
		return Flag{}, fmt.Errorf("-%s needs a value", name)
	}
	return Flag{name, args[1], args[:2]}, nil
}

// SetDefaults supplies the value of GOFLAGS, which the line's own flags override.
func (l *Line) SetDefaults(goflags string) {
	l.defaults = nil
	for _, word := range Split(goflags) {
		if f, err := l.flag([]string{word}); err == nil {
			l.defaults = append(l.defaults, f)
		}
	}
}

// Flags returns the flags that come before the packages.
func (l *Line) Flags() []Flag { return l.before }

// Get returns the value that a flag ends up with, or "" if it is not set.
func (l *Line) Get(name string) string {
	for _, f := range slices.Backward(slices.Concat(l.defaults, l.before, l.after)) {
		if f.Name == name {
			return f.Value
		}
	}
	return ""
}

// Bool reports whether a switch is on.
func (l *Line) Bool(name string) bool {
	return slices.Contains([]string{"1", "t", "true"}, strings.ToLower(l.Get(name)))
}

// Set gives a flag a value, in place of any that it had.
func (l *Line) Set(name, value string) {
	l.Delete(name)
	l.before = append(l.before, Flag{name, value, []string{"-" + name + "=" + value}})
}

// Delete removes a flag from the line.
func (l *Line) Delete(name string) {
	named := func(f Flag) bool { return f.Name == name }
	l.before, l.after = slices.DeleteFunc(l.before, named), slices.DeleteFunc(l.after, named)
}

// Tags returns the build tags that -tags sets.
func (l *Line) Tags() []string {
	return strings.FieldsFunc(l.Get("tags"), func(r rune) bool { return r == ',' || r == ' ' })
}

// Files reports whether the line names Go files, not packages.
func (l *Line) Files() bool { return len(l.Packages) > 0 && isGoFile(l.Packages[0]) }

// Cover reports whether the line builds with coverage.
func (l *Line) Cover() bool {
	return l.Bool("cover") || l.Get("covermode")+l.Get("coverpkg")+l.Get("coverprofile") != ""
}

// Select returns those of the named flags that are set, GOFLAGS included, as arguments.
func (l *Line) Select(names ...string) []string {
	var args []string
	for _, f := range slices.Concat(l.defaults, l.before, l.after) {
		if slices.Contains(names, f.Name) {
			args = append(args, "-"+f.Name+"="+f.Value)
		}
	}
	return args
}

// Args returns the arguments for the go command, the verb first.
func (l *Line) Args() []string {
	args := []string{l.Verb}
	for _, f := range slices.Concat(l.before, []Flag{{words: l.Packages}}, l.after) {
		args = append(args, f.words...)
	}
	return args
}

func knownToTest(name string) bool {
	return slices.Contains(valued, name) || slices.Contains(testSwitches, name)
}

func isFlag(arg string) bool   { return len(arg) > 1 && arg[0] == '-' }
func isGoFile(arg string) bool { return strings.HasSuffix(arg, ".go") }

// prefix counts the leading arguments that satisfy ok.
func prefix(args []string, ok func(string) bool) int {
	n := 0
	for n < len(args) && ok(args[n]) {
		n++
	}
	return n
}
