package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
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
