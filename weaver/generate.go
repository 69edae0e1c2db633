package weaver

import (
	"fmt"
	"slices"

	"github.com/luaweave/luaweave/internal/tool/buildtag"
	"github.com/luaweave/luaweave/internal/tool/load"
)

// Generate returns the files to commit for the packages that config names, and
// those to remove. If there are problems, it returns no files.
//
// The files serve every platform and set of tags, and are the same whichever
// they are generated on. So after host, which is the build that config
// describes, Generate loads as many others as it takes to see every declaration
// in each of its forms.
func Generate(config load.Config, host buildtag.Build, native bool) ([]File, []load.Problem, error) {
	program, err := load.Load(config)
	if err != nil {
		return nil, nil, err
	}
	if problems := slices.Concat(program.Unmatched, load.Faults(program.Roots())); len(problems) > 0 {
		return nil, problems, nil
	}
	dirs, err := load.Folders(config)
	if err != nil {
		return nil, nil, err
	}

	survey := &surveyor{map[string]index{}, map[question][]buildtag.Expr{}}
	var plans []*plan
	for _, dir := range dirs {
		p, err := newPlan(dir, survey)
		if err != nil {
			return nil, nil, err
		}
		// A folder that the go command passed over is loaded by name, and never taken for empty.
		if slices.ContainsFunc(program.Packages, p.isOf) {
			if err := p.add(program, host); err != nil {
				return nil, nil, err
			}
		}
		plans = append(plans, p)
	}
	if err := complete(plans, config); err != nil {
		return nil, nil, err
	}

	var problems []load.Problem
	for _, p := range plans {
		problems = append(problems, p.faults()...)
	}
	if len(problems) > 0 {
		return nil, problems, nil
	}
	var files []File
	for _, p := range plans {
		o := newOutput(p.folder, native, true)
		for _, g := range p.sortedGroups() {
			if _, err := o.emit(g); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", p.dir, err)
			}
		}
		files = append(files, o.finish()...)
	}
	return files, nil, nil
}

// complete loads other builds until no plan lacks anything.
func complete(plans []*plan, config load.Config) error {
	for _, p := range plans {
		for {
			build, ok, err := p.next()
			if err != nil {
				return fmt.Errorf("%s: %w", p.dir, err)
			}
			if !ok {
				break
			}
			served := slices.DeleteFunc(slices.Clone(plans), func(p *plan) bool { return !p.wants(build) })
			if err := loadInto(served, config, build); err != nil {
				return err
			}
		}
	}
	return nil
}

func loadInto(plans []*plan, config load.Config, build buildtag.Build) error {
	var dirs []string
	for _, p := range plans {
		dirs = append(dirs, p.dir)
	}
	program, err := load.Foreign(config, build, dirs)
	if err != nil {
		return err
	}
	for _, p := range plans {
		if err := p.add(program, build); err != nil {
			return err
		}
	}
	return nil
}
