package channels

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

var errLostSecrets = errors.New("the channel's secrets cannot be decrypted, because the server's secret key has changed; " +
	"restore PLIMSOLL_SECRET_KEY or the data folder's secret-key, or save the channel with its secrets again")

// settings is the body of a channel's definition.
type settings struct {
	Kind     string   `json:"kind"`
	Target   string   `json:"target,omitempty"`   // the scheme and host that get the secrets
	Endpoint string   `json:"endpoint,omitempty"` // PagerDuty's, unless it is the usual one
	To       []string `json:"to,omitempty"`
	Sealed   string   `json:"sealed,omitempty"` // the secrets
}

type secrets struct {
	URL           string            `json:"url,omitempty"`
	SigningSecret string            `json:"secret,omitempty"`
	Headers       map[string]string `json:"headers,omitempty"`
	RoutingKey    string            `json:"routing_key,omitempty"`
}

// channel is a destination that is ready for use.
type channel struct {
	settings
	secrets
}

func (ch channel) isLost() bool { return ch.Sealed != "" && ch.URL+ch.RoutingKey == "" }

// binding makes sealed secrets useless in another project, or beside another address.
func (s settings) binding(project event.ProjectID) []byte {
	return fmt.Appendf(nil, "%d\n%s\n%s", project, s.Kind, s.Target)
}

func (s secrets) encode() string {
	text, _ := json.Marshal(s) // strings never fail
	return string(text)
}

// seal keeps the sealed text of secrets that have not changed, so that saving the same draft again changes nothing.
func (c *Channels) seal(project event.ProjectID, next, was channel) settings {
	if next.encode() != was.encode() || next.Target != was.Target {
		next.Sealed = c.sealer.Seal(next.encode(), next.binding(project))
	}
	return next.settings
}

// open returns a channel that isLost if its secrets were sealed under another secret key.
func (c *Channels) open(definition control.Definition) (ch channel, err error) {
	if err := json.Unmarshal([]byte(definition.Body), &ch.settings); err != nil {
		return ch, err
	}
	if plain := c.sealer.Open(ch.Sealed, ch.binding(definition.Project)); plain != "" {
		err = json.Unmarshal([]byte(plain), &ch.secrets)
	}
	return ch, err
}

// scrub takes the secrets out of a receiver's reply, which often quotes the request.
func (s secrets) scrub(text string) string {
	const shortest = 8 // less is no secret, and is in ordinary words
	known := []string{s.RoutingKey}
	for _, value := range s.Headers {
		known = append(known, strings.Fields(value)...)
	}
	if address, err := url.Parse(s.URL); err == nil {
		password, _ := address.User.Password()
		spellings := address.RequestURI() + "/" + address.Path
		known = append(append(known, password), strings.FieldsFunc(spellings, func(r rune) bool { return strings.ContainsRune("/?&=", r) })...)
	}
	for _, secret := range known {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "…")
		}
	}
	return text
}
