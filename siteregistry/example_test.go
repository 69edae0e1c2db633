package siteregistry_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing/fstest"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:registry
var registry *siteregistry.Registry

//lua:invoke greeter greet
func Greet(ctx context.Context, name string) (string, error)

// scripts stands in for a folder, which would be os.DirFS("scripts").
func scripts(greeter string) fstest.MapFS {
	return fstest.MapFS{"greeter.lua": {Data: []byte(greeter)}}
}

func ExampleNew() {
	registry = siteregistry.New(siteregistry.Options{
		Scripts: scripts(`function greet(name) while name == "" do end return "Hello, " .. name end`),
		Timeout: 500 * time.Millisecond,
	})
	defer registry.Close()

	fmt.Println(Greet(context.Background(), "Lua"))
	_, err := Greet(context.Background(), "")
	fmt.Println(errors.Is(err, context.DeadlineExceeded))
	// Output:
	// Hello, Lua <nil>
	// true
}

func ExampleRegistry_Check() {
	registry = siteregistry.New(siteregistry.Options{Scripts: scripts(`function gret() end`)})
	defer registry.Close()

	err := registry.Check(context.Background())
	fmt.Println(err)
	fmt.Println(errors.Is(err, siteregistry.ErrNotFound))
	// Output:
	// greeter.greet: greeter.lua has no function "greet"; did you mean "gret"?
	// true
}

func ExampleRegistry_Reload() {
	ctx, files := context.Background(), scripts(`function greet() return "old" end`)
	registry = siteregistry.New(siteregistry.Options{Scripts: files})
	defer registry.Close()
	fmt.Println(Greet(ctx, ""))

	files["greeter.lua"].Data = []byte(`function greet() return "new" end`)
	if err := registry.Reload(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println(Greet(ctx, ""))
	// Output:
	// old <nil>
	// new <nil>
}

func ExampleError() {
	registry = siteregistry.New(siteregistry.Options{
		Scripts: scripts(`function greet() error({ message = "too shy", code = 7 }) end`),
	})
	defer registry.Close()

	_, err := Greet(context.Background(), "Lua")
	if e, ok := errors.AsType[*siteregistry.Error](err); ok {
		fmt.Println(e)
		fmt.Println(e.Value, e.Frames)
	}
	// Output:
	// greeter.greet: too shy
	// map[code:7 message:too shy] [{greeter.lua 1 greet}]
}

//lua:interface
type Shouter interface {
	Shout(text string) string
}

func ExampleLoad() {
	registry = siteregistry.New(siteregistry.Options{
		Scripts: scripts(`return { mark = "!", shout = function(self, text) return text:upper() .. self.mark end }`),
	})
	defer registry.Close()

	shouter, err := siteregistry.Load[Shouter](context.Background(), registry, "greeter")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(shouter.Shout("hello"))
	// Output: HELLO!
}

//lua:run {script}
func Write(script string, out siteregistry.Object) error

func ExampleReflect() {
	registry = siteregistry.New(siteregistry.Options{Scripts: scripts(`out:WriteString("from Lua")`)})
	defer registry.Close()

	var out strings.Builder
	if err := Write("greeter", siteregistry.Reflect(&out)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.String())
	// Output: from Lua
}
