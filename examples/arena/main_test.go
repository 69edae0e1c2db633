package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// An arena is a server on loopback, with a copy of the game that a test may edit.
type arena struct {
	*Server
	t            *testing.T
	dir, address string
	// The store says on asked whose request it has, and answers when it is told to.
	asked  chan string
	answer chan struct{}
}

func start(t *testing.T, pace time.Duration) *arena {
	a := &arena{t: t, dir: t.TempDir(), asked: make(chan string, 1), answer: make(chan struct{})}
	must(t, os.CopyFS(a.dir, os.DirFS("game")))
	var err error
	a.Server, err = NewServer(a.dir, NewStore(func(player string) { a.asked <- player; <-a.answer }), pace)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	a.address = listener.Addr().String()
	go a.Serve(listener)
	t.Cleanup(func() { listener.Close() })
	return a
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// edit changes a script, and reloads.
func (a *arena) edit(script, old, new string) error {
	a.t.Helper()
	path := filepath.Join(a.dir, script)
	source, err := os.ReadFile(path)
	must(a.t, err)
	must(a.t, os.WriteFile(path, []byte(strings.Replace(string(source), old, new, 1)), 0o600))
	return a.game.Reload(a.t.Context())
}

type player struct {
	net.Conn
	t     *testing.T
	lines *bufio.Scanner
}

func (a *arena) dial() *player {
	a.t.Helper()
	conn, err := net.Dial("tcp", a.address)
	must(a.t, err)
	a.t.Cleanup(func() { conn.Close() })
	must(a.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return &player{conn, a.t, bufio.NewScanner(conn)}
}

func (a *arena) join(name, room string) *player {
	a.t.Helper()
	p := a.dial()
	p.types(name+" "+room, name+" enters the "+room)
	return p
}

func (p *player) types(line string, replies ...string) {
	p.t.Helper()
	fmt.Fprintln(p, line)
	p.reads(replies...)
}

func (p *player) reads(lines ...string) {
	p.t.Helper()
	for _, want := range lines {
		if p.lines.Scan(); p.lines.Text() != want {
			p.t.Fatalf("read %q (error: %v), want %q", p.lines.Text(), p.lines.Err(), want)
		}
	}
}

func TestEachRoomHasItsOwnPlayersAndGround(t *testing.T) {
	a := start(t, 0)
	ada, bo, cy := a.join("ada", "cellar"), a.join("bo", "cellar"), a.join("cy", "tower")
	ada.reads("bo enters the cellar")
	ada.types("say 100% here", "ada says: 100% here")
	bo.reads("ada says: 100% here")
	cy.types("who", "cy at 1,1 with 0 quests")

	ada.types("route 32,32", "62 steps, for an effort of 182")
	cy.types("route 32,32", "62 steps, for an effort of 185")
	cy.types("route 33,1", "say where, from 1,1 to 32,32")
	cy.types("dance", "try who, say, route or quest")
	a.dial().types("ada cellar", "ada is here already")

	bo.Close()
	ada.reads("bo leaves")
	ada.types("who", "ada at 1,1 with 0 quests")
}

func TestASleepingQuestDelaysNobody(t *testing.T) {
	a := start(t, time.Hour)
	a.join("ada", "cellar").types("quest well", "you set out for the well")
	a.join("bo", "cellar").types("who", "ada at 1,1 with 0 quests; bo at 1,1 with 0 quests")
}

func TestASlowStoreDelaysNobody(t *testing.T) {
	a := start(t, time.Nanosecond)
	ada := a.join("ada", "cellar")
	ada.types("quest hoard", "you set out for the dragon's hoard", "you wait for the dragon to doze")
	<-a.asked

	a.join("bo", "cellar").types("who", "ada at 1,1 with 0 quests; bo at 1,1 with 0 quests")
	a.join("cy", "tower").types("who", "cy at 1,1 with 0 quests")

	a.answer <- struct{}{}
	ada.reads("bo enters the cellar", "you earn 100 gold, and have 100", "ada has finished the hoard quest")
}

func TestARunawayScriptDelaysNoOtherRoom(t *testing.T) {
	a := start(t, 0)
	ada, cy := a.join("ada", "cellar"), a.join("cy", "tower")
	runaway, err := a.enter("cellar").Eval(t.Context(), "return function(begun) begun() while true do end end")
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	begun, stopped := make(chan struct{}), make(chan error)
	go func() {
		_, err := runaway[0].Call(ctx, func() { close(begun) })
		stopped <- err
	}()
	<-begun
	ada.types("who") // which has to wait

	cy.types("who", "cy at 1,1 with 0 quests")

	cancel()
	if err := <-stopped; !errors.Is(err, context.Canceled) {
		t.Errorf("the loop ended with %v", err)
	}
	ada.reads("ada at 1,1 with 0 quests")
}

func TestAReloadInTheMiddleOfAQuestKeepsThePlayers(t *testing.T) {
	a := start(t, time.Nanosecond)
	ada, bo := a.join("ada", "cellar"), a.join("bo", "cellar")
	ada.types("quest well", "bo enters the cellar", "you set out for the well")
	<-a.asked

	must(t, a.edit("quests.lua", "reward(player, 5)", "reward(player, 7)"))
	must(t, a.edit("room.lua", "%s at %d,%d with %d quests", "%s (%d,%d) *%d"))
	if a.edit("room.lua", "function M.play", "function M.paly") == nil {
		t.Error("a room with no play was reloaded")
	}
	bo.types("who", "ada (3,3) *0; bo (1,1) *0")

	// The quest ends as it began, in the old version, and the new one sees what it did.
	a.answer <- struct{}{}
	ada.reads("you earn 5 gold, and have 5", "ada has finished the well quest")
	bo.reads("ada has finished the well quest")
	bo.types("who", "ada (3,3) *1; bo (1,1) *0")

	close(a.answer)
	ada.types("quest well", "you set out for the well", "you earn 7 gold, and have 12")
}
