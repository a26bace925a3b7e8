package channels

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// The signature is that of Standard Webhooks, for which receivers have libraries.
const (
	idHeader        = "Webhook-Id"
	timestampHeader = "Webhook-Timestamp"
	signatureHeader = "Webhook-Signature"
	base64Secret    = "whsec_"
	minSecretLength = 16
)

type named struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// webhookBody has every member in every notice, so that a receiver's code is simple.
type webhookBody struct {
	ID          string               `json:"id"`
	Status      control.NoticeStatus `json:"status"`
	Closed      bool                 `json:"closed"`
	Time        time.Time            `json:"time"`
	Title       string               `json:"title"`
	Project     named                `json:"project"`
	Alert       named                `json:"alert"`
	Key         string               `json:"key"`
	Group       map[string]string    `json:"group"`
	Severity    string               `json:"severity"`
	Summary     string               `json:"summary"`
	Description string               `json:"description"`
	Value       *float64             `json:"value"`
	Threshold   *float64             `json:"threshold"`
	From        *time.Time           `json:"from"`
	To          *time.Time           `json:"to"`
	Since       *time.Time           `json:"since"`
	Samples     []string             `json:"samples"`
	Link        string               `json:"link"`
}

func (m message) webhookBody() webhookBody {
	d := m.first()
	n := d.Notice
	if n.Group == nil {
		n.Group = map[string]string{}
	}
	return webhookBody{
		ID: d.Nonce, Status: n.Status, Closed: n.Closed, Time: d.Created, Title: m.title(),
		Project: named{int64(d.Project), m.project}, Alert: named{d.Alert, n.Name},
		Key: m.key, Group: n.Group, Severity: cmp.Or(n.Severity, "error"), Summary: n.Summary, Description: n.Description,
		Value: n.Value, Threshold: n.Threshold, From: ifKnown(n.From), To: ifKnown(n.To), Since: ifKnown(n.Since),
		Samples: append([]string{}, n.Samples...), Link: m.link(n),
	}
}

func ifKnown(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}

// keyOf is the same for every notice of one group of an alert, so that a receiver can tell what has been resolved.
// The secret key is in it, or two servers that share a PagerDuty service would resolve each other's incidents.
func (c *Channels) keyOf(d control.Delivery) string {
	group := fmt.Sprintf("%q", d.Notice.Group) // which comes out sorted
	if d.Notice.Status == control.NoticeTest {
		group = d.Nonce
	}
	return fmt.Sprintf("plimsoll-%d-%d-%.12x", d.Project, d.Alert, digest([]byte(c.config.SecretKey), "key of the group "+group))
}

func (c *Channels) sendWebhook(ctx context.Context, ch channel, m message) error {
	body, err := json.Marshal(m.webhookBody())
	if err != nil {
		return hopelessError{err}
	}
	key, err := signingKey(cmp.Or(ch.SigningSecret, c.projectSecret(m.first().Project)))
	if err != nil {
		return err
	}
	id, timestamp := m.first().Nonce, strconv.FormatInt(time.Now().Unix(), 10)
	header := http.Header{idHeader: {id}, timestampHeader: {timestamp}, signatureHeader: {sign(key, id, timestamp, body)}}
	for name, value := range ch.Headers {
		header.Set(name, value)
	}
	return c.post(ctx, ch.URL, header, body)
}

func sign(key []byte, id, timestamp string, body []byte) string {
	return "v1," + base64.StdEncoding.EncodeToString(digest(key, id+"."+timestamp+"."+string(body)))
}

// projectSecret signs the webhooks that have no secret of their own.
func (c *Channels) projectSecret(project event.ProjectID) string {
	return base64Secret + base64.StdEncoding.EncodeToString(digest([]byte(c.config.SecretKey), fmt.Sprint("webhooks of project ", project)))
}

func digest(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func signingKey(secret string) (key []byte, err error) {
	key = []byte(secret)
	if encoded, isEncoded := strings.CutPrefix(secret, base64Secret); isEncoded {
		if key, err = base64.StdEncoding.DecodeString(encoded); err != nil {
			return nil, errors.New("what follows whsec_ must be base64")
		}
	}
	if len(key) < minSecretLength || len(key) > maxSecretLength {
		return nil, fmt.Errorf("must be %d to %d bytes long", minSecretLength, maxSecretLength)
	}
	return key, nil
}
