// Package overlay puts woven files where the go command's -overlay flag can use them.
package overlay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/disk"
	"github.com/luaweave/luaweave/weaver"
)

// Name is that of the file to give to -overlay, in the folder that [Write] fills.
const Name = "overlay.json"

// baseName is that of the file beside it that holds the user's own overlay alone.
const baseName = "base.json"

// fence is a go.mod that keeps a folder out of the module around it, so that
// "./..." does not match the woven copies. It also marks the folder as luaweave's.
const fence = analysis.Header + "\n\nmodule woven\n"

// Unwoven returns the overlay file that the one at path was woven from, or path
// itself if luaweave did not write it. So nothing is ever woven twice.
func Unwoven(path string) string {
	if dir := filepath.Dir(path); filepath.Base(path) == Name && claimed(dir) {
		return filepath.Join(dir, baseName)
	}
	return path
}

func claimed(dir string) bool {
	text, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	return string(text) == fence
}

// Read reads an overlay file, and makes its paths absolute.
func Read(path string) (disk.Overlay, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var doc disk.File
	if err := json.Unmarshal(text, &doc); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	wd, err := os.Getwd()
	absolute := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(wd, path)
	}
	overlay := disk.Overlay{}
	for from, to := range doc.Replace {
		overlay[absolute(from)] = absolute(to)
	}
	return overlay, err
}

// An Overlay is a set of changes to the source tree.
type Overlay struct {
	Files []weaver.File
	Base  disk.Overlay // the user's own, which Files override
	// Trimpath keeps absolute paths out of the files, whose text is part of the
	// binary's build ID.
	Trimpath bool
}

// Write writes the files below dir, which must be absolute, and lists them in [Name].
func (o *Overlay) Write(dir string) error {
	replace := disk.Overlay{}
	maps.Copy(replace, o.Base)
	if err := writeJSON(filepath.Join(dir, baseName), disk.File{Replace: replace}); err != nil {
		return err
	}
	for _, file := range o.Files {
		replace[file.Path] = ""
		if file.Source == nil {
			continue
		}
		actual := copyPath(dir, file)
		replace[file.Path] = actual
		if err := os.MkdirAll(filepath.Dir(actual), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(actual, o.text(file), 0o666); err != nil {
			return err
		}
	}
	return writeJSON(filepath.Join(dir, Name), disk.File{Replace: replace})
}

func copyPath(dir string, file weaver.File) string {
	return filepath.Join(dir, filepath.FromSlash(file.Package), filepath.Base(file.Path))
}

func (o *Overlay) text(file weaver.File) []byte {
	if o.Trimpath {
		return file.Source
	}
	return file.Claimed()
}

// Claim makes dir ready for Write, by removing what an earlier Write put there.
// It refuses a folder that has other contents and was never claimed.
func Claim(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return maybe.WriteFile(filepath.Join(dir, "go.mod"), []byte(fence), 0o666)
	}
	if !claimed(dir) {
		return fmt.Errorf("%s holds files that luaweave did not write; name a new or empty folder", dir)
	}

	old, err := Read(filepath.Join(dir, Name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, actual := range old {
		if !strings.HasPrefix(actual, dir+string(filepath.Separator)) {
			continue
		}
		if err := os.Remove(actual); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "\t")
	if err != nil {
		return err
	}
	return maybe.WriteFile(path, append(text, '\n'), 0o666)
}
