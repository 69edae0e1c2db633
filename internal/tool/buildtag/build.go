package buildtag

import (
	"fmt"
	"go/build"
	"go/version"
	"slices"
	"strings"
	"sync"

	"github.com/luaweave/luaweave/internal/tool/gocmd"
)

// never is the tag that, by convention, no build sets.
const never = "ignore"

// oldestRelease is the first Go that can build luaweave's run time.
const oldestRelease = "go1.26"

// maxTags bounds the search, which tries every combination of a constraint's tags.
const maxTags = 12

// A Build is a configuration of the go command.
type Build struct {
	OS, Arch string
	Cgo      bool
	Tags     []string // those of later releases and of experiments too
}

// Env returns the environment that selects b, but for its tags.
func (b Build) Env() []string {
	cgo := "0"
	if b.Cgo {
		cgo = "1"
	}
	return []string{"GOOS=" + b.OS, "GOARCH=" + b.Arch, "CGO_ENABLED=" + cgo}
}

// String returns b as a command line would select it.
func (b Build) String() string {
	text := "GOOS=" + b.OS + " GOARCH=" + b.Arch
	if len(b.Tags) > 0 {
		text += " -tags=" + strings.Join(b.Tags, ",")
	}
	return text
}

// Satisfies reports whether b builds a file with the constraint x.
func (b Build) Satisfies(x Expr) bool { return x == nil || x.Eval(b.has) }

func (b Build) has(tag string) bool {
	switch {
	case tag == "cgo":
		return b.Cgo
	case version.Lang(tag) == tag:
		return slices.ContainsFunc(append([]string{oldestRelease}, b.Tags...), func(set string) bool { return version.Compare(set, tag) >= 0 })
	}
	return slices.Contains(b.Tags, tag) || implied(b.OS, b.Arch, tag)
}

var impliedTags sync.Map // of [3]string to bool

// implied reports whether a port sets a tag.
func implied(os, arch, tag string) bool {
	key := [...]string{os, arch, tag}
	set, ok := impliedTags.Load(key)
	if !ok {
		set = matches(build.Context{GOOS: os, GOARCH: arch, Compiler: "gc"}, "p.go", "//go:build "+tag)
		impliedTags.Store(key, set)
	}
	return set.(bool)
}

// isPlatform reports whether a tag follows from GOOS and GOARCH.
func isPlatform(tag string) bool {
	return tag == "unix" || !strings.ContainsAny(tag, "_.") && len(fromName("p_"+tag+".go")) > 0
}

// settable reports whether builds for one port can differ in a tag.
func settable(tag string) bool {
	return !isPlatform(tag) && !slices.Contains([]string{never, "gc", "gccgo"}, tag)
}

// tags returns the distinct tags of x.
func tags(x Expr) (all []string) {
	if x != nil {
		x.Eval(func(tag string) bool { // Eval visits every tag
			if !slices.Contains(all, tag) {
				all = append(all, tag)
			}
			return false
		})
	}
	return all
}

// OnPlatform reports whether x depends on GOOS and GOARCH alone.
func OnPlatform(x Expr) bool { return len(slices.DeleteFunc(tags(x), isPlatform)) == 0 }

// OnToolchain reports whether x may depend on a tag that the go command sets by
// itself, as it does go1.27, goexperiment.jsonv2 and amd64.v3.
func OnToolchain(x Expr) bool { return strings.Contains(String(x), ".") }

// ports returns a build for each port that Go supports, the commonest first.
var ports = sync.OnceValues(func() ([]Build, error) {
	out, err := gocmd.Output(nil, "tool", "dist", "list")
	names := append([]string{"linux/amd64", "windows/amd64", "darwin/arm64"}, strings.Fields(string(out))...)
	var builds []Build
	for _, name := range names {
		os, arch, _ := strings.Cut(name, "/")
		builds = append(builds, Build{OS: os, Arch: arch})
	}
	return builds, err
})

// Find returns a build that satisfies x, and whether there is one.
func Find(x Expr) (Build, bool, error) {
	candidates, err := ports()
	if err != nil {
		return Build{}, false, err
	}
	free := slices.DeleteFunc(tags(x), func(tag string) bool { return !settable(tag) })
	if len(free) > maxTags {
		return Build{}, false, fmt.Errorf("one declaration depends on %d build tags (%s); the limit is %d",
			len(free), strings.Join(free, ", "), maxTags)
	}
	for set := range 1 << len(free) {
		for _, b := range candidates {
			for i, tag := range free {
				switch {
				case set>>i&1 == 0:
				case tag == "cgo":
					b.Cgo = true
				default:
					b.Tags = append(b.Tags, tag)
				}
			}
			if b.Satisfies(x) {
				return b, true, nil
			}
		}
	}
	return Build{}, false, nil
}

// Region returns the constraint of the builds that agree with b on each of the
// terms. It leaves out negations that the rest implies: on Linux, the region for
// "linux" and "windows" is just "linux".
func (b Build) Region(terms []Expr) (Expr, error) {
	var holds, fails []Expr
	for _, term := range Sorted(terms) {
		if b.Satisfies(term) {
			holds = append(holds, term)
		} else {
			fails = append(fails, term)
		}
	}
	for _, term := range fails {
		_, possible, err := Find(And(And(holds...), term))
		if err != nil {
			return nil, err
		}
		if possible {
			holds = append(holds, Not(term))
		}
	}
	return And(holds...), nil
}
