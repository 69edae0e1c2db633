package main

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/luaweave/luaweave/siteregistry"
)

type server struct {
	mu      sync.Mutex // held for a whole request, so that a script is atomic
	data    map[place]string
	scripts map[string]*siteregistry.Script // by the SHA-1 of their source
}

type place struct{ database, key string }

func newServer() *server {
	return &server{data: map[place]string{}, scripts: map[string]*siteregistry.Script{}}
}

// A session is what one connection has chosen.
type session struct {
	*server
	database string
}

// is reports whether words are a command with between least and most arguments.
func is(words []string, command string, least, most int) bool {
	return len(words) > least && len(words) <= 1+most && strings.EqualFold(words[0], command)
}

// request answers a client.
func (s *session) request(ctx context.Context, words []string) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case is(words, "EVAL", 2, len(words)):
		script, err := registry.Compile("script", words[1])
		if err != nil {
			return nil, err
		}
		return s.eval(ctx, script, words[2], words[3:])
	case is(words, "LOAD", 1, 1):
		script, err := registry.Compile("script", words[1])
		if err != nil {
			return nil, err
		}
		sum := fmt.Sprintf("%x", sha1.Sum([]byte(words[1])))
		s.scripts[sum] = script
		return sum, nil
	case is(words, "EVALSHA", 2, len(words)):
		if script := s.scripts[words[1]]; script != nil {
			return s.eval(ctx, script, words[2], words[3:])
		}
		return nil, errors.New("no such script")
	case is(words, "FLUSH", 0, 0):
		clear(s.scripts) // which frees them in Lua too
		return "OK", nil
	}
	return s.call(words...)
}

func (s *session) eval(ctx context.Context, script *siteregistry.Script, keyCount string, args []string) (any, error) {
	n, err := strconv.Atoi(keyCount)
	if err != nil || n < 0 || n > len(args) {
		return nil, fmt.Errorf("%q is not the number of keys", keyCount)
	}
	result, err := Run(ctx, script, args[:n], args[n:], s.call)
	if err != nil {
		return nil, err
	}
	room := maxReply
	return toReply(ctx, result, &room)
}

// call has the commands that scripts may use too.
func (s *session) call(words ...string) (any, error) {
	switch {
	case is(words, "SELECT", 1, 1):
		s.database = words[1]
		return "OK", nil
	case is(words, "SET", 2, 2):
		s.data[place{s.database, words[1]}] = words[2]
		return "OK", nil
	case is(words, "GET", 1, 1):
		if value, ok := s.data[place{s.database, words[1]}]; ok {
			return value, nil
		}
		return nil, nil
	}
	return nil, fmt.Errorf("%q is not a command", words)
}
