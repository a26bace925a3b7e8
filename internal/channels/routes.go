package channels

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// Register adds the routes to server. Whoever changes a channel can read what every alert sends to it, and so must see every service.
func (c *Channels) Register(server *api.Server) {
	const all, one = api.ProjectPath + "/channels", api.ProjectPath + "/channels/{id}"
	huma.Register(server.API, api.Operation("list-channels", http.MethodGet, all, api.AnyToken), c.list)
	huma.Register(server.API, api.Operation("get-channel", http.MethodGet, one, api.AnyToken), c.get)
	huma.Register(server.API, api.Operation("create-channel", http.MethodPost, all, api.UnrestrictedMember), c.create)
	huma.Register(server.API, api.Operation("replace-channel", http.MethodPut, one, api.UnrestrictedMember), c.replace)
	huma.Register(server.API, api.Operation("delete-channel", http.MethodDelete, one, api.UnrestrictedMember), c.delete)
	test := api.Operation("test-channel", http.MethodPost, one+"/test", api.UnrestrictedMember)
	test.DefaultStatus = http.StatusOK
	huma.Register(server.API, test, c.test)
	huma.Register(server.API, api.Operation("list-deliveries", http.MethodGet, api.ProjectPath+"/deliveries", api.AnyToken), c.listDeliveries)
	huma.Register(server.API, api.Operation("get-webhook-secret", http.MethodGet, api.ProjectPath+"/webhook-secret", api.ProjectAdmin), c.getSecret)
}

// channelDraft names Draft in the OpenAPI document.
type channelDraft Draft

type savedChannel struct {
	ID          int64           `json:"id"`
	Version     int64           `json:"version"`
	Name        string          `json:"name"`
	Kind        string          `json:"kind" enum:"webhook,slack,pagerduty,email"`
	Target      string          `json:"target" doc:"The scheme and host that are posted to; empty for e-mail."`
	URL         string          `json:"url,omitempty" doc:"Only PagerDuty's, which is no secret."`
	To          []string        `json:"to,omitempty"`
	Headers     []string        `json:"headers,omitempty" doc:"Their names."`
	HasSecret   bool            `json:"has_secret" doc:"Whether a webhook has its own, in place of the project's."`
	Problem     string          `json:"problem,omitempty" doc:"Why nothing can be sent until someone acts."`
	Waiting     int64           `json:"waiting" doc:"How many notices are still to be delivered."`
	LastAttempt *channelAttempt `json:"last_attempt,omitempty"`
	Author      string          `json:"author" doc:"Who saved it last."`
	Updated     time.Time       `json:"updated"`
}

type channelAttempt struct {
	State   control.DeliveryState `json:"state" enum:"waiting,delivered,failed"`
	Problem string                `json:"problem,omitempty"`
	Time    time.Time             `json:"time"`
}

type channelList struct {
	Rows       []savedChannel `json:"rows" nullable:"false"`
	EmailReady bool           `json:"email_ready" doc:"Whether the server has been given a mail server."`
}

type webhookSecret struct {
	Secret string `json:"secret"`
}

type oneChannel struct {
	api.InProject
	ID int64 `path:"id"`
}

type creation struct {
	api.InProject
	Body channelDraft
}

type replacement struct {
	api.InProject
	ID      int64 `path:"id"`
	Version int64 `query:"version" doc:"If given, the change is refused unless this is the stored version."`
	Body    channelDraft
}

func (c *Channels) showAll(ctx context.Context, definitions ...control.Definition) ([]savedChannel, error) {
	waiting, err := c.store.CountWaiting(ctx)
	shown := make([]savedChannel, len(definitions))
	for i := 0; err == nil && i < len(shown); i++ {
		shown[i], err = c.show(ctx, definitions[i])
		shown[i].Waiting = waiting[definitions[i].ID]
	}
	return shown, err
}

func (c *Channels) show(ctx context.Context, d control.Definition) (savedChannel, error) {
	ch, err := c.open(d)
	if err != nil {
		return savedChannel{}, err
	}
	shown := savedChannel{
		ID: d.ID, Version: d.Version, Name: d.Name, Kind: ch.Kind, Target: ch.Target, URL: ch.Endpoint, To: ch.To,
		Headers: slices.Sorted(maps.Keys(ch.Headers)), HasSecret: ch.SigningSecret != "", Author: d.Author, Updated: d.Updated,
	}
	if ch.isLost() {
		shown.Problem = errLostSecrets.Error()
	} else if ch.Kind == email && !c.config.SMTP.isSet() {
		shown.Problem = errNoSMTP.Error()
	}
	last, err := c.store.LastAttempt(ctx, d.ID)
	if api.AccessFrom(ctx).Services != nil { // a receiver may have quoted another service's notice
		last.Problem = ""
	}
	if !last.Tried.IsZero() {
		shown.LastAttempt = &channelAttempt{last.State, last.Problem, last.Tried}
	}
	return shown, err
}

func (c *Channels) answer(ctx context.Context, d control.Definition, err error) (*api.Reply[savedChannel], error) {
	if err != nil {
		return nil, api.Explain(err)
	}
	shown, err := c.showAll(ctx, d)
	return api.Answer(shown[0], err)
}

func (c *Channels) list(ctx context.Context, _ *api.InProject) (*api.Reply[channelList], error) {
	definitions, err := c.store.Definitions(ctx, api.AuthorFrom(ctx), control.Channel)
	if err != nil {
		return nil, err
	}
	shown, err := c.showAll(ctx, definitions...)
	return api.Answer(channelList{shown, c.config.SMTP.isSet()}, err)
}

func (c *Channels) get(ctx context.Context, in *oneChannel) (*api.Reply[savedChannel], error) {
	definition, err := c.store.Definition(ctx, api.AuthorFrom(ctx), control.Channel, in.ID)
	return c.answer(ctx, definition, err)
}

func (c *Channels) create(ctx context.Context, in *creation) (*api.Reply[savedChannel], error) {
	return c.save(ctx, Draft(in.Body), nil, 0)
}

func (c *Channels) replace(ctx context.Context, in *replacement) (*api.Reply[savedChannel], error) {
	old, err := c.store.Definition(ctx, api.AuthorFrom(ctx), control.Channel, in.ID)
	if err != nil {
		return nil, api.Explain(err)
	}
	// The secrets that it keeps are those of the version that was just read.
	return c.save(ctx, Draft(in.Body), &old, cmp.Or(in.Version, old.Version))
}

func (c *Channels) save(ctx context.Context, draft Draft, old *control.Definition, version int64) (*api.Reply[savedChannel], error) {
	definition, err := c.Prepare(ctx, api.AuthorFrom(ctx), draft, old)
	if definition.Version = version; err == nil {
		definition, err = c.store.SaveDefinition(ctx, api.AuthorFrom(ctx), definition)
	}
	reply, err := c.answer(ctx, definition, err)
	if err == nil {
		api.Describe(ctx, reply.Body.Name, reply.Body.Kind+" to "+reply.Body.Target+strings.Join(reply.Body.To, ", "))
	}
	return reply, err
}

func (c *Channels) delete(ctx context.Context, in *oneChannel) (*struct{}, error) {
	deleted, err := c.store.DeleteDefinition(ctx, api.AuthorFrom(ctx), control.Channel, in.ID)
	api.Describe(ctx, deleted.Name, "")
	return nil, api.Explain(err)
}

func (c *Channels) getSecret(ctx context.Context, _ *api.InProject) (*api.Reply[webhookSecret], error) {
	return api.Answer(webhookSecret{c.projectSecret(api.AccessFrom(ctx).Project.ID)}, nil)
}
