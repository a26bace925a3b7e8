package nodes

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
)

// A peer upgrades a request on the HTTP port to a tunnel. In that runs TLS, for which both sides prove a key that derives
// from the secret key, and in that HTTP/2. So calls need no port, certificate or clock of their own, and cannot be read or replayed.
const (
	tunnelPath     = "/nodes/v1/"
	tunnelProtocol = "plimsoll-nodes"
	dialPatience   = 3 * time.Second
	// Either side pings after this much silence, and hangs up after as much again.
	pingAfter = 5 * time.Second
)

// secureWith returns the settings of both ends of a tunnel, and the public key that they prove.
func secureWith(secretKey string) (_ *tls.Config, publicKey string, _ error) {
	seed, err := hkdf.Key(sha256.New, []byte(secretKey), nil, "plimsoll nodes", ed25519.SeedSize)
	if err != nil {
		return nil, "", err
	}
	private := ed25519.NewKeyFromSeed(seed)
	public, blank := private.Public().(ed25519.PublicKey), &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, public, private)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, SessionTicketsDisabled: true,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		// The key is checked in place of a chain and a name.
		ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("it has another secret key")
			}
			return nil
		},
	}, hex.EncodeToString(public), err
}

func (n *Nodes) accept(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("id") != n.self.ID || r.Header.Get("Upgrade") != tunnelProtocol {
		api.WriteProblem(w, api.NewProblem(http.StatusNotFound, "no_such_node", "this path is for the other nodes of this one"))
		return
	}
	socket, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = socket.Close() }()
	_ = socket.SetDeadline(time.Now().Add(dialPatience))
	_, _ = fmt.Fprintf(socket, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", tunnelProtocol)
	secured := tls.Server(socket, n.secure)
	if secured.Handshake() != nil || socket.SetDeadline(time.Time{}) != nil {
		return
	}
	open, hangUp := context.WithCancel(n.serving)
	defer hangUp()
	server := http.Server{
		Handler: n.handlers, Protocols: onlyHTTP2(), HTTP2: pinging(), ErrorLog: quietLog(),
		BaseContext: func(net.Listener) context.Context { return open },
	}
	_ = server.Serve(&oneTunnel{tunnel: tunnel{secured, hangUp}}) // which returns at once, and goes on serving it
	<-open.Done()
}

// tunnel hides its TLS from net/http, which would negotiate a protocol.
type tunnel struct {
	net.Conn
	closed func()
}

func (t tunnel) Close() error {
	t.closed()
	return t.Conn.Close()
}

// oneTunnel is a listener that has no other connection.
type oneTunnel struct {
	tunnel tunnel
	taken  bool
}

func (o *oneTunnel) Accept() (net.Conn, error) {
	if o.taken {
		return nil, net.ErrClosed
	}
	o.taken = true
	return o.tunnel, nil
}

func (o *oneTunnel) Addr() net.Addr { return o.tunnel.LocalAddr() }
func (*oneTunnel) Close() error     { return nil }

func onlyHTTP2() *http.Protocols {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	return &protocols
}

func pinging() *http.HTTP2Config {
	return &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingAfter}
}

// quietLog is for lost connections, which the caller reports.
func quietLog() *log.Logger { return slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug) }

// newTransport takes a peer's id for the host.
func (n *Nodes) newTransport() http.RoundTripper {
	return &http.Transport{
		Protocols: onlyHTTP2(), HTTP2: pinging(), DisableCompression: true,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, dialPatience)
			defer cancel()
			id, _, _ := strings.Cut(address, ":")
			secured, err := n.dial(ctx, id)
			if err != nil {
				return nil, dialError{err}
			}
			return tunnel{secured, func() {}}, nil
		},
	}
}

// dialError says that a call has not been sent.
type dialError struct{ error }

func (n *Nodes) dial(ctx context.Context, id string) (_ net.Conn, err error) {
	listed := n.Listed()
	i := slices.IndexFunc(listed, func(p Peer) bool { return p.ID == id })
	if i < 0 {
		return nil, errors.New("it has left")
	}
	address, err := url.Parse(listed[i].URL + tunnelPath + id)
	if err != nil {
		return nil, err
	}
	port := address.Port()
	if port == "" {
		port = address.Scheme
	}
	socket, err := (&net.Dialer{}).DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), port))
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = socket.Close()
		}
	}()
	deadline, _ := ctx.Deadline()
	_ = socket.SetDeadline(deadline)
	if address.Scheme == "https" { // whose certificate is for the site's name; the tunnel proves more
		socket = tls.Client(socket, &tls.Config{ServerName: address.Hostname(), InsecureSkipVerify: true})
	}
	upgrade := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{"Connection": {"Upgrade"}, "Upgrade": {tunnelProtocol}}}
	if err := upgrade.Write(socket); err != nil {
		return nil, err
	}
	// The other side says no more until it is greeted, so the buffer takes nothing of the tunnel.
	answer, err := http.ReadResponse(bufio.NewReader(socket), upgrade)
	if err != nil {
		return nil, err
	}
	if answer.StatusCode != http.StatusSwitchingProtocols {
		return nil, fmt.Errorf("%s answered %s, so its --node-url leads to another server", listed[i].URL, answer.Status)
	}
	secured := tls.Client(socket, n.secure)
	if err := secured.Handshake(); err != nil {
		return nil, err
	}
	return secured, socket.SetDeadline(time.Time{})
}
