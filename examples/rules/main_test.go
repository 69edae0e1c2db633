package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRulesAreEditedWhileServing(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("rules")); err != nil {
		t.Fatal(err)
	}
	reloads := make(chan error, 10)
	handler, watcher, err := start(dir, func(err error) { reloads <- err })
	if err != nil {
		t.Fatal(err)
	}
	defer watcher.Close()

	expect := func(path, role, want string) {
		t.Helper()
		w, r := httptest.NewRecorder(), httptest.NewRequest("GET", path, nil)
		r.Header.Set("X-Role", role)
		handler.ServeHTTP(w, r)
		if got := fmt.Sprint(w.Code, " ", w.Body); got != want+"\n" {
			t.Errorf("%s as %s: got %q, want %q", path, role, got, want)
		}
	}
	save := func(source string) error {
		if err := os.WriteFile(filepath.Join(dir, "admin.lua"), []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		return <-reloads
	}

	expect("/admin/users", "guest", "403 admins only")
	expect("/admin/users", "admin", "200 GET /admin/users")
	expect("/other/", "admin", "404 404 page not found")
	if err := save(`return { status = 503, body = "back soon" }`); err != nil {
		t.Fatal(err)
	}
	expect("/admin/users", "admin", "503 back soon")
	if save(`return {`) == nil {
		t.Error("a syntax error was reloaded")
	}
	expect("/admin/users", "admin", "503 back soon")
}

func TestChecksArriveAsText(t *testing.T) {
	handler, watcher, err := start(t.TempDir(), func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	defer watcher.Close()
	const check = `
		if obj.conditions ~= nil then return { status = "degraded", message = obj.conditions[1].reason } end
		if obj.ready == nil then return { status = "starting" } end
		return { status = obj.ready == obj.replicas and "healthy" or "progressing" }`
	for _, step := range []struct{ method, body, want string }{
		{"POST", `{}`, `404`},
		{"PUT", check, `200`},
		{"POST", `{"replicas": 2}`, `200 {"status":"starting"}`},
		{"POST", `{"replicas": 2, "conditions": [{"reason": "no quota"}]}`, `200 {"status":"degraded","message":"no quota"}`},
		{"PUT", `return = 1`, `400 deployment:1:`},
		{"POST", `{"replicas": 2, "ready": 2}`, `200 {"status":"healthy"}`},
		{"PUT", `return { status = "healthy", mesage = "all is well" }`, `200`},
		{"POST", `{}`, `422 deployment: result 1: the key "mesage" matches no field; did you mean "message"?`},
	} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(step.method, "/checks/deployment", strings.NewReader(step.body)))
		if got := fmt.Sprint(w.Code, " ", w.Body); !strings.HasPrefix(got, step.want) {
			t.Errorf("%s %s\n got %s\nwant %s", step.method, step.body, got, step.want)
		}
	}
}
