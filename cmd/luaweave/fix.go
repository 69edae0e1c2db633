package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/luaweave/luaweave/internal/tool/load"
	"github.com/luaweave/luaweave/weaver"
)

// fixed returns the files as the analyzer's fixes leave them. Of two fixes that
// overlap the first applies, and a file that the user's overlay replaces gets none.
func (j *job) fixed(program *load.Program) ([]weaver.File, error) {
	edits := map[string][]udiff.Edit{}
	for _, p := range program.Roots() {
		for _, problem := range p.Problems {
			if problem.Fix == nil || j.overlay[problem.Fix.Path] != "" {
				continue
			}
			// Replacing a link would part it from the file that it leads to.
			path, err := filepath.EvalSymlinks(problem.Fix.Path)
			if err != nil {
				return nil, err
			}
			if merged, ok := udiff.Merge(edits[path], problem.Fix.Edits); ok {
				edits[path] = merged
			}
		}
	}
	var files []weaver.File
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		text, err := os.ReadFile(path)
		if err == nil {
			text, err = udiff.ApplyBytes(text, edits[path])
		}
		if err != nil {
			return nil, fmt.Errorf("fixing %s: %w", short(path), err)
		}
		files = append(files, weaver.File{Path: path, Source: text})
	}
	return files, nil
}
