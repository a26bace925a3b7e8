package prices

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

// Register adds the routes of prices and overrides to server.
func (p *Prices) Register(server *api.Server) {
	const all = api.ProjectPath + "/llm/price-overrides"
	huma.Register(server.API, api.Operation("get-price", http.MethodGet, api.ProjectPath+"/llm/prices", api.AnyToken), p.get)
	huma.Register(server.API, api.Operation("list-price-overrides", http.MethodGet, all, api.AllServices), p.list)
	huma.Register(server.API, api.Operation("create-price-override", http.MethodPost, all, api.ProjectAdmin), p.create)
	huma.Register(server.API, api.Operation("delete-price-override", http.MethodDelete, all+"/{id}", api.ProjectAdmin), p.remove)
}

type priceQuestion struct {
	api.InProject
	Model    string `query:"model" required:"true" maxLength:"256"`
	Provider string `query:"provider" maxLength:"256" doc:"One of the project's providers, or a vendor such as groq."`
	Time     string `query:"time" doc:"A date or a time. By default, now."`
}

func (p *Prices) get(ctx context.Context, in *priceQuestion) (*api.Reply[pricing.Listing], error) {
	project := api.AccessFrom(ctx).Project.ID
	at, err := parseTime("time", cmp.Or(in.Time, "now"))
	if err != nil {
		return nil, api.Explain(err)
	}
	call := event.Call{Time: at.UnixNano(), Model: in.Model, Provider: in.Provider}
	call.Vendor, err = p.vendorOf(ctx, project, in.Provider)
	return api.Answer(p.table.List(p.of(project).rules, &call), err)
}

// vendorOf goes by the address of the project's provider of that name, as the proxy does, or else by the name, as spans do.
func (p *Prices) vendorOf(ctx context.Context, project event.ProjectID, name string) (string, error) {
	providers, err := p.store.Providers(ctx)
	for _, provider := range providers {
		if provider.Project == project && provider.Name == name {
			return p.table.VendorOf(name, provider.Kind, provider.BaseURL), nil
		}
	}
	return p.table.VendorOf(name, "", ""), err
}

// parseTime reads what a search's range may be, or a date, which stands for its start in UTC.
func parseTime(parameter, typed string) (time.Time, error) {
	typed = strings.TrimSpace(typed)
	t, err := time.Parse(time.DateOnly, typed)
	if err != nil {
		t, err = explore.ParseTime(parameter, typed, time.Now())
	}
	if err != nil || t.Unix() < 0 || t.Year() > 2100 { // the minutes of ClickHouse end in 2106
		return t, control.InvalidError(fmt.Sprintf("%s: %.60q is not a time from 1970 to 2100; try 2027-01-02, 2027-01-02T15:04:05Z or now-7d", parameter, typed))
	}
	return t.UTC(), nil
}

// PriceOverrideDraft is what a caller says of an override.
type PriceOverrideDraft struct {
	Model    string                 `json:"model" maxLength:"256" doc:"A model's name, or the start of one and a *."`
	Provider string                 `json:"provider,omitempty" maxLength:"256" doc:"A provider or a vendor. By default, any."`
	From     string                 `json:"from,omitempty" doc:"A date or a time. By default it holds for all time."`
	Rates    map[string]event.Money `json:"rates" doc:"In dollars, such as input_mtok and output_mtok for a million tokens."`
}

type priceOverride struct {
	ID int64 `json:"id"`
	PriceOverrideDraft
	Author  string    `json:"author"`
	Updated time.Time `json:"updated"`
}

func showOverride(o control.PriceOverride) priceOverride {
	draft := PriceOverrideDraft{Model: o.Model, Provider: o.Provider, Rates: o.Rates}
	if !o.From.IsZero() {
		draft.From = o.From.Format(time.RFC3339)
	}
	return priceOverride{o.ID, draft, o.Author, o.Updated}
}

func (p *Prices) list(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[priceOverride]], error) {
	return api.Answer(api.ShowAll(p.of(api.AccessFrom(ctx).Project.ID).saved, showOverride), nil)
}

type overrideCreation struct {
	api.InProject
	Body PriceOverrideDraft
}

func (p *Prices) create(ctx context.Context, in *overrideCreation) (_ *api.Reply[priceOverride], err error) {
	access := api.AccessFrom(ctx)
	o := pricing.Override{Model: strings.TrimSpace(in.Body.Model), Provider: strings.TrimSpace(in.Body.Provider), Rates: in.Body.Rates}
	if in.Body.From != "" {
		if o.From, err = parseTime("from", in.Body.From); err != nil {
			return nil, api.Explain(err)
		}
	}
	saved, err := p.save(ctx, control.PriceOverride{Project: access.Project.ID, Override: o, Author: access.Actor})
	api.Describe(ctx, saved.Model, summary(saved))
	return api.Answer(showOverride(saved), err)
}

type overrideDeletion struct {
	api.InProject
	ID int64 `path:"id"`
}

func (p *Prices) remove(ctx context.Context, in *overrideDeletion) (*struct{}, error) {
	deleted, err := p.delete(ctx, api.AccessFrom(ctx).Project.ID, in.ID)
	api.Describe(ctx, deleted.Model, summary(deleted))
	return nil, api.Explain(err)
}

func summary(o control.PriceOverride) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(o.Rates)) {
		parts = append(parts, name+" $"+o.Rates[name].String())
	}
	if o.Provider != "" {
		parts = append(parts, "at "+o.Provider)
	}
	if !o.From.IsZero() {
		parts = append(parts, "from "+o.From.Format(time.RFC3339))
	}
	return strings.Join(parts, ", ")
}
