package suite

import (
	"errors"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

//lua:registry
var registry *siteregistry.Registry

// files are scripts by path.
type files map[string]string

func (f files) fs() fstest.MapFS {
	scripts := fstest.MapFS{}
	for path, source := range f {
		scripts[path] = &fstest.MapFile{Data: []byte(source)}
	}
	return scripts
}

// use gives the test a new registry, which package shop shares.
func use(t testing.TB, options siteregistry.Options) {
	r := siteregistry.New(options)
	registry, shop.Registry = r, r
	t.Cleanup(func() { r.Close() })
}

// script makes source m.lua.
func script(t testing.TB, source string) {
	use(t, siteregistry.Options{Scripts: files{"m.lua": source}.fs()})
}

// module returns a script whose function f has the body, on its first line.
func module(body string) string {
	return `local lw = require "luaweave" return { f = function(...) local v = ... ` + body + "\nend }"
}

// function makes body that of m.f, in which v is the first argument and lw is luaweave.
func function(t testing.TB, body string) { script(t, module(body)) }

//lua:invoke m f
func call(args ...any) (any, error)

// evaluates checks what a function's body returns.
func evaluates(t *testing.T, body string, want any, args ...any) {
	t.Helper()
	function(t, body)
	if got, err := call(args...); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s\n got %#v, %v\nwant %#v", body, got, err, want)
	}
}

// raises checks that a function's body fails.
func raises(t *testing.T, body, want string, args ...any) {
	t.Helper()
	function(t, body)
	if _, err := call(args...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s\n got %v\nwant an error with %q", body, err, want)
	}
}

// An outcome is what a call with an error result returned.
type outcome[T any] struct {
	value T
	err   error
}

func got[T any](value T, err error) outcome[T] { return outcome[T]{value, err} }

func (o outcome[T]) is(t *testing.T, want T) {
	t.Helper()
	if o.err != nil || !reflect.DeepEqual(o.value, want) {
		t.Errorf("got %#v, %v; want %#v", o.value, o.err, want)
	}
}

// fails checks the error, and that no part of a result came with it.
func (o outcome[T]) fails(t *testing.T, want string) {
	t.Helper()
	fails(t, o.err, want)
	if !reflect.ValueOf(&o.value).Elem().IsZero() {
		t.Errorf("got %#v with the error, want the zero value", o.value)
	}
}

func (o outcome[T]) must(t *testing.T) T {
	t.Helper()
	succeeds(t, o.err)
	return o.value
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func wraps(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want one that is %v", err, want)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func luaError(t *testing.T, err error) *siteregistry.Error {
	t.Helper()
	e, ok := errors.AsType[*siteregistry.Error](err)
	if !ok {
		t.Fatalf("got %#v, want a *siteregistry.Error", err)
	}
	return e
}

// panics returns the error that f panics with.
func panics(f func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	f()
	return nil
}

// eventually waits for something that a collector or another goroutine brings about.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
		runtime.GC()
	}
}
