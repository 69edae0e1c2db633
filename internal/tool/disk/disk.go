// Package disk reads the source tree as the go command does under -overlay.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// An Overlay maps absolute paths to the files that stand in for them, or to ""
// for a file that is deleted. With a nil one, its methods see the disk as it is.
type Overlay map[string]string

// A File is the JSON that -overlay names.
type File struct{ Replace Overlay }

// ReadFile reads a file.
func (o Overlay) ReadFile(path string) ([]byte, error) {
	if actual, ok := o[path]; ok {
		path = actual
	}
	return os.ReadFile(path)
}

// ReadDir returns the type bits of each entry of a folder, by its name.
func (o Overlay) ReadDir(dir string) (map[string]fs.FileMode, error) {
	entries, err := os.ReadDir(dir)
	modes := map[string]fs.FileMode{}
	for _, entry := range entries {
		modes[entry.Name()] = entry.Type()
	}
	for path, actual := range o {
		rest, inside := strings.CutPrefix(path, dir+string(filepath.Separator))
		switch name, _, deeper := strings.Cut(rest, string(filepath.Separator)); {
		case !inside:
		case actual == "":
			delete(modes, rest)
		case deeper:
			modes[name] = fs.ModeDir
		default:
			modes[name] = 0
		}
	}
	if len(modes) > 0 && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return modes, err
}

// Stat returns the type bits of what a path leads to.
func (o Overlay) Stat(path string) (fs.FileMode, error) { return o.mode(path, os.Stat) }

// Lstat is like Stat, but does not follow a last symbolic link.
func (o Overlay) Lstat(path string) (fs.FileMode, error) { return o.mode(path, os.Lstat) }

// Exists reports whether a path leads to anything.
func (o Overlay) Exists(path string) bool {
	_, err := o.Stat(path)
	return err == nil
}

func (o Overlay) mode(path string, stat func(string) (fs.FileInfo, error)) (fs.FileMode, error) {
	if actual, ok := o[path]; ok {
		path, stat = actual, os.Stat
	}
	info, err := stat(path)
	if err == nil {
		return info.Mode().Type(), nil
	}
	for added, actual := range o {
		if path != "" && actual != "" && strings.HasPrefix(added, path+string(filepath.Separator)) {
			return fs.ModeDir, nil
		}
	}
	return 0, err
}
