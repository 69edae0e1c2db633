package luaprof

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const (
	defaultSeconds = 30
	maxSeconds     = 24 * 60 * 60
)

// Handler returns a handler that takes a profile for as many seconds as the parameter
// "seconds" says, or 30, as net/http/pprof does of the processor. It is not mounted
// anywhere by default. A profile names functions and files, so keep it from the public.
//
//	mux.Handle("/debug/pprof/lua", luaprof.Handler())
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	seconds := float64(defaultSeconds)
	if text := r.FormValue("seconds"); text != "" {
		var err error
		if seconds, err = strconv.ParseFloat(text, 64); err != nil || !(0 < seconds && seconds <= maxSeconds) {
			refuse(w, http.StatusBadRequest, fmt.Errorf("luaprof: seconds is %.40q; want a number above 0, and at most %d", text, maxSeconds))
			return
		}
	}
	length := time.Duration(seconds * float64(time.Second))
	if server, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && server.WriteTimeout > 0 {
		// If a wrapper of w forbids this, the client sees the server's timeout.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(length + server.WriteTimeout))
	}
	if err := begin(nil); err != nil {
		refuse(w, http.StatusConflict, err)
		return
	}
	select {
	case <-time.After(length):
	case <-r.Context().Done():
	}
	mu.Lock()
	taken := end()
	mu.Unlock()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", `attachment; filename="lua.pprof"`)
	_ = taken.write(w) // the client has gone
}

func refuse(w http.ResponseWriter, status int, err error) {
	w.Header().Set("X-Go-Pprof", "1") // which has pprof show the text
	http.Error(w, err.Error(), status)
}
