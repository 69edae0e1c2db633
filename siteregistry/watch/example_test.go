package watch_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/luaweave/luaweave/siteregistry"
	"github.com/luaweave/luaweave/siteregistry/watch"
)

func ExampleDir() {
	dir, err := os.MkdirTemp("", "rules")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	registry := siteregistry.New(siteregistry.Options{Scripts: os.DirFS(dir)})
	defer registry.Close()
	reloads := make(chan error, 1)
	watcher, err := watch.Dir(registry, dir, func(err error) { reloads <- err })
	if err != nil {
		log.Fatal(err)
	}
	defer watcher.Close()

	if err := os.WriteFile(filepath.Join(dir, "rule.lua"), []byte("return true"), 0o600); err != nil {
		log.Fatal(err)
	}
	fmt.Println("reloaded:", <-reloads)
	// Output: reloaded: <nil>
}
