package channels

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/control"
)

func draftOf(t *testing.T, text string) (draft Draft) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &draft))
	draft.Name = "channel"
	return draft
}

func TestRefusalsNameTheFieldAndQuoteNoSecret(t *testing.T) {
	f := newFixture(t)
	hook := f.saveChannel(Draft{Name: "hook", Kind: webhook, URL: "https://a.example/x", Headers: map[string]string{"X-Key": "k"}}, nil)
	pager := f.saveChannel(Draft{Name: "pager", Kind: pagerDuty, RoutingKey: routingKey}, nil)
	refused := func(text string, old *control.Definition, field, cause string) {
		t.Helper()
		_, err := f.Prepare(t.Context(), f.by, draftOf(t, text), old)
		refusal, _ := errors.AsType[control.FieldError](err)
		if refusal.Path != field || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want a refusal of %s for %q", text, err, field, cause)
		}
	}
	refused(`{"kind":"sms"}`, nil, "kind", "webhook, slack")
	refused(`{"kind":"webhook"}`, nil, "url", "give the address")
	refused(`{"kind":"slack"}`, &hook, "url", "give the address")
	refused(`{"kind":"slack","url":"hooks.example/hush"}`, nil, "url", "https://")
	refused(`{"kind":"slack","url":"https://a.example/%hush"}`, nil, "url", "https://")
	refused(`{"kind":"slack","url":"http://10.0.0.1/hush"}`, nil, "url", "PLIMSOLL_OUTBOUND_ALLOW")
	refused(`{"kind":"slack","url":"https://a.example","to":["a@example.com"]}`, nil, "to", "takes only url")
	refused(`{"kind":"webhook","secret":"hush"}`, &hook, "secret", "16 to")
	refused(`{"kind":"webhook","secret":"whsec_hush!"}`, &hook, "secret", "base64")
	refused(`{"kind":"webhook","headers":{"Authorization: hush":""}}`, &hook, "headers", "without a colon")
	refused(`{"kind":"webhook","headers":{"A":"hush\r\nB: c"}}`, &hook, "headers", "one line")
	refused(`{"kind":"webhook","headers":{"a":"1","A":"2"}}`, &hook, "headers", "twice")
	refused(`{"kind":"webhook","headers":{"webhook-id":"1"}}`, &hook, "headers", "set by Plimsoll")
	refused(`{"kind":"webhook","url":"https://b.example"}`, &hook, "headers", "only for https://a.example")
	refused(`{"kind":"pagerduty"}`, nil, "routing_key", "integration key")
	refused(`{"kind":"pagerduty","routing_key":"hush"}`, nil, "routing_key", "32 letters")
	refused(`{"kind":"pagerduty","url":"https://b.example"}`, &pager, "routing_key", "only for https://events.pagerduty.com")
	refused(`{"kind":"pagerduty","url":"https://b.example/?key=hush"}`, &pager, "url", "shown to every member")
	refused(`{"kind":"email","to":[" "]}`, nil, "to", "at least one")
	refused(`{"kind":"email","to":["a@example.com","ops"]}`, nil, "to[1]", `"ops" is not`)
	refused(`{"kind":"email","to":["a@example.com\r\nSubject: x"]}`, nil, "to[0]", "is not")
	f.config.SMTP = SMTP{}
	refused(`{"kind":"email","to":["a@example.com"]}`, nil, "kind", "PLIMSOLL_SMTP_HOST")
}

func TestRecipientsAreReadAsTheyArePasted(t *testing.T) {
	got, err := parseRecipients([]string{` ops@example.com; "Call, On" <call@example.com>;`, "", "OPS@example.com,\r\nb@example.com\n"})
	check(t, err)
	equal(t, "the recipients", got, []string{"ops@example.com", "call@example.com", "b@example.com"})
}

func TestSecretsAreNeitherStoredNorExportedInTheClear(t *testing.T) {
	f := newFixture(t)
	for _, text := range []string{
		`{"kind":"webhook","url":"https://u:hush-hush@a.example/hush-hush","secret":"hush-hush-hush-hush","headers":{"X-Key":"hush-hush"}}`,
		`{"kind":"slack","url":"https://a.example/hush-hush"}`,
		`{"kind":"pagerduty","url":"https://eu.example/v2/enqueue","routing_key":"` + routingKey + `"}`,
		`{"kind":"email","to":["Ops <ops@example.com>"]}`,
	} {
		first, err := f.Prepare(t.Context(), f.by, draftOf(t, text), nil)
		check(t, err)
		first.Project = f.by.Project
		exported, err := f.Export(first)
		check(t, err)
		shown, err := json.Marshal(exported)
		check(t, err)
		if all := first.Body + string(shown); strings.Contains(all, "hush-hush") || strings.Contains(all, routingKey) {
			t.Errorf("a secret shows in %s", all)
		}
		for _, draft := range []Draft{draftOf(t, text), exported} {
			again, err := f.Prepare(t.Context(), f.by, draft, &first)
			check(t, err)
			equal(t, "the body when it is prepared again", again.Body, first.Body)
		}
	}
}

func TestAnEditKeepsTheSecretsThatItLeavesOut(t *testing.T) {
	f := newFixture(t)
	const signing = "sixteen or more bytes"
	saved := f.saveChannel(Draft{Name: "channel", Kind: webhook, URL: "https://a.example/1", Secret: new(signing), Headers: map[string]string{"x-key": "k"}}, nil)
	edit := func(text string, want secrets) {
		t.Helper()
		saved = f.saveChannel(draftOf(t, text), &saved)
		ch, err := f.open(saved)
		check(t, err)
		equal(t, "the secrets after "+text, ch.secrets, want)
	}
	edit(`{"kind":"webhook","url":"https://A.example/2"}`, secrets{URL: "https://A.example/2", SigningSecret: signing, Headers: map[string]string{"X-Key": "k"}})
	edit(`{"kind":"webhook","url":"https://b.example","headers":{}}`, secrets{URL: "https://b.example", SigningSecret: signing})
	edit(`{"kind":"webhook","secret":""}`, secrets{URL: "https://b.example"})
	f.config.SecretKey = "second"
	f.configure(f.config)
	before := saved.Body
	edit(`{"kind":"webhook"}`, secrets{})
	equal(t, "what the first key could still open", saved.Body, before)
	edit(`{"kind":"webhook","url":"https://b.example"}`, secrets{URL: "https://b.example"})
}

func TestMailIsEncryptedUnlessItStaysOnTheMachine(t *testing.T) {
	for address, want := range map[string]string{
		"mail.example": "starttls", "mail.example:25": "starttls", "mail.example:465": "implicit", "localhost:25": "none", "[::1]:1025": "none",
		"smtp://mail.example": "", "user:password@mail.example": "", "mail.example:70000": "",
	} {
		settings, got := SMTP{Host: address, TLS: "auto"}, ""
		if host, port, err := settings.address(); err == nil {
			got = settings.encryption(host, port)
		}
		equal(t, "the encryption for "+address, got, want)
	}
}
