// Plugins is the heart of an editor whose plugins are Lua files. Each has a Lua state
// and limits of its own, and has only the hooks that it wants.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:scripts plugins

//lua:registry
var registry = siteregistry.New(siteregistry.Options{})

// A Buffer is an open file. Plugins edit it in place.
//
//lua:export
type Buffer struct {
	Name  string   `lua:"name"`
	Lines []string `lua:"lines"`
}

// Hooks are how a plugin hears of what the editor does.
//
//lua:interface
type Hooks interface {
	//lua:optional
	OnOpen(ctx context.Context, buffer *Buffer) error
	//lua:optional
	OnSave(ctx context.Context, buffer *Buffer) error
}

// Command calls the function of a plugin that the user has named.
//
//lua:invoke {plugin} {command}
func Command(ctx context.Context, in *siteregistry.Registry, plugin, command string, buffer *Buffer) (string, error)

// Limits are what one plugin may use.
type Limits struct {
	Timeout time.Duration // for each call
	Memory  int64
	Allow   []string // closed names, such as "os.getenv"
}

// An Editor runs plugins in the order of their installing.
type Editor struct{ plugins []plugin }

type plugin struct {
	Hooks
	name string
	lua  *siteregistry.Registry
}

// Install loads a plugin into a state of its own.
func (e *Editor) Install(ctx context.Context, name string, limits Limits) error {
	fork := registry.Fork(func(o *siteregistry.Options) {
		o.Timeout, o.MaxMemory, o.Allow = limits.Timeout, limits.Memory, limits.Allow
	})
	hooks, err := siteregistry.Load[Hooks](ctx, fork, name)
	if err != nil {
		fork.Close()
		return err
	}
	e.plugins = append(e.plugins, plugin{hooks, name, fork})
	return nil
}

// Tell calls a hook, such as Hooks.OnSave, on each plugin. One that fails stops no other.
func (e *Editor) Tell(ctx context.Context, hook func(Hooks, context.Context, *Buffer) error, buffer *Buffer) error {
	var errs []error
	for _, p := range e.plugins {
		errs = append(errs, hook(p, ctx, buffer))
	}
	return errors.Join(errs...)
}

// Run runs a plugin's command, and returns its message.
func (e *Editor) Run(ctx context.Context, name, command string, buffer *Buffer) (string, error) {
	for _, p := range e.plugins {
		if p.name == name {
			return Command(ctx, p.lua, name, command, buffer)
		}
	}
	return "", fmt.Errorf("%s is not installed", name)
}

// Close unloads the plugins.
func (e *Editor) Close() {
	for _, p := range e.plugins {
		p.lua.Close()
	}
}

func main() {
	ctx, editor := context.Background(), &Editor{}
	defer editor.Close()
	buffer := &Buffer{Name: "notes.txt", Lines: []string{"buy milk  ", "call the bank", "", ""}}
	err := errors.Join(
		editor.Install(ctx, "trim", Limits{Timeout: time.Second, Memory: 4 << 20}),
		editor.Install(ctx, "words", Limits{Timeout: 5 * time.Second, Memory: 64 << 20}),
		editor.Tell(ctx, Hooks.OnOpen, buffer),
	)
	if err != nil {
		log.Fatal(err)
	}

	buffer.Lines[2] = "water the plants "
	if err := editor.Tell(ctx, Hooks.OnSave, buffer); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("saved %q\n", buffer.Lines)
	message, err := editor.Run(ctx, "words", "count", buffer)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(message)
}
