// Arena is a small game loop that uses both directions. Go calls bots that are
// written in Lua, and they move Go's objects and hand Go their callbacks.
package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"slices"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:scripts bots

//lua:registry
var registry = siteregistry.New(siteregistry.Options{})

// A Bot plays one turn at a time.
//
//lua:interface
type Bot interface {
	Name() string
	Turn(ctx context.Context, me *Player, world *World) error
}

// A Player is a bot's piece. Scripts get the pointer, not a copy.
//
//lua:export
type Player struct {
	At    int `lua:"at"`
	Score int `lua:"-"`
}

// A World is a row of cells, some with coins.
//
//lua:export
type World struct {
	Coins   []int `lua:"coins"`
	watches []func(cell int)
}

// Take picks up the coin that the player is on.
func (w *World) Take(p *Player) error {
	i := slices.Index(w.Coins, p.At)
	if i < 0 {
		return errors.New("no coin here")
	}
	w.Coins = slices.Delete(w.Coins, i, i+1)
	p.Score++
	for _, watch := range w.watches {
		watch(p.At)
	}
	return nil
}

// OnTake calls watch whenever a coin is taken.
func (w *World) OnTake(watch func(cell int)) { w.watches = append(w.watches, watch) }

// Coins yields the cells that start with a coin.
//
//lua:invoke level coins
func Coins(width int) iter.Seq[int]

func main() {
	ctx := context.Background()
	world := &World{Coins: slices.Collect(Coins(9))}
	var bots []Bot
	for _, module := range []string{"seeker", "walker"} {
		bot, err := siteregistry.Load[Bot](ctx, registry, module)
		if err != nil {
			log.Fatal(err)
		}
		bots = append(bots, bot)
	}
	players := []*Player{{At: 9}, {At: 0}}
	for len(world.Coins) > 0 {
		for i, bot := range bots {
			if err := bot.Turn(ctx, players[i], world); err != nil {
				log.Fatal(err)
			}
		}
	}
	for i, bot := range bots {
		fmt.Println(bot.Name(), "scores", players[i].Score)
	}
}
