package activity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// MinterConfig says which tokens a Minter makes. URL and Credential are required.
type MinterConfig struct {
	URL        string // of Plimsoll, such as http://127.0.0.1:4318
	Credential string // a minting credential
	Project    int    // by default 1

	// Environment must be that of the events. Without one, a token sees the events that have none.
	Environment string
	TTL         time.Duration // by default the server's
	Client      *http.Client  // by default http.DefaultClient
	Logger      *slog.Logger  // told why a Handler failed; by default slog.Default()
}

// Token lets one customer read their own activity for a while.
type Token struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
	URL       string    `json:"url"` // of the customer's hosted page, with the token in it
}

// Minter makes tokens. It is safe for concurrent use.
type Minter struct {
	config   MinterConfig
	endpoint endpoint
}

// NewMinter checks config, and makes no request.
func NewMinter(config MinterConfig) (*Minter, error) {
	endpoint, err := newEndpoint(config.URL, config.Credential, config.Client)
	if err != nil {
		return nil, err
	}
	config.Project, config.Logger = cmp.Or(config.Project, 1), cmp.Or(config.Logger, slog.Default())
	return &Minter{config, endpoint}, nil
}

// Mint returns a new token for customer.
func (m *Minter) Mint(ctx context.Context, customer string) (Token, error) {
	if customer == "" {
		return Token{}, errors.New("activity: a token needs a customer")
	}
	body, _ := json.Marshal(struct { // a string and an integer cannot fail
		Environment string `json:"environment,omitempty"`
		TTL         int64  `json:"ttl_seconds,omitempty"`
	}{m.config.Environment, int64(math.Ceil(m.config.TTL.Seconds()))})
	segment := strings.ReplaceAll(url.PathEscape(customer), ".", "%2E") // so that ".." is a name too
	var token Token
	err := m.endpoint.post(ctx, fmt.Sprintf("/api/v1/projects/%d/customers/%s/tokens", m.config.Project, segment), "application/json", body, &token)
	if err == nil && token.Token == "" {
		err = errForeignReply
	}
	if err != nil {
		return Token{}, fmt.Errorf("activity: mint a token: %w", err)
	}
	return token, nil
}

// Handler serves the data-token-url of an embedded page. customerOf returns the customer that a request is
// signed in as, or "" for a stranger. It must trust the product's own session, never a parameter.
func (m *Minter) Handler(customerOf func(*http.Request) string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		customer := customerOf(r)
		if customer == "" {
			http.Error(w, "sign in first", http.StatusUnauthorized)
			return
		}
		token, err := m.Mint(r.Context(), customer)
		if err != nil {
			m.config.Logger.WarnContext(r.Context(), "a customer got no activity token", "cause", err)
			http.Error(w, "activity is unavailable", http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(token) // fails only when the caller has left
	})
}
