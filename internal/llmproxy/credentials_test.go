package llmproxy

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/plimsoll/plimsoll/internal/outbound"
)

func TestTheStoredKeyTakesThePlaceOfOurs(t *testing.T) {
	upstream, requests := listening()
	f := newFixture(t, upstream)
	for path, want := range map[string]string{
		"/openai/v1/chat/completions":                                 "Authorization:[Bearer ",
		"/openai/openai/deployments/d/chat/completions?api-version=1": "Api-Key:[",
		"/anthropic/v1/messages":                                      "X-Api-Key:[",
		"/gemini/v1beta/models/m:generateContent":                     "X-Goog-Api-Key:[",
		"/gemini/v1beta/openai/chat/completions":                      "Authorization:[Bearer ",
	} {
		for _, place := range []string{"Authorization: Bearer ", "x-api-key: ", "api-key: ", "x-goog-api-key: ", "X-Plimsoll-Key: "} {
			f.do("POST /llm"+path, chatRequest, place+ingestKey, "Cookie: plimsoll_session=s", "X-Plimsoll-User: u", "X-Forwarded-For: 10.0.0.1").is(200, chatReply)
			got := (<-requests).header
			got.Del("User-Agent")
			got.Del("Content-Length")
			equal(t, "the headers for "+path, fmt.Sprint(got), "map["+want+storedKey+"]]")
		}
	}
	for version, want := range map[string][]string{"2023-06-01": {storedKey, ""}, "2026-10-21": {"", "Bearer " + storedKey}} {
		f.do("POST /llm/anthropic/v1/messages", chatRequest, bearer, "Anthropic-Version: "+version).is(200, chatReply)
		got := (<-requests).header
		equal(t, "the keys for "+version, []string{got.Get("X-Api-Key"), got.Get("Authorization")}, want)
	}
	f.do("POST /llm/gemini/v1beta/models/m:streamGenerateContent?b=%2f&key="+ingestKey+"&alt=sse", "{}").is(200, chatReply)
	equal(t, "the address", (<-requests).uri, "/v1beta/models/m:streamGenerateContent?b=%2f&alt=sse")
}

func TestOnlyAKeyWithTheRightSpends(t *testing.T) {
	upstream, requests := listening()
	f := newFixture(t, upstream)
	project, _ := f.store.Project(1)
	_, plain, _ := f.store.CreateKey(t.Context(), project, "plain", false)
	f.do("POST "+chatPath, chatRequest, "Authorization: Bearer "+plain).is(403, "spends_llm_credentials")
	f.do("GET /llm/openai/v1/files", "", "X-Plimsoll-Key: "+plain).is(403, "spends_llm_credentials")
	for _, secret := range []string{"", ownKey, adminToken, must(f.store.CreateDSN(t.Context(), project, "web")).PublicKey} {
		f.do("POST "+chatPath, chatRequest, "Authorization: Bearer "+secret).is(401, `"code":"unknown_key"`)
		f.do("POST /llm/anthropic/v1/messages", chatRequest, "X-Plimsoll-Key: "+secret, "x-api-key: "+ownKey).is(401, `"type":"authentication_error"`)
	}
	// Another project has only the official address, and no key for it.
	_, foreign, _ := f.store.CreateKey(t.Context(), must(f.store.CreateProject(t.Context(), 1, "other")), "k", true)
	f.do("POST "+chatPath, chatRequest, "Authorization: Bearer "+foreign).is(401, "no_provider_key")
	equal(t, "requests upstream", len(requests), 0)

	f.do("POST "+chatPath+"?key="+adminToken, chatRequest, "X-Plimsoll-Key: "+plain, "Authorization: Bearer "+ownKey, "x-api-key: "+ingestKey).is(200, chatReply)
	got := <-requests
	equal(t, "the key upstream", got.header.Get("Authorization"), "Bearer "+ownKey)
	lacks(t, "the request", fmt.Sprint(got), plain, adminToken, ingestKey, storedKey)

	f.save("local", fmt.Sprintf(`{"kind":"openai","base_url":%q}`, f.upstream.URL)).is(200, `"has_api_key":false`)
	f.do("POST /llm/local/v1/chat/completions", chatRequest, "Authorization: Bearer "+plain).is(200, chatReply)
	equal(t, "the key for a server that needs none", (<-requests).header.Get("Authorization"), "")
}

func TestAnEchoedKeyGoesNoFurther(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("X-Goog-Api-Key") + r.URL.Query().Get("key")
		w.Header().Set("X-Bad-Key", key)
		say(w, 401, `{"error":{"message":"no such thing as `+key+`","status":"UNAUTHENTICATED"}}`)
	})
	const request = "POST /llm/gemini/v1beta/models/m:generateContent"
	reply := f.do(request, "{}", bearer).is(401, "no such thing as [REDACTED]")
	lacks(t, "the reply", fmt.Sprint(reply.Header), storedKey)
	f.do(request+"?key="+ownKey, `{"text":"mine are `+ownKey+" and "+ingestKey+`"}`, "X-Plimsoll-Key: "+ingestKey).is(401, ownKey)
	f.upstream.Close()
	lacks(t, "the refusal", f.do(request+"?key="+ownKey, "{}", "X-Plimsoll-Key: "+ingestKey).is(502, "Plimsoll").text, ownKey)
	for range 3 {
		call := f.next(t)
		lacks(t, "the record", fmt.Sprintf("%v %s %s", call.Call, call.Body.Request, call.Body.Response), storedKey, ownKey, ingestKey)
	}
}

func TestAReplyCannotActOnOurOrigin(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, name := range []string{"Set-Cookie", "Clear-Site-Data", "Content-Security-Policy", "Access-Control-Allow-Origin", "X-Accel-Redirect", "Location", callIDHeader} {
			w.Header().Set(name, "/theirs")
		}
		say(w, http.StatusTemporaryRedirect, "<script></script>")
	})
	reply := f.do("GET /llm/openai/page", "", bearer).is(307, "<script>")
	equal(t, "where it pointed", reply.Header.Get(locationHeader), "/theirs")
	reply.Header.Del(locationHeader)
	lacks(t, "the headers", fmt.Sprint(reply.Header), "theirs")
	equal(t, "the policy", reply.Header.Get("Content-Security-Policy"), "sandbox; default-src 'none'")
	f.do("GET /llm/openai/page", "", bearer, "Sec-Fetch-Dest: script").is(403, "not_a_page")
	f.do("TRACE /llm/openai/page", "", bearer).is(405, "TRACE")
	f.do("GET /llm/openai/v1/responses", "", bearer, "Connection: Upgrade", "Upgrade: websocket").is(400, "websocket_unsupported")
	f.do("GET /llm/nobody/v1/models", "", bearer).is(404, "unknown_provider")
	f.do("GET /llm/openai/%2e%2e/admin", "", bearer).is(400, "invalid_path")
}

func TestUpstreamURL(t *testing.T) {
	for _, c := range [][3]string{
		{"", "/v1/models", "/v1/models"},
		{"/v1", "/v1/models", "/v1/models"},
		{"/v1", "/models", "/v1/models"},
		{"/api/v1", "/v1beta/models", "/api/v1/v1beta/models"},
		{"/v1beta", "/v1beta/models/m:generateContent", "/v1beta/models/m:generateContent"},
		{"/openai", "/openai/x", "/openai/openai/x"},
		{"/a%2Fb", "/models/org%2Fname%3a1.5..2", "/a%2Fb/models/org%2Fname%3a1.5..2"},
		{"/v1", "/../x", ""}, {"/v1", "/%2E%2e/x", ""}, {"/v1", "/..%2fx", ""}, {"/v1", "/%252e%252e/x", ""}, {"/v1", "/..%5cx", ""}, {"/v1", "/..;/x", ""},
	} {
		got := ""
		if target := upstreamURL(must(url.Parse("https://llm.invalid"+c[0])), c[1]); target != nil {
			got = target.RequestURI()
		}
		equal(t, c[0]+" and "+c[1], got, c[2])
	}
}

func TestSavingProviders(t *testing.T) {
	upstream, requests := listening()
	f := newFixture(t, upstream)
	for body, want := range map[string]string{
		`"base_url":"http://169.254.169.254"`:                 "PLIMSOLL_OUTBOUND_ALLOW", // refused by its spelling, and never dialled
		`"base_url":"llm.invalid/v1"`:                         "must begin with https://",
		`"base_url":"https://llm.invalid?key=` + ownKey + `"`: "a key goes in api_key",
		`"base_url":"https://llm.invalid"`:                    "give api_key with the new base_url",
		`"api_key":"Bearer ` + ownKey + `"`:                   "the key alone",
		`"api_key":"` + ingestKey + `"`:                       "one of Plimsoll's",
	} {
		lacks(t, "the refusal", f.save("openai", `{"kind":"openai",`+body+"}").is(422, want).text, ownKey)
	}
	f.save("-x", `{"kind":"openai"}`).is(422, "name")
	f.save("Claude", `{"kind":"anthropic"}`).is(200, `"name":"claude","kind":"anthropic","base_url":"https://api.anthropic.com"`)
	f.manage("DELETE /llm/providers/claude", "").is(204, "")
	f.manage("DELETE /llm/providers/claude", "").is(404, "")

	f.save("openai", fmt.Sprintf(`{"kind":"openai","base_url":" %s/ "}`, f.upstream.URL)).is(200, `"has_api_key":true`)
	f.chat(chatRequest).is(200, chatReply)
	equal(t, "the key that was kept", (<-requests).header.Get("Authorization"), "Bearer "+storedKey)
	f.save("gemini", `{"kind":"gemini","api_key":""}`).is(200, `"has_api_key":false`)

	list := f.manage("GET /llm/providers", "").is(200, `"name":"anthropic"`).text
	lacks(t, "what is stored and shown", fmt.Sprint(list, must(f.store.Providers(t.Context())), must(f.store.AuditLog(t.Context(), 1, 0, 100))), storedKey)
}

func TestAStoredKeyNeedsItsSecretKeyAndItsRow(t *testing.T) {
	f := newFixture(t, nil)
	moved := f.proxy.config.Providers.find(1, "openai").Provider
	moved.Name = "moved"
	if err := f.store.SaveProvider(t.Context(), moved); err != nil {
		t.Fatal(err)
	}
	again := openProviders(t, f.store, "secret")
	equal(t, "the keys after a restart", []string{again.find(1, "openai").apiKey, again.find(1, "moved").apiKey}, []string{storedKey, ""})

	f.proxy.config.Providers.keep(openProviders(t, f.store, "another").find(1, "openai"))
	f.chat(chatRequest).is(500, "secret key has changed")
	f.manage("GET /llm/providers", "").is(200, "secret key has changed")
}

func TestTheGuardIsAskedAgainWhenDialling(t *testing.T) {
	upstream, requests := listening()
	f := newFixture(t, upstream, func(_ *fixture, c *Config) { c.Transport = outbound.NewTransport(outbound.Guard{}, http.ProxyURL(nil)) })
	f.chat(chatRequest).is(403, "PLIMSOLL_OUTBOUND_ALLOW")
	if call := f.expect("error 403 upstream_blocked none"); len(requests) > 0 || !strings.Contains(call.ErrorMessage, "loopback") {
		t.Errorf("%d requests upstream, and %q", len(requests), call.ErrorMessage)
	}
}

func TestAStoredKeyIsHiddenAfterA200Too(t *testing.T) {
	failure := `data: {"error":{"code":"revoked","message":"` + storedKey + ` was revoked"}}` + "\n\n"
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Debug", r.Header.Get("Authorization"))
		stream(w, firstChunk, failure)
	})
	for _, request := range []string{streamRequest, chatRequest} {
		reply := f.chat(request)
		equal(t, "the stream", reply.text, firstChunk+strings.Replace(failure, storedKey, strings.Repeat("*", len(storedKey)), 1))
		call := f.expect("error 200 revoked estimated")
		lacks(t, "the headers and the record", fmt.Sprintf("%v %v %s", reply.Header, call.Call, call.Body.Response), storedKey)
	}
}

func TestKeyFilterTakesPiecesOfAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{storedKey, storedKey[:9], "s", doneChunk}), 0, 5).Draw(t, "text"), "")
		var got []byte
		filter := keyFilter{key: []byte(storedKey), next: func(piece []byte) error { got = append(got, piece...); return nil }}
		for rest := []byte(text); len(rest) > 0; {
			size := rapid.IntRange(1, len(rest)).Draw(t, "size")
			if _ = filter.write(rest[:size]); rest[size-1] == '\n' && len(filter.held) > 0 {
				t.Fatalf("%q is held back", filter.held)
			}
			rest = rest[size:]
		}
		if _ = filter.flush(); string(got) != strings.ReplaceAll(text, storedKey, strings.Repeat("*", len(storedKey))) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestOurKeyIsWithheldWhereverItIsRepeated(t *testing.T) {
	upstream, requests := listening()
	f := newFixture(t, upstream)
	f.do("POST "+chatPath+"?a=1&api-key="+ingestKey+"&b=2", chatRequest, bearer, "Ocp-Apim-Subscription-Key: "+ingestKey, "Gateway-Auth: Bearer "+ingestKey).is(200, chatReply)
	got := <-requests
	equal(t, "the address", got.uri, "/v1/chat/completions?a=1&b=2")
	lacks(t, "the headers", fmt.Sprint(got.header), ingestKey)
}

func TestAStoredKeyDoesNotManageItsAccount(t *testing.T) {
	upstream, requests := listening()
	f := newFixture(t, upstream)
	for _, request := range []string{
		"POST /llm/openai/v1/organization/admin_api_keys", "GET /llm/anthropic/v1/%4frganizations/users", "POST /llm/openai/key/generate",
		"POST /llm/openai/v1/realtime/client_secrets", "POST /llm/gemini/v1alpha/auth_tokens",
	} {
		f.do(request, "", bearer).is(403, "not for managing")
		equal(t, "requests upstream", len(requests), 0)
		f.do(request, "", "X-Plimsoll-Key: "+ingestKey, "Authorization: Bearer "+ownKey).is(200, "")
		<-requests
	}
	f.do("POST /llm/openai/openai/deployments/admin/chat/completions", chatRequest, bearer).is(200, "")
	f.save("mounted", fmt.Sprintf(`{"kind":"openai","base_url":"%s/organizations/7","api_key":"k"}`, f.upstream.URL)).is(200, "")
	f.do("GET /llm/mounted/v1/files", "", bearer).is(200, "")
}

func TestTheResultsOfABatchComeThroughTheProxy(t *testing.T) {
	const batch = "/v1/messages/batches/msgbatch_7"
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		say(w, 200, compress("gzip", `{"results_url":"http://`+r.Host+batch+`/results"}`))
	})
	key := "X-Api-Key: " + ingestKey
	f.do("GET /llm/anthropic"+batch, "", key).is(200, `{"results_url":"`+f.front.URL+"/llm/anthropic"+batch+`/results"}`)
	results := f.do("GET /llm/anthropic"+batch+"/results", "", key, "Accept-Encoding: gzip")
	equal(t, "the encoding of the results, which are left alone", results.Header.Get("Content-Encoding"), "gzip")
}

func TestAnUploadToGeminiGoesOnThroughTheProxy(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(uploadURLHeader, "http://"+r.Host+"/upload/v1beta/files?upload_id=7")
		say(w, 200, r.RequestURI+" "+r.Header.Get("X-Goog-Api-Key")[:6]+" "+bodyOf(r))
	})
	next := f.do("POST /llm/gemini/upload/v1beta/files", "{}", "X-Goog-Api-Key: "+ingestKey).Header.Get(uploadURLHeader)
	path, isOurs := strings.CutPrefix(next, f.front.URL)
	if !isOurs {
		t.Fatalf("the upload goes on at %s", next)
	}
	f.do("POST "+path, "bytes", "X-Goog-Api-Key: "+ingestKey).is(200, "/upload/v1beta/files?upload_id=7 stored bytes")
}
