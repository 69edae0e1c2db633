// Hotfix is a server with a wrong calculation, which a Lua file mends while it
// runs. Only luaweave's own commands can weave the prologue that allows that.
//
//	go run ./cmd/luaweave run ./examples/hotfix -patches examples/hotfix/patches
//	curl localhost:8080/total                    # 1250: the quantity is ignored
//	curl -X PUT localhost:8080/patches/total     # apply total.lua
//	curl localhost:8080/total                    # 2750
//	curl -X DELETE localhost:8080/patches/total  # restore the Go body
//
// A real server keeps such routes for its operators.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:registry
var registry *siteregistry.Registry

type line struct{ Cents, Qty int }

// A Cart is some lines of goods.
type Cart struct{ lines []line }

// Total forgets the quantities.
//
//lua:hotfix
func (c *Cart) Total() (cents int) {
	for _, l := range c.lines {
		cents += l.Cents
	}
	return cents
}

func newServer(patches string) http.Handler {
	registry = siteregistry.New(siteregistry.Options{Scripts: os.DirFS(patches)})
	report := func(w http.ResponseWriter, err error) {
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		fmt.Fprintln(w, "in force:", registry.Patches())
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /total", func(w http.ResponseWriter, _ *http.Request) {
		cart := &Cart{[]line{{Cents: 500, Qty: 4}, {Cents: 750, Qty: 1}}}
		fmt.Fprintln(w, cart.Total())
	})
	mux.HandleFunc("PUT /patches/{module}", func(w http.ResponseWriter, r *http.Request) {
		report(w, registry.Patch(r.Context(), r.PathValue("module")))
	})
	mux.HandleFunc("DELETE /patches/{module}", func(w http.ResponseWriter, r *http.Request) {
		report(w, registry.Unpatch(r.PathValue("module")))
	})
	return mux
}

func main() {
	patches, address := flag.String("patches", "patches", "the `folder` of patches"), flag.String("listen", "localhost:8080", "the `address` to serve")
	flag.Parse()
	log.Fatal(http.ListenAndServe(*address, newServer(*patches)))
}
