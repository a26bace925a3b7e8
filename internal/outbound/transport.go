package outbound

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// Enough that a burst of parallel calls to one host finds its connections again.
	idlePerHost = 256
	// Behind a proxy there may be no DNS at all, and every request would wait for it.
	lookupTimeout = time.Second
)

// Transport makes requests under a Guard. Like any http.RoundTripper it follows no redirect, and it leaves
// Accept-Encoding and compressed replies as they are.
type Transport struct {
	guard           Guard
	direct, proxied *http.Transport
}

// NewTransport returns a transport that uses the proxy, if any, that proxy names; see http.ProxyFromEnvironment.
func NewTransport(guard Guard, proxy func(*http.Request) (*url.URL, error)) *Transport {
	// The check is of the very address that is dialled, so no answer of DNS gets around it.
	direct := newTransport(func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return guard.Check(target.Addr())
	})
	// This one dials only the proxy, which the operator chose.
	proxied := newTransport(nil)
	proxied.Proxy = proxy
	return &Transport{guard, direct, proxied}
}

func newTransport(control func(network, address string, _ syscall.RawConn) error) *http.Transport {
	dialer := &net.Dialer{Timeout: connectTimeout, Control: control}
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return gatheringConn{conn}, nil
		},
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second}, // or a dead connection would take every call
		DisableCompression:     true,
		MaxIdleConns:           4 * idlePerHost,
		MaxIdleConnsPerHost:    idlePerHost,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}
}

// gatheringConn writes a body of net.Buffers from where it lies, which net/http would copy 32 KB at a time.
type gatheringConn struct{ net.Conn }

func (c gatheringConn) ReadFrom(body io.Reader) (int64, error) {
	if limited, isLimited := body.(*io.LimitedReader); isLimited {
		if pieces, inMemory := limited.R.(*net.Buffers); inMemory {
			return pieces.WriteTo(c.Conn) // net/http fails the request if that is not the length it stated
		}
	}
	return io.Copy(c.Conn, body)
}

// RoundTrip implements http.RoundTripper. The error for a refused address wraps a *BlockedError.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	proxy, err := t.proxied.Proxy(r)
	if err == nil && proxy == nil {
		return t.direct.RoundTrip(r)
	}
	if err == nil {
		err = t.checkName(r.Context(), r.URL.Hostname())
	}
	if err == nil {
		return t.proxied.RoundTrip(r)
	}
	if r.Body != nil {
		_ = r.Body.Close()
	}
	return nil, err
}

// checkName is the most that can be done when a proxy dials. A name that does not resolve here is left to it.
func (t *Transport) checkName(ctx context.Context, host string) error {
	if err := t.guard.CheckHost(host); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, address := range addresses {
		if err := t.guard.Check(address); err != nil {
			return err
		}
	}
	return nil
}
