package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

// A Client is a player's connection.
//
//lua:export
type Client struct {
	Name string `lua:"name"`

	conn   net.Conn
	outbox chan string
}

// Send queues a line. A room never waits for a slow reader: it hangs up on them.
func (c *Client) Send(line string) {
	select {
	case c.outbox <- line:
	default:
		c.conn.Close()
	}
}

// A Server has a room for as long as anyone is in it.
type Server struct {
	game *siteregistry.Registry // the rooms are its forks, and follow its reloads

	mu    sync.Mutex
	rooms map[string]*room
}

type room struct {
	lua     *siteregistry.Registry
	clients int
}

// NewServer checks the game, and returns a server with no rooms. The scripts in dir,
// if any, come before the embedded ones.
func NewServer(dir string, store *Store, pace time.Duration) (*Server, error) {
	game := registry.Fork(func(o *siteregistry.Options) {
		o.Globals["store"], o.Globals["pace"] = store, pace
		if dir != "" {
			o.Scripts = os.DirFS(dir)
		}
	})
	if err := game.Check(context.Background()); err != nil {
		return nil, err
	}
	return &Server{game: game, rooms: map[string]*room{}}, nil
}

// Serve serves each connection on a goroutine, until the listener fails.
func (s *Server) Serve(listener net.Listener) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		client := &Client{conn: conn, outbox: make(chan string, 256)}
		done := make(chan struct{})
		go func() {
			defer close(done)
			s.host(client)
		}()
		go client.deliver(done)
	}
}

// deliver writes what is sent, and hangs up once done is closed and nothing is left.
func (c *Client) deliver(done <-chan struct{}) {
	defer c.conn.Close()
	for {
		select {
		case line := <-c.outbox:
			fmt.Fprintln(c.conn, line)
		case <-done:
			if len(c.outbox) == 0 {
				return
			}
		}
	}
}

// host follows a player from their first line to their last.
func (s *Server) host(client *Client) {
	ctx, lines := context.Background(), bufio.NewScanner(client.conn)
	lines.Scan()
	words := strings.Fields(lines.Text())
	if len(words) != 2 {
		client.Send("begin with your name and a room")
		return
	}
	name, roomName := words[0], words[1]
	client.Name = name

	room := s.enter(roomName)
	defer s.exit(roomName)
	admitted, err := Join(ctx, room, client)
	client.report(err)
	if !admitted {
		return
	}
	for lines.Scan() {
		client.report(Play(ctx, room, name, lines.Text()))
	}
	client.report(Leave(ctx, room, name))
}

// report logs a script's failure, if any, with its Lua stack.
func (c *Client) report(err error) {
	if err != nil {
		log.Printf("%+v", err)
		c.Send("something went wrong")
	}
}

// enter returns a room's Lua state, which it makes for the first to come.
func (s *Server) enter(name string) *siteregistry.Registry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rooms[name] == nil {
		s.rooms[name] = &room{lua: s.game.Fork(func(o *siteregistry.Options) { o.Globals["room_name"] = name })}
	}
	s.rooms[name].clients++
	return s.rooms[name].lua
}

// exit closes a room behind the last to go.
func (s *Server) exit(name string) {
	s.mu.Lock()
	room := s.rooms[name]
	room.clients--
	empty := room.clients == 0
	if empty {
		delete(s.rooms, name)
	}
	s.mu.Unlock()
	if empty {
		room.lua.Close()
	}
}
