package load

import (
	"encoding/json"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/internal/tool/buildtag"
	"github.com/luaweave/luaweave/internal/tool/disk"
	"github.com/luaweave/luaweave/internal/tool/gocmd"
)

// Foreign loads folders as another build than the user's has them. That may be a
// build by another Go release.
func Foreign(config Config, build buildtag.Build, dirs []string) (*Program, error) {
	scratch, err := os.MkdirTemp("", "luaweave-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	overlay, err := settleToolchainTags(config, build, scratch)
	if err != nil {
		return nil, err
	}
	config.foreign, config.env, config.Arch, config.Patterns = true, build.Env(), build.Arch, dirs
	config.Flags = append(slices.Clone(config.Flags), "-tags="+strings.Join(build.Tags, ","), "-overlay="+overlay)
	return Load(config)
}

var buildLine = regexp.MustCompile(`//go:build .*`)

// settleToolchainTags writes to scratch an overlay for go list, and returns its
// path. No flag clears a tag such as go1.27, so each of the main modules' files
// that asks about one is removed, or loses its constraint, as the build demands.
func settleToolchainTags(config Config, build buildtag.Build, scratch string) (string, error) {
	modules, err := gocmd.MainModules(config.Flags)
	if err != nil {
		return "", err
	}
	replace, copies := disk.Overlay{}, 0
	maps.Copy(replace, config.Overlay)
	for _, m := range modules {
		for _, dir := range walk(m, "all") {
			entries, _ := config.Overlay.ReadDir(dir) // the go command reports what it needs and cannot read
			for name := range entries {
				if filepath.Ext(name) != ".go" {
					continue
				}
				path := filepath.Join(dir, name)
				src, _ := config.Overlay.ReadFile(path)
				file, _ := parser.ParseFile(token.NewFileSet(), path, string(src), parser.ImportsOnly|parser.ParseComments)
				switch constraint := buildtag.Of(name, file); {
				case !buildtag.OnToolchain(constraint):
				case build.Satisfies(constraint):
					copies++
					replace[path] = filepath.Join(scratch, strconv.Itoa(copies))
					if err := os.WriteFile(replace[path], buildLine.ReplaceAll(src, nil), 0o666); err != nil {
						return "", err
					}
				default:
					replace[path] = ""
				}
			}
		}
	}
	text, err := json.Marshal(disk.File{Replace: replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(scratch, "overlay.json")
	return path, os.WriteFile(path, text, 0o666)
}
