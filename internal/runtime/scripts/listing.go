package scripts

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unique"
)

const (
	maxText  = 256 << 20 // of all the scripts in a listing
	maxDepth = 64        // of folders, which only links or a made-up file system could pass
)

// A listing is the text of the .lua files in a file system, less the hidden ones. Versions
// that have the same text share it.
type listing struct {
	texts  map[string]unique.Handle[string]
	unread map[string]bool // the files and folders that could not be read
}

var errTooLarge = fmt.Errorf("Options.Scripts has more than %d MiB of .lua files; give it a folder with only the scripts", maxText>>20)

func readListing(files fs.FS) (*listing, error) {
	w := walker{files: files, listing: &listing{texts: map[string]unique.Handle[string]{}, unread: map[string]bool{}}}
	root, _ := fs.Stat(files, ".")
	if w.folder(".", []fs.FileInfo{root}); w.size > maxText {
		return nil, errTooLarge
	}
	room := int64(maxText) // a file may be longer than it said
	for _, name := range w.found {
		text, err := readAtMost(files, name, room+1)
		if room -= int64(len(text)); room < 0 {
			return nil, errTooLarge
		} else if err != nil {
			w.unread[name] = true
		} else {
			w.texts[name] = unique.Make(string(text))
		}
	}
	return w.listing, nil
}

func readAtMost(files fs.FS, name string, limit int64) ([]byte, error) {
	f, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// A walker finds the files. Unlike fs.WalkDir it follows symbolic links, as reading does.
type walker struct {
	*listing
	files fs.FS
	found []string
	size  int64
}

// folder visits one, which is the last of those in above.
func (w *walker) folder(dir string, above []fs.FileInfo) {
	entries, err := fs.ReadDir(w.files, dir)
	if err != nil {
		w.unread[dir] = true
	}
	for _, entry := range entries {
		name, isScript := path.Join(dir, entry.Name()), strings.HasSuffix(entry.Name(), ".lua")
		if strings.HasPrefix(entry.Name(), ".") || entry.Type().IsRegular() && !isScript {
			continue
		}
		info, err := entry.Info()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err = fs.Stat(w.files, name)
		}
		switch {
		case err != nil, len(above) > maxDepth, slices.ContainsFunc(above, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }):
			w.unread[name] = true
		case info.IsDir():
			w.folder(name, append(above, info))
		case isScript && info.Mode().IsRegular():
			w.found, w.size = append(w.found, name), w.size+info.Size()
		}
	}
}

// couldMiss reports whether a file may be there though the listing lacks it.
func (l *listing) couldMiss(name string) bool {
	for ; name != "." && !l.unread[name]; name = path.Dir(name) {
	}
	return l.unread[name]
}
