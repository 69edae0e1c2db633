// Package debugger serves the Debug Adapter Protocol, for all the Lua of the process.
//
// A call that stops waits inside its VM's event, and does there whatever the client
// asks of it. One call is stopped at a time, and the client sees it as the only thread.
package debugger

import (
	"bufio"
	"encoding/json"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-dap"
)

// Serve takes clients until the listener fails, and then lets any client go. It calls
// ready, which may be nil, each time that one has set its breakpoints or has left.
func Serve(l net.Listener, ready func()) error {
	if ready == nil {
		ready = func() {}
	}
	var clients sync.WaitGroup
	defer clients.Wait()
	closed := make(chan struct{})
	defer close(closed)
	for pause := time.Millisecond; ; {
		conn, err := l.Accept()
		// As when the process has no file descriptor to spare.
		if e, ok := err.(interface{ Temporary() bool }); ok && e.Temporary() {
			time.Sleep(pause)
			pause = min(2*pause, time.Second)
			continue
		}
		if err != nil {
			return err
		}
		clients.Go(func() { (&client{conn: conn}).serve(closed, ready) })
	}
}

// patience is how long a client may take to say what it is, or to read a message.
const patience = 30 * time.Second

// A client is one connection.
type client struct {
	conn net.Conn

	writing sync.Mutex
	seq     int
}

// attached says that the process has a session.
var attached atomic.Bool

func (c *client) serve(closed <-chan struct{}, ready func()) {
	defer c.conn.Close()
	left := make(chan struct{})
	defer close(left)
	go func() {
		select {
		case <-closed:
			_ = c.conn.SetReadDeadline(time.Now())
			defer time.AfterFunc(time.Second, func() { c.conn.Close() }).Stop() // if it does not read either
			<-left
		case <-left:
		}
	}()

	reader := bufio.NewReader(c.conn)
	silence := time.AfterFunc(patience, func() { c.conn.Close() })
	first, err := c.read(reader)
	if silence.Stop(); err != nil {
		return
	}
	initialize, ok := first.(*dap.InitializeRequest)
	if !ok {
		c.refuse(first, errors.New("the first request must be initialize"))
		return
	}
	if !attached.CompareAndSwap(false, true) {
		c.refuse(first, errors.New("another debugger is attached to this process"))
		return
	}

	s := newSession(c, initialize, ready)
	var last dap.RequestMessage
	for err == nil && last == nil {
		var request dap.RequestMessage
		if request, err = c.read(reader); err == nil && s.handle(request) {
			last = request
		}
	}
	s.end()
	attached.Store(false)
	if last != nil {
		c.answer(last, nil)
	}
	c.notify("terminated", nil)
	ready()
}

// read returns the next request. It refuses by itself those that it cannot decode. What
// is not the protocol at all, such as a web page's request, is an error.
func (c *client) read(from *bufio.Reader) (dap.RequestMessage, error) {
	for {
		content, err := dap.ReadBaseMessage(from)
		if err != nil {
			return nil, err
		}
		var head dap.Request
		if err := json.Unmarshal(content, &head); err != nil {
			return nil, err
		}
		if head.Type != "request" {
			continue
		}
		if head.Command == "initialize" { // whose absent switches are on
			request := &dap.InitializeRequest{Arguments: dap.InitializeRequestArguments{LinesStartAt1: true, ColumnsStartAt1: true}}
			return request, json.Unmarshal(content, request)
		}
		message, err := dap.DecodeProtocolMessage(content)
		if err == nil {
			return message.(dap.RequestMessage), nil
		}
		c.refuse(&head, err)
	}
}

// A response or an event has one of go-dap's bodies, or none.
type (
	response struct {
		dap.Response
		Body any `json:"body,omitempty"`
	}
	event struct {
		dap.Event
		Body any `json:"body,omitempty"`
	}
)

func (c *client) send(message dap.Message, head *dap.ProtocolMessage, kind string) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.seq++
	head.Seq, head.Type = c.seq, kind
	_ = c.conn.SetWriteDeadline(time.Now().Add(patience))
	if dap.WriteProtocolMessage(c.conn, message) != nil {
		c.conn.Close() // which ends the session
	}
}

func (c *client) respond(to dap.RequestMessage, r *response) {
	r.RequestSeq, r.Command = to.GetSeq(), to.GetRequest().Command
	c.send(r, &r.ProtocolMessage, "response")
}

func (c *client) answer(to dap.RequestMessage, body any) {
	c.respond(to, &response{dap.Response{Success: true}, body})
}

func (c *client) refuse(to dap.RequestMessage, err error) {
	c.respond(to, &response{dap.Response{Message: err.Error()}, dap.ErrorResponseBody{}})
}

func (c *client) notify(name string, body any) {
	e := &event{dap.Event{Event: name}, body}
	c.send(e, &e.ProtocolMessage, "event")
}
