package llmproxy

import (
	"net/http"
	"sync"
	"time"
)

// How long the rest of an upload may take to be discarded, once the upstream has answered.
const uploadLinger = time.Second

// upload is a body that is passed on as it comes. It may take as long as it likes while it moves.
type upload struct {
	x *exchange

	// The transport reads in a goroutine of its own, which may outlive the handler.
	mutex sync.Mutex
	ended bool
}

func newUpload(x *exchange) *upload {
	// Or an early answer would close the body under the transport. HTTP/2 needs no telling.
	_ = x.controller.EnableFullDuplex()
	return &upload{x: x}
}

func (u *upload) Read(buffer []byte) (int, error) {
	timeout := u.x.proxy.config.Timeout
	if !u.setDeadline(time.Now().Add(timeout)) {
		return 0, http.ErrBodyReadAfterClose
	}
	defer u.setDeadline(time.Time{})
	u.x.silence.Reset(timeout)
	return u.x.r.Body.Read(buffer)
}

func (u *upload) setDeadline(deadline time.Time) (open bool) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if !u.ended {
		_ = u.x.controller.SetReadDeadline(deadline) // fails only without a connection
	}
	return !u.ended
}

// end takes the body back from the transport.
func (u *upload) end() {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.ended = true
	_ = u.x.controller.SetReadDeadline(time.Now().Add(uploadLinger))
	_ = u.x.r.Body.Close()
}
