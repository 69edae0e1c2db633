// Eval is a small key-value server that runs its clients' scripts, as Redis does. A
// request is a line with a JSON list of strings, and its reply is a line of JSON.
//
//	go run ./examples/eval
//	nc localhost:6380
//	["SET", "greeting", "hello"]
//	["EVAL", "return redis.call('GET', KEYS[1]) .. ARGV[1]", "1", "greeting", "!"]
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"log"
	"net"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:registry
var registry = siteregistry.New(siteregistry.Options{
	Prelude:   "prelude",
	Timeout:   5 * time.Second,
	MaxMemory: 64 << 20,
})

// Run runs a script in fresh globals. With -raise, `return nil, "x"` is no failure.
//
//lua:run -raise {script}
func Run(ctx context.Context, script *siteregistry.Script, KEYS, ARGV []string, call func(words ...string) (any, error)) (siteregistry.Value, error)

func serve(listener net.Listener) error {
	server := newServer()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go converse(conn, &session{server: server, database: "0"})
	}
}

func converse(conn net.Conn, s *session) {
	defer conn.Close()
	requests, replies := bufio.NewScanner(conn), json.NewEncoder(conn)
	for requests.Scan() {
		var words []string
		var reply any
		err := json.Unmarshal(requests.Bytes(), &words)
		if err == nil {
			reply, err = s.request(context.Background(), words)
		}
		if err != nil {
			reply = map[string]string{"error": err.Error()}
		}
		if replies.Encode(reply) != nil {
			return
		}
	}
}

func main() {
	address := flag.String("listen", "localhost:6380", "the `address` to serve")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(serve(listener))
}
