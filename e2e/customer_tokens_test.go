package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestRefusedCustomerTokensLearnNothing(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	expired := p.Mint("acme", `{"ttl_seconds":1}`)
	kept, dropped := p.Create("/minters", fields{"name": "kept"}), p.Create("/minters", fields{"name": "dropped"})
	good, revoked := p.As(kept.Key).Mint("acme", ""), p.As(dropped.Key).Mint("acme", "")
	revoked.Get("session").OK()
	p.Call(http.MethodDelete, fmt.Sprint("/minters/", dropped.ID), "").OK()
	p.As(dropped.Key).Call(http.MethodPost, "/customers/acme/tokens", "").Problem(http.StatusUnauthorized, "unknown_token")

	parts, theirs := strings.Split(good.Token, "."), strings.Split(p.Mint("globex", "").Token, ".")
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))
	refused := map[string]string{
		"none": "", "expired": expired.Token, "revoked": revoked.Token, "another project's": p.NewProject(hidden).Mint("acme", "").Token,
		"altered": parts[0] + "." + theirs[1] + "." + parts[2], "unsigned": unsigned + "." + parts[1] + ".", "cut short": good.Token[:len(good.Token)-1],
		"an admin's": p.Token, "an ingest key": p.Key, "a minter's key": kept.Key,
		"a session": p.Join(fields{"email": fmt.Sprintf("support%d@example.com", p.ID), "role": "admin"}).Token,
	}
	harness.Wait(t, "a token to expire", func() bool { return expired.Get("session").Status == http.StatusUnauthorized })
	first := expired.Get("session")
	first.Problem(http.StatusUnauthorized, "invalid_token")
	first.Header.Del("Date")
	calls, _ := customerCalls(t, p)
	for name, token := range refused {
		for _, call := range calls {
			if call.Secret = token; name == "another project's" {
				call.Project = fmt.Sprint(p.ID)
			}
			reply := p.Do(call)
			reply.Header.Del("Date")
			equal(t, "the reply to "+name+" at "+call.Path, reply, first)
		}
	}
	p.Do(harness.Request{Method: http.MethodGet, Path: harness.CustomerPath + "session", Secret: good.Token, Project: fmt.Sprint(p.ID)}).OK()
}

func TestCustomerTokensAndMintersOpenNothingElse(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	minter := p.Create("/minters", fields{"name": "shop"}).Key
	token := p.As(minter).Mint("acme", "").Token
	_, calls := customerCalls(t, p)
	for _, call := range calls {
		call.Secret = token
		p.Do(call).Problem(http.StatusUnauthorized, "unknown_token")
		if call.Secret = minter; call.Path != p.Path("/customers/1/tokens") {
			p.Do(call).Problem(http.StatusForbidden, "minter")
		}
	}
	for _, path := range []string{"/ingest/logs", "/ingest/activity", "/v1/logs", "/llm/openai/v1/chat/completions"} {
		for _, secret := range []string{token, minter} {
			equal(t, "the status of "+path, p.Do(harness.Request{Method: http.MethodPost, Path: path, Secret: secret, Body: "{}"}).Status, http.StatusUnauthorized)
		}
	}
	p.NewProject(hidden).As(minter).Call(http.MethodPost, "/customers/acme/tokens", "").Problem(http.StatusNotFound, "no_such_project")
	for _, body := range []string{`{"ttl_seconds":86401}`, `{"ttl_seconds":-1}`, `{"customer":"globex"}`} {
		p.As(minter).Call(http.MethodPost, "/customers/acme/tokens", body).Problem(http.StatusUnprocessableEntity, "invalid_request")
	}
	p.As(minter).Call(http.MethodPost, "/customers/%ff/tokens", "").Problem(http.StatusUnprocessableEntity, "invalid_request")
}

func TestCustomerRoutesAnswerOnlyListedOrigins(t *testing.T) {
	t.Parallel()
	const ours, theirs, nobodys = "https://ours.example", "https://theirs.example", "https://nobodys.example"
	p := suite.NewProject(t)
	p.Set("/activity/settings", fields{"embed_origins": []string{ours}})
	p.NewProject(hidden).Set("/activity/settings", fields{"embed_origins": []string{theirs}})
	token := p.Mint("acme", "").Token
	for _, c := range []struct {
		method, origin, token string
		status                int
		shared                string
	}{
		{http.MethodOptions, ours, "", http.StatusNoContent, ours},
		{http.MethodOptions, nobodys, "", http.StatusForbidden, ""},
		{http.MethodPut, ours, token, http.StatusOK, ours},
		{http.MethodPut, p.URL(), token, http.StatusOK, ""},
		{http.MethodPut, theirs, token, http.StatusForbidden, ""},
		{http.MethodPut, "null", token, http.StatusForbidden, ""},
		{http.MethodPut, ours, "stale", http.StatusUnauthorized, ours},
		{http.MethodPut, nobodys, "stale", http.StatusUnauthorized, ""},
	} {
		reply := p.Do(harness.Request{
			Method: c.method, Path: harness.CustomerPath + "debug", Secret: c.token, Body: `{"hours":1}`, Header: map[string]string{"Origin": c.origin},
		})
		equal(t, c.method+" from "+c.origin, []any{reply.Status, reply.Header.Get("Access-Control-Allow-Origin")}, []any{c.status, c.shared})
	}
}
