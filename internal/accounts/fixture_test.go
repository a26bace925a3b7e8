package accounts_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/accounts"
	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/projects"
)

const (
	ownerEmail  = "owner@example.com"
	oldPassword = "the old password"
	newPassword = "the new password"
)

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

// client is a browser or a script. Its methods return changed copies.
type client struct {
	*testing.T
	server  *api.Server
	address string
	header  http.Header
}

// newServer returns an anonymous client of a server without accounts, and the secret of its set-up link.
func newServer(t *testing.T) (client, string) {
	store := must(control.Open(t.Context(), storetest.Location(t)))
	t.Cleanup(func() { _ = store.Close() })
	must(store.Bootstrap(t.Context(), "key", "admin"))
	server := api.New(store, "1.2.3")
	accounts.Register(server, store, accounts.Config{})
	projects.Register(server, store, control.NewTally(store, nil))
	return client{t, server, "192.0.2.1", http.Header{}}, must(store.CreateSetupLink(t.Context())).Secret
}

func setUp(t *testing.T) (anonymous, owner client) {
	anonymous, secret := newServer(t)
	return anonymous, anonymous.enter(fmt.Sprintf(`POST /links/redeem {"secret":%q,"name":"Owner","email":%q,"password":%q}`, secret, ownerEmail, oldPassword))
}

func (c client) with(name, value string) client {
	c.header = maps.Clone(c.header)
	c.header.Set(name, value)
	return c
}

func (c client) from(address string) client {
	c.address = address
	return c
}

func (c client) bearing(token string) client { return c.with("Authorization", "Bearer "+token) }

// expect sends "METHOD PATH BODY".
func (c client) expect(request string, status int, part string) *httptest.ResponseRecorder {
	c.Helper()
	parts := append(strings.SplitN(request, " ", 3), "")
	r := httptest.NewRequest(parts[0], "/api/v1"+parts[1], strings.NewReader(parts[2]))
	r.RemoteAddr, r.Header = c.address+":1234", c.header.Clone()
	w := httptest.NewRecorder()
	c.server.ServeHTTP(w, r)
	if w.Code != status || !strings.Contains(w.Body.String(), part) {
		c.Errorf("%.200s: got %d %s, want %d with %s", request, w.Code, w.Body, status, part)
	}
	return w
}

// enter returns the client with the cookie that request sets.
func (c client) enter(request string) client {
	c.Helper()
	cookie, _, _ := strings.Cut(c.expect(request, 204, "").Header().Get("Set-Cookie"), ";")
	return c.with("Cookie", cookie)
}

type reply struct {
	ID          int
	Link, Token string
	User        struct{ ID int }
	Rows        []struct{ Action, Target, Detail string }
	NextCursor  string `json:"next_cursor"`
}

func (c client) read(request string, status int) (body reply) {
	c.Helper()
	if err := json.Unmarshal(c.expect(request, status, "").Body.Bytes(), &body); err != nil {
		c.Fatal(err)
	}
	return body
}

// link returns the secret of the link that request makes.
func (c client) link(request string) string {
	c.Helper()
	_, secret, _ := strings.Cut(c.read(request, 201).Link, "/welcome#")
	return secret
}

func (c client) invite(organisation int, email, role string) string {
	c.Helper()
	return c.link(fmt.Sprintf(`POST /invitations?organisation=%d {"email":%q,"role":%q}`, organisation, email, role))
}

// join returns a new user, whom c has invited.
func (c client) join(organisation int, email, role string) client {
	c.Helper()
	return c.with("Cookie", "").enter(redeem(c.invite(organisation, email, role), oldPassword))
}

// route returns the path of c's user among members.
func (c client) route() string { return fmt.Sprint("/members/", c.read("GET /session", 200).User.ID) }

func (c client) personalToken() client {
	c.Helper()
	return c.bearing(c.read(`POST /account/tokens {"name":"script"}`, 201).Token)
}

func signIn(email, password string) string {
	return fmt.Sprintf(`POST /session {"email":%q,"password":%q}`, email, password)
}

func redeem(secret, password string) string {
	return fmt.Sprintf(`POST /links/redeem {"secret":%q,"password":%q}`, secret, password)
}

func inspect(secret string) string { return fmt.Sprintf(`POST /links/inspect {"secret":%q}`, secret) }
