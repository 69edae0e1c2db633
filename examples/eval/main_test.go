package main

import (
	"bufio"
	"encoding/json"
	"net"
	"sync"
	"testing"
)

// A client sends a request, and returns the reply's line.
type client func(words ...string) string

// start returns a function that connects to a new server.
func start(t *testing.T) (connect func() client) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go serve(listener)
	return func() client {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		replies := bufio.NewScanner(conn)
		return func(words ...string) string {
			if err := json.NewEncoder(conn).Encode(words); err != nil || !replies.Scan() {
				t.Errorf("%q had no reply: %v, %v", words, err, replies.Err())
			}
			return replies.Text()
		}
	}
}

func (c client) expect(t *testing.T, want string, words ...string) {
	t.Helper()
	if got := c(words...); got != want {
		t.Errorf("%q\n got %s\nwant %s", words, got, want)
	}
}

func TestScripts(t *testing.T) {
	c := start(t)()
	for _, test := range []struct{ script, want string }{
		{`return {KEYS[1], ARGV[1], #ARGV}`, `["cart","{\"items\":[2,3]}",1]`},
		{`return redis.call("GET", KEYS[1]) == false`, `1`},
		{`local cart = cjson.decode(ARGV[1])
		  table.insert(cart.items, bit.bor(4, 1))
		  return redis.call("SET", KEYS[1], cjson.encode(cart))`, `"OK"`},
		{`return redis.call("GET", KEYS[1])`, `"{\"items\":[2,3,5]}"`},

		{`return "a", "b"`, `"a"`},
		{`return nil, "b"`, `null`},
		{`return {3.9, {true}, nil, 4}`, `[3,[1]]`},
		{`return {["1"] = "x"}`, `[]`},
		{`local t = {} t[1] = t return t`, `{"error":"the reply has more than 1000 values"}`},

		{`return redis.pcall("DROP")`, `{"error":"[\"DROP\"] is not a command"}`},
		{"\n\nreturn KEY[1]", `{"error":"script:3: no global is named KEY"}`},
		{`count = 1`, `{"error":"script:1: a script may not make the global count"}`},

		{`redis.call, string.upper = nil, nil`, `null`},
		{`return redis.call("SET", "a", 1) .. ("ay"):upper()`, `"OKAY"`},
	} {
		c.expect(t, test.want, "EVAL", test.script, "1", "cart", `{"items":[2,3]}`)
	}
}

func TestEachConnectionHasItsOwnCall(t *testing.T) {
	connect := start(t)
	a, b := connect(), connect()
	b("SELECT", "1")
	a("SET", "who", "a")
	b("SET", "who", "b")
	const get, sum = `return redis.call("GET", KEYS[1])`, "d1ad8397c172dc0a63e271f0c4c4250ca8d5d1fb"
	a.expect(t, `"`+sum+`"`, "LOAD", get)
	a.expect(t, `"a"`, "EVALSHA", sum, "1", "who")
	b.expect(t, `"b"`, "EVALSHA", sum, "1", "who")
	a("FLUSH")
	b.expect(t, `{"error":"no such script"}`, "EVALSHA", sum, "1", "who")
}

func TestAScriptIsAtomic(t *testing.T) {
	connect := start(t)
	var clients sync.WaitGroup
	for range 4 {
		c := connect()
		clients.Go(func() {
			for range 25 {
				c("EVAL", `redis.call("SET", "n", tonumber(redis.call("GET", "n") or 0) + 1)`, "0")
			}
		})
	}
	clients.Wait()
	connect().expect(t, `"100"`, "GET", "n")
}
