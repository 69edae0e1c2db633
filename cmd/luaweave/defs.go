package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/defs"
	"github.com/luaweave/luaweave/weaver"
)

func writeDefs(j *job) error {
	dir := j.line.Get("o")
	if dir == "" {
		return misuse("defs needs a folder, as in: luaweave defs -o types ./...")
	}
	roots, err := j.roots()
	if err != nil {
		return err
	}
	var models []*analysis.Package
	for _, p := range roots {
		for _, unit := range p.Units() {
			models = append(models, unit.Package)
		}
	}
	texts := defs.Files(models)

	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".d.lua") {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		switch ours := len(text) == 0 || bytes.HasPrefix(plain(text), []byte(defs.Header)); {
		case err != nil:
			return err
		case ours && texts[name] == nil:
			texts[name] = nil // a leftover
		case !ours && texts[name] != nil:
			return fmt.Errorf("%s was not written by luaweave; move it, or name another folder", filepath.Join(dir, name))
		}
	}

	var files []weaver.File
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		files = append(files, weaver.File{Path: filepath.Join(dir, name), Source: texts[name]})
	}
	if err := update(files); err != nil || !j.line.Bool("luarc") {
		return err
	}
	var engine string
	if j.engine != nil {
		engine = j.engine.Name
	}
	return printJSON(defs.Luarc(engine, dir))
}
