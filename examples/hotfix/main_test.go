//go:build woven

package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
)

func Example() {
	server := httptest.NewServer(newServer("patches"))
	defer server.Close()
	send := func(method, path string) {
		request, _ := http.NewRequest(method, server.URL+path, nil)
		response, err := server.Client().Do(request)
		if err != nil {
			log.Fatal(err)
		}
		defer response.Body.Close()
		io.Copy(os.Stdout, response.Body)
	}
	send("GET", "/total")
	send("PUT", "/patches/total")
	send("GET", "/total")
	send("DELETE", "/patches/total")
	send("GET", "/total")
	// Output:
	// 1250
	// in force: [total]
	// 2750
	// in force: []
	// 1250
}
