package budgets

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// A reply waits so long for a new budget's earlier calls to be counted, which takes a second or two unless ClickHouse is down.
const countingWait = 10 * time.Second

// Register adds the routes to server.
func (b *Budgets) Register(server *api.Server) {
	const all, one = api.ProjectPath + "/llm/budgets", api.ProjectPath + "/llm/budgets/{id}"
	huma.Register(server.API, api.Operation("list-budgets", http.MethodGet, all, api.AllServices), b.list)
	huma.Register(server.API, api.Operation("create-budget", http.MethodPost, all, api.ProjectAdmin), b.create)
	huma.Register(server.API, api.Operation("replace-budget", http.MethodPut, one, api.ProjectAdmin), b.replace)
	huma.Register(server.API, api.Operation("delete-budget", http.MethodDelete, one, api.ProjectAdmin), b.delete)
}

// BudgetDraft is what a caller says of a budget.
type BudgetDraft struct {
	Scope    string      `json:"scope" enum:"project,key,customer"`
	KeyID    int64       `json:"key_id,omitempty" doc:"For the scope key. It follows the key's rotations."`
	Customer string      `json:"customer,omitempty" maxLength:"256" doc:"For the scope customer. Without it each customer has the limit to itself."`
	Period   string      `json:"period" enum:"day,month,total" doc:"Days and months are UTC's."`
	Limit    event.Money `json:"limit_usd" minimum:"0" maximum:"9000000"`
}

type llmBudget struct {
	ID int64 `json:"id"`
	BudgetDraft
	Spent    event.Money `json:"spent_usd" doc:"In the present period. For each customer, the most that one has spent."`
	ResetsAt time.Time   `json:"resets_at,omitzero" doc:"Absent for a total."`
	Counting bool        `json:"counting" doc:"The calls from before the budget was made are not in spent_usd yet."`
}

type creation struct {
	api.InProject
	Body BudgetDraft
}

type replacement struct {
	api.InProject
	ID   int64 `path:"id" minimum:"1"`
	Body BudgetDraft
}

type deletion struct {
	api.InProject
	ID int64 `path:"id"`
}

func (b *Budgets) list(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[llmBudget]], error) {
	if err := b.refresh(ctx); err != nil {
		return nil, api.Explain(err)
	}
	b.mu.Lock()
	all := b.ofProjectLocked(api.AccessFrom(ctx).Project.ID)
	b.mu.Unlock()
	return api.Answer(b.show(ctx, all...))
}

func (b *Budgets) show(ctx context.Context, all ...*budget) (api.ListOf[llmBudget], error) {
	now := time.Now()
	counting := map[*budget]bool{}
	for _, one := range all { // first, so that a budget is never said to be counted beside a figure from before
		select {
		case <-one.counted:
		default:
			counting[one] = true
		}
	}
	spent, err := b.spent(ctx, all, now)
	b.mu.Lock()
	defer b.mu.Unlock()
	return api.ShowAll(all, func(one *budget) llmBudget {
		_, end := one.period(now)
		return llmBudget{one.ID, BudgetDraft{one.Scope, b.currentKey(one), one.Customer, one.Period, one.Limit}, spent[one], end, counting[one]}
	}), err
}

func (b *Budgets) create(ctx context.Context, in *creation) (*api.Reply[llmBudget], error) {
	return api.Answer(b.put(ctx, 0, in.Body))
}

func (b *Budgets) replace(ctx context.Context, in *replacement) (*api.Reply[llmBudget], error) {
	return api.Answer(b.put(ctx, in.ID, in.Body))
}

func (b *Budgets) put(ctx context.Context, id int64, draft BudgetDraft) (llmBudget, error) {
	target, err := b.target(ctx, id, draft)
	if err != nil {
		return llmBudget{}, err
	}
	saved, err := b.save(ctx, control.Budget{ID: id, BudgetTarget: target, Period: draft.Period, Limit: draft.Limit})
	if err != nil {
		return llmBudget{}, err
	}
	b.audit(ctx, saved)
	select {
	case <-saved.counted:
	case <-time.After(time.Until(saved.Since.Add(countingWait))):
	case <-ctx.Done():
	}
	shown, err := b.show(context.WithoutCancel(ctx), saved)
	return shown.Rows[0], err
}

func (b *Budgets) target(ctx context.Context, id int64, draft BudgetDraft) (control.BudgetTarget, error) {
	project := api.AccessFrom(ctx).Project
	// A header's value has no space around it.
	target := control.BudgetTarget{Project: project.ID, Scope: draft.Scope, Customer: strings.TrimSpace(draft.Customer)}
	switch {
	case draft.Scope != ofCustomer && target.Customer != "":
		return target, control.InvalidError("customer is only for the scope customer")
	case (draft.Scope == ofKey) != (draft.KeyID != 0):
		return target, control.InvalidError("key_id is needed for the scope key, and only for that")
	case draft.Scope != ofKey:
		return target, nil
	}
	target.Key = b.store.FirstKey(control.KeyID(draft.KeyID))
	if old := b.find(project.ID, id); old != nil && old.Key == target.Key { // which may have been revoked since
		return target, nil
	}
	keys, err := b.store.Keys(ctx, project)
	if err == nil && !slices.ContainsFunc(keys, func(key control.Key) bool { return b.store.FirstKey(key.ID) == target.Key }) {
		err = control.InvalidError(fmt.Sprintf("the project has no key %d", draft.KeyID))
	}
	return target, err
}

func (b *Budgets) delete(ctx context.Context, in *deletion) (*struct{}, error) {
	removed, err := b.remove(ctx, api.AccessFrom(ctx).Project.ID, in.ID)
	if err == nil {
		b.audit(ctx, removed)
	}
	return nil, api.Explain(err)
}

func (b *Budgets) audit(ctx context.Context, one *budget) {
	b.mu.Lock()
	defer b.mu.Unlock()
	api.Describe(ctx, fmt.Sprint("budget ", one.ID), b.describeLocked(one, ""))
}
