// Rules is an HTTP service whose per-request rules are Lua files that can be
// edited while it runs. The first part of a request's path names its rule.
//
//	cd examples/rules && go run .
//	curl -i localhost:8080/admin/users
//	curl -i -H 'X-Role: admin' localhost:8080/admin/users
//
// It also takes rules as text, which judge a resource's health:
//
//	curl -X PUT localhost:8080/checks/up -d 'return { status = obj.ready and "up" or "down" }'
//	curl localhost:8080/checks/up -d '{"replicas": 2}'
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
	"github.com/luaweave/luaweave/siteregistry/watch"
)

//lua:registry
var registry *siteregistry.Registry

// A Request is what a rule sees, as the global req.
type Request struct {
	Method  string              `lua:"method"`
	Path    string              `lua:"path"`
	Headers map[string][]string `lua:"headers"`
}

// A Verdict is what a rule returns.
type Verdict struct {
	Status int    `lua:"status,required"`
	Body   string `lua:"body"`
}

// Decide runs a rule in fresh globals, so no request sees another's.
//
//lua:run {rule}
func Decide(ctx context.Context, rule string, req Request) (Verdict, error)

func handle(w http.ResponseWriter, r *http.Request) {
	verdict, err := Decide(r.Context(), r.PathValue("rule"), Request{r.Method, r.URL.Path, r.Header})
	switch {
	case errors.Is(err, siteregistry.ErrNotFound):
		http.NotFound(w, r)
	case err != nil:
		log.Print(err)
		http.Error(w, "the rule failed", http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(verdict.Status)
		fmt.Fprintln(w, verdict.Body)
	}
}

// start serves the rules in dir, and reloads them as they change.
func start(dir string, reloaded func(error)) (http.Handler, *watch.Watcher, error) {
	registry = siteregistry.New(siteregistry.Options{
		Scripts: os.DirFS(dir),
		VMs:     runtime.GOMAXPROCS(0),
		Timeout: time.Second,
	})
	watcher, err := watch.Dir(registry, dir, reloaded)
	mux := http.NewServeMux()
	mux.HandleFunc("/{rule}/", handle)
	checks := &checks{byName: map[string]*siteregistry.Script{}}
	mux.HandleFunc("PUT /checks/{name}", checks.put)
	mux.HandleFunc("POST /checks/{name}", checks.assess)
	return mux, watcher, err
}

func main() {
	dir, address := flag.String("rules", "rules", "the `folder` of rules"), flag.String("listen", "localhost:8080", "the `address` to serve")
	flag.Parse()
	handler, _, err := start(*dir, func(err error) {
		if err != nil {
			log.Print("the old rules stay: ", err)
		} else {
			log.Print("reloaded")
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe(*address, handler))
}
