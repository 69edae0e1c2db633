package main

import "sync"

// A Store has the players' gold. It stands for a database that is slow to answer.
//
//lua:export
type Store struct {
	wait func(player string) // as long as a round trip takes

	mu   sync.Mutex
	gold map[string]int
}

// NewStore returns an empty store, each of whose requests begins by calling wait.
func NewStore(wait func(player string)) *Store {
	return &Store{wait: wait, gold: map[string]int{}}
}

// Deposit adds to a player's gold, and returns the total.
//
//lua:export -async
func (s *Store) Deposit(player string, gold int) int {
	s.wait(player)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gold[player] += gold
	return s.gold[player]
}
