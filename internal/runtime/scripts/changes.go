package scripts

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/outline"
	"github.com/luaweave/luaweave/internal/script"
)

// CheckChanges reads the library, and reports the scripts that do not compile: those that
// old has used, and those that are new or changed. Of the latter it passes over one that is
// only required under a condition, since that may be meant for another engine.
func (l *Library) CheckChanges(ctx context.Context, old *Library) error {
	if err := l.Read(ctx); err != nil {
		return err
	}
	before, used := old.contents()
	broken, compiled := map[string]error{}, map[string]bool{} // by their text, so that each is told once
	for module, lifetime := range used {
		if s, err := l.Find(ctx, module, lifetime); err != nil {
			broken[err.Error()] = err
		} else if s != nil {
			compiled[s.Path] = true
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	var optional map[string]bool
	for path, text := range l.listing.texts {
		if compiled[path] || text == before.texts[path] || !isScript(path) {
			continue
		}
		if _, err := Compile(path, []byte(text.Value())); err != nil {
			if optional == nil {
				optional = l.onlyUnderConditions()
			}
			if !optional[path] {
				broken[err.Error()] = err
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	var errs []error
	for _, text := range slices.Sorted(maps.Keys(broken)) {
		errs = append(errs, broken[text])
	}
	return errors.Join(errs...)
}

func isScript(path string) bool {
	return strings.HasSuffix(path, ".lua") && !strings.HasSuffix(path, script.TestSuffix) && !strings.HasSuffix(path, script.DefinitionSuffix)
}

// contents returns the text that the library has read, and the modules that it keeps.
func (l *Library) contents() (read listing, used map[string]Lifetime) {
	l.mu.Lock()
	defer l.mu.Unlock()
	used = map[string]Lifetime{}
	for module := range l.cached.All() {
		used[module] = Cached
	}
	for module := range l.byModule {
		used[module] = Lasting
	}
	if l.listing != nil {
		read = *l.listing
	}
	return read, used
}

// onlyUnderConditions returns the paths of the scripts that are reached only by way of a
// guarded require, starting from those that nothing requires.
func (l *Library) onlyUnderConditions() map[string]bool {
	requires := l.requires()
	locate := func(r outline.Require) string {
		paths := append(script.Paths(r.Module), "")
		return paths[slices.IndexFunc(paths, func(path string) bool { _, ok := requires[path]; return ok || path == "" })]
	}
	required := map[string]bool{}
	for _, list := range requires {
		for _, r := range list {
			required[locate(r)] = true
		}
	}
	optional := map[string]bool{} // false for one that is sure to be reached
	var reach func(path string, guarded bool)
	reach = func(path string, guarded bool) {
		if was, seen := optional[path]; !seen || was && !guarded {
			optional[path] = guarded
			for _, r := range requires[path] {
				reach(locate(r), guarded || r.Guarded)
			}
		}
	}
	for path := range requires {
		if !required[path] {
			reach(path, false)
		}
	}
	return optional
}

// requires returns those of every script, by its path.
func (l *Library) requires() map[string][]outline.Require {
	all := map[string][]outline.Require{}
	add := func(path string, file []byte) {
		if isScript(path) {
			all[path] = outline.Of(script.Source(file)).Requires
		}
	}
	for _, e := range l.embedded() {
		_ = fs.WalkDir(e.Files, ".", func(path string, _ fs.DirEntry, _ error) error { // what is embedded can be read
			file, _ := fs.ReadFile(e.Files, path)
			add(path, file)
			return nil
		})
	}
	for path, text := range l.listing.texts {
		add(path, []byte(text.Value()))
	}
	return all
}
