package scripts

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
)

func TestListingFollowsLinksButNoLoop(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"a.lua": {}, "notes.txt": {}, ".git/b.lua": {}, "..data/c.lua": {}, "sub/d.lua": {}}); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"c.lua": "..data/c.lua", "also": "sub", "sub/up": "..", "gone.lua": "nowhere"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Log("this system has no symbolic links:", err)
			return
		}
	}
	l, err := readListing(os.DirFS(dir))
	if got := slices.Sorted(maps.Keys(l.texts)); err != nil || !slices.Equal(got, []string{"a.lua", "also/d.lua", "c.lua", "sub/d.lua"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

// A counted file system tells how many files have been opened.
type counted struct {
	fstest.MapFS
	opened int
}

func (c *counted) Open(name string) (fs.File, error) {
	c.opened++
	return c.MapFS.Open(name)
}

func TestTooMuchTextIsRefusedUnread(t *testing.T) {
	files, text := &counted{MapFS: fstest.MapFS{}}, make([]byte, maxText/16)
	for _, name := range "abcdefghijklmnopq" {
		files.MapFS[string(name)+".lua"] = &fstest.MapFile{Data: text}
	}
	if _, err := readListing(files); err != errTooLarge || files.opened != 0 {
		t.Errorf("got %v, having opened %d files", err, files.opened)
	}
}
