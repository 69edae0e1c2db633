package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2/maybe"
	"github.com/luaweave/luaweave/internal/tool/buildtag"
	"github.com/luaweave/luaweave/internal/tool/disk"
	"github.com/luaweave/luaweave/internal/tool/gocmd"
	"github.com/luaweave/luaweave/internal/tool/load"
	"github.com/luaweave/luaweave/internal/tool/overlay"
	"github.com/luaweave/luaweave/weaver"
)

func generate(j *job) error {
	if j.line.Files() {
		return misusef("generate works on whole packages; run\n\tluaweave generate %s", folderPattern(j.line.Packages[0]))
	}
	tags, err := gocmd.ToolchainTags()
	if err != nil {
		return err
	}
	host := buildtag.Build{OS: j.env.GOOS, Arch: j.env.GOARCH, Cgo: j.env.CgoEnabled == "1", Tags: append(tags, j.line.Tags()...)}
	// The files serve every build, so a flag such as -race has no bearing on them.
	config := j.config()
	config.Flags = j.line.Select(append(moduleFlags, "tags", "trimpath")...)
	files, problems, err := weaver.Generate(config, host, j.engine != nil)
	if err != nil {
		return err
	}
	if err := report(problems); err != nil {
		return err
	}
	if j.line.Bool("diff") {
		return showDiff(files, nil)
	}
	return update(files)
}

func folderPattern(file string) string {
	dir := filepath.Dir(file)
	if filepath.IsLocal(dir) && dir != "." {
		return "./" + filepath.ToSlash(dir)
	}
	return dir
}

func weave(j *job) error {
	dir, diff := j.line.Get("o"), j.line.Bool("diff")
	if diff == (dir != "") {
		return misuse("weave needs one of -o and -diff, as in: luaweave weave -o woven ./...")
	}
	program, err := load.Load(j.config())
	if err != nil {
		return err
	}
	if err := report(program.Unmatched); err != nil {
		return err
	}
	files, err := j.weave(program)
	if err != nil {
		return err
	}
	if diff {
		return showDiff(files, j.overlay)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := overlay.Claim(dir); err != nil {
		return err
	}
	return j.overlayOf(files).Write(dir)
}

// current returns the text of the file that is to be replaced, or nil if there
// is none. A checkout may have changed its line endings, which is no difference.
func current(file weaver.File, base disk.Overlay) (text []byte, same bool, err error) {
	text, err = base.ReadFile(file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, file.Source == nil, nil
	}
	return text, file.Source != nil && bytes.Equal(plain(text), plain(file.Source)), err
}

func plain(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
}

// showDiff prints how files differ from what is there, and fails if they do.
func showDiff(files []weaver.File, base disk.Overlay) error {
	var status error
	for _, file := range files {
		old, same, err := current(file, base)
		if err != nil {
			return err
		}
		if same {
			continue
		}
		label := func(side string, text []byte) string {
			if text == nil {
				return "/dev/null"
			}
			return side + "/" + strings.TrimPrefix(filepath.ToSlash(short(file.Path)), "/")
		}
		fmt.Print(udiff.Unified(label("a", old), label("b", file.Source), string(plain(old)), string(plain(file.Source))))
		status = findings
	}
	return status
}

// update writes and removes files. One that is right already keeps its time. If a
// write fails, that file is as it was, and none has been removed.
func update(files []weaver.File) error {
	var leftovers []string
	for _, file := range files {
		_, same, err := current(file, nil)
		switch {
		case err != nil || same:
		case file.Source == nil:
			leftovers = append(leftovers, file.Path)
		default:
			err = maybe.WriteFile(file.Path, file.Source, 0o666)
		}
		if err != nil {
			return fmt.Errorf("updating %s: %w", short(file.Path), err)
		}
	}
	for _, path := range leftovers {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
