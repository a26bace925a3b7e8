package channels

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/plimsoll/plimsoll/internal/control"
)

// The kinds of channel.
const (
	webhook   = "webhook"
	slack     = "slack"
	pagerDuty = "pagerduty"
	email     = "email"
)

const (
	maxRecipients   = 50 // what Amazon SES takes in one message
	maxHeaders      = 20
	maxSecretLength = 8000 // room for a long JWT
)

var (
	fieldsOfKind = map[string][]string{
		webhook: {"url", "secret", "headers"}, slack: {"url"}, pagerDuty: {"url", "routing_key"}, email: {"to"},
	}
	ownHeaders     = []string{"Host", "Content-Type", "Content-Length", "Transfer-Encoding", "Connection", idHeader, timestampHeader, signatureHeader}
	routingKeyForm = regexp.MustCompile(`^[0-9A-Za-z]{32}$`)
)

// Draft is a channel as its author writes it. A secret that is left out keeps its stored value.
type Draft struct {
	Name       string            `json:"name"`
	Kind       string            `json:"kind" enum:"webhook,slack,pagerduty,email"`
	URL        string            `json:"url,omitempty" doc:"Of a webhook or of Slack, a secret. Of PagerDuty, its Events API if that is not the one in the US."`
	Secret     *string           `json:"secret,omitempty" doc:"Signs a webhook, in place of the project's secret. Empty removes it."`
	Headers    map[string]string `json:"headers,omitzero" required:"false" doc:"Sent to a webhook. They are secrets, and {} removes them."`
	RoutingKey string            `json:"routing_key,omitempty" doc:"PagerDuty's integration key, a secret."`
	To         []string          `json:"to,omitempty" doc:"The addresses of an e-mail."`
}

// Prepare checks a draft and returns its definition, which replaces old unless that is nil. It saves nothing.
func (c *Channels) Prepare(_ context.Context, by control.Author, draft Draft, old *control.Definition) (control.Definition, error) {
	definition := control.Definition{Kind: control.Channel, Name: strings.TrimSpace(draft.Name)}
	if err := draft.checkFields(); err != nil {
		return definition, err
	}
	was := channel{settings: settings{Kind: draft.Kind}}
	if old != nil {
		definition.ID = old.ID
		stored, err := c.open(*old)
		if err != nil {
			return definition, err
		}
		if stored.Kind == draft.Kind {
			was = stored
		}
	}
	next, err := c.revise(was, draft)
	if err != nil {
		return definition, err
	}
	body, err := json.Marshal(c.seal(by.Project, next, was))
	definition.Body = string(body)
	return definition, err
}

// Export returns the draft of a stored channel, without its secrets.
func (*Channels) Export(definition control.Definition) (Draft, error) {
	var stored settings
	err := json.Unmarshal([]byte(definition.Body), &stored)
	return Draft{Name: definition.Name, Kind: stored.Kind, URL: stored.Endpoint, To: stored.To}, err
}

func (d Draft) checkFields() error {
	allowed, known := fieldsOfKind[d.Kind]
	if !known {
		return control.Refuse("kind", "must be webhook, slack, pagerduty or email")
	}
	given := map[string]bool{
		"url": d.URL != "", "secret": d.Secret != nil && *d.Secret != "", "headers": len(d.Headers) > 0, "routing_key": d.RoutingKey != "", "to": len(d.To) > 0,
	}
	for _, field := range slices.Sorted(maps.Keys(given)) {
		if given[field] && !slices.Contains(allowed, field) {
			return control.Refuse(field, "a channel of the kind %s takes only %s", d.Kind, strings.Join(allowed, ", "))
		}
	}
	return nil
}

// revise returns a channel as a draft of its kind leaves it.
func (c *Channels) revise(ch channel, d Draft) (_ channel, err error) {
	if d.URL = strings.TrimSpace(d.URL); d.URL != "" {
		if err := c.config.Guard.CheckURL(d.URL); err != nil {
			return ch, control.InField("url", err)
		}
	}
	switch d.Kind {
	case email:
		if !c.config.SMTP.isSet() {
			return ch, control.InField("kind", errNoSMTP)
		}
		ch.To, err = parseRecipients(d.To)
	case pagerDuty:
		err = ch.revisePagerDuty(d)
	default:
		err = ch.reviseWebhook(d)
	}
	return ch, err
}

func (ch *channel) revisePagerDuty(d Draft) error {
	target := originOf(cmp.Or(d.URL, pagerDutyEvents))
	switch key := strings.TrimSpace(d.RoutingKey); {
	case strings.ContainsAny(d.URL, "@?"):
		return control.Refuse("url", "PagerDuty's address is shown to every member, so it must have no password or query")
	case key != "" && !routingKeyForm.MatchString(key):
		return control.Refuse("routing_key", "must be the 32 letters and digits of an Events API v2 integration key")
	case key != "":
		ch.RoutingKey = key
	case ch.Sealed == "":
		return control.Refuse("routing_key", "give the integration key of a PagerDuty service")
	case target != ch.Target:
		return control.Refuse("routing_key", "the stored key is only for %s; give it again with the new url", ch.Target)
	}
	ch.Endpoint, ch.Target = d.URL, target
	return nil
}

func (ch *channel) reviseWebhook(d Draft) (err error) {
	switch {
	case d.URL == "" && ch.Sealed == "":
		return control.Refuse("url", "give the address to post to")
	case d.URL == "" && ch.isLost() && (d.Secret != nil || d.Headers != nil):
		return control.InField("url", errLostSecrets)
	case d.URL != "" && originOf(d.URL) != ch.Target && len(ch.Headers) > 0 && d.Headers == nil:
		return control.Refuse("headers", "the stored ones are only for %s; give them again with the new url, or {} for none", ch.Target)
	case d.URL != "":
		ch.URL, ch.Target = d.URL, originOf(d.URL)
	}
	if d.Secret != nil {
		if ch.SigningSecret = strings.TrimSpace(*d.Secret); ch.SigningSecret != "" {
			if _, err := signingKey(ch.SigningSecret); err != nil {
				return control.InField("secret", err)
			}
		}
	}
	if d.Headers != nil {
		ch.Headers, err = parseHeaders(d.Headers)
	}
	return control.InField("headers", err)
}

func parseHeaders(typed map[string]string) (map[string]string, error) {
	if len(typed) > maxHeaders {
		return nil, fmt.Errorf("there may be at most %d", maxHeaders)
	}
	headers := map[string]string{}
	for name, value := range typed {
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		_, repeated := headers[name]
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, errors.New("a name must be one word without a colon, such as Authorization") // what was typed may hold the value
		case slices.Contains(ownHeaders, name):
			return nil, fmt.Errorf("%s is set by Plimsoll", name)
		case repeated:
			return nil, fmt.Errorf("%s is given twice", name)
		case !httpguts.ValidHeaderFieldValue(value) || len(value) > maxSecretLength:
			return nil, fmt.Errorf("the value of %s must be one line of at most %d bytes", name, maxSecretLength)
		}
		headers[name] = value
	}
	return headers, nil
}

// parseRecipients takes entries as they are pasted from a mail program: with names, and several to a line.
func parseRecipients(typed []string) (recipients []string, _ error) {
	for i, entry := range typed {
		entry = strings.Trim(strings.NewReplacer(";", ",", "\n", ",", "\r", "").Replace(entry), ", \t")
		if entry == "" {
			continue
		}
		parsed, err := mail.ParseAddressList(entry)
		if err != nil {
			return nil, control.Refuse(fmt.Sprintf("to[%d]", i), "%q is not an e-mail address", control.Abridge(entry, 100))
		}
		for _, address := range parsed {
			address.Name = ""
			if bare := strings.Trim(address.String(), "<>"); !slices.ContainsFunc(recipients, func(other string) bool { return strings.EqualFold(other, bare) }) {
				recipients = append(recipients, bare)
			}
			if len(recipients) > maxRecipients {
				return nil, control.Refuse("to", "there may be at most %d addresses; use a mailing list", maxRecipients)
			}
		}
	}
	if len(recipients) == 0 {
		return nil, control.Refuse("to", "give at least one address")
	}
	return recipients, nil
}

// originOf returns the part of an address that is no secret.
func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + strings.ToLower(parsed.Host)
}
