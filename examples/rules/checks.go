package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"

	"github.com/luaweave/luaweave/siteregistry"
)

// A Deployment is a resource whose health a check judges.
type Deployment struct {
	Replicas   int         `json:"replicas"`
	Ready      int         `json:"ready,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`
}

// A Condition is something that is wrong with a resource.
type Condition struct {
	Reason string `json:"reason"`
}

// Health is what a check returns.
type Health struct {
	Status  string `json:"status" lua:"status,required"`
	Message string `json:"message,omitempty"`
}

// Assess runs a check. With -json, obj is as its author knows it from the API: what
// JSON leaves out is nil. With -strict, a misspelt key in the result is an error.
//
//lua:run -json -strict {check}
func Assess(ctx context.Context, check *siteregistry.Script, obj Deployment) (Health, error)

// checks are rules that arrive as text. One that is replaced is freed on every VM.
type checks struct {
	mu     sync.Mutex
	byName map[string]*siteregistry.Script
}

const maxBody = 1 << 20

func (c *checks) put(w http.ResponseWriter, r *http.Request) {
	source, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	check, err := registry.Compile(r.PathValue("name"), string(source))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byName[r.PathValue("name")] = check
}

func (c *checks) assess(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	check := c.byName[r.PathValue("name")]
	c.mu.Unlock()
	if check == nil {
		http.NotFound(w, r)
		return
	}
	var obj Deployment
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&obj); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	health, err := Assess(r.Context(), check, obj)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(health)
}
