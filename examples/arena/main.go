// Arena is a small room server whose game is written in Lua. Each room has a Lua
// state of its own, a quest is straight-line code that sleeps and waits for a
// store, and the scripts can be edited while people play.
//
//	cd examples/arena && go run . -game game
//	nc localhost:4000
//
// A player's first line is a name and a room, such as "ada cellar". The commands
// are who, say, route and quest.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
	"github.com/luaweave/luaweave/siteregistry/watch"
)

//lua:scripts game

// registry has what every room starts from. Its own room is only ever checked.
//
//lua:registry
var registry = siteregistry.New(siteregistry.Options{
	Timeout:   time.Minute,
	MaxMemory: 16 << 20,
	Globals:   map[string]any{"room_name": "lobby"},
})

// While a script sleeps, its room serves the other players.
//
//lua:export -async time.Sleep

// Join adds a player to a room, unless the room turns them away.
//
//lua:invoke room join
func Join(ctx context.Context, room *siteregistry.Registry, client *Client) (admitted bool, err error)

// Play carries out a line that a player has typed. A quest returns when it is over.
//
//lua:invoke room play
func Play(ctx context.Context, room *siteregistry.Registry, name, line string) error

// Leave takes a player out of a room.
//
//lua:invoke room leave
func Leave(ctx context.Context, room *siteregistry.Registry, name string) error

func main() {
	address := flag.String("listen", "localhost:4000", "the `address` to serve")
	dir := flag.String("game", "", "a `folder` of scripts to use, and to reload as they change")
	pace := flag.Duration("pace", 20*time.Millisecond, "how long a step on easy ground takes")
	flag.Parse()

	store := NewStore(func(string) { time.Sleep(300 * time.Millisecond) })
	server, err := NewServer(*dir, store, *pace)
	if err != nil {
		log.Fatal(err)
	}
	if *dir != "" {
		_, err := watch.Dir(server.game, *dir, func(err error) {
			if err != nil {
				log.Print("the old game stays: ", err)
			}
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(server.Serve(listener))
}
