// Config reads a server's settings from a Lua file, and refuses any that it does not know.
//
//	cd examples/config && go run . -config server.lua
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/netip"
	"os"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:registry
var registry = siteregistry.New(siteregistry.Options{
	Allow:   []string{"os.getenv"},
	Timeout: 5 * time.Second,
})

// Settings need no tags, since max_conns matches MaxConns.
type Settings struct {
	Port     uint16 `lua:"port,required"`
	MaxConns int
	Timeout  time.Duration
	Backends []Backend
}

// A Backend gets a share of the requests.
type Backend struct {
	Address netip.AddrPort
	Weight  int
}

// Configure returns the globals that a file sets, or else the table that it returns.
// The file can read cores.
//
//lua:config {file}
func Configure(ctx context.Context, file *siteregistry.Script, cores int) (Settings, error)

func load(ctx context.Context, path string, cores int) (Settings, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return Settings{}, err
	}
	file, err := registry.Compile(path, string(source))
	if err != nil {
		return Settings{}, err
	}
	return Configure(ctx, file, cores)
}

func main() {
	path, cores := flag.String("config", "server.lua", "the `file` of settings"), flag.Int("cores", 4, "how many cores to plan for")
	flag.Parse()
	settings, err := load(context.Background(), *path, *cores)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", settings)
}
