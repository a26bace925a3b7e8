package llm

import (
	"context"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/pricing"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A report gives way to a more direct one: an agent's span to a framework's, that to an SDK's, and that to the proxy's.
const maxTwinSteps = 4

// WholeCall is all that is known of a call.
type WholeCall struct {
	CallRow
	Usage CallUsage `json:"usage"`
	Quote CallQuote `json:"quote" doc:"By the prices as they are now. If those have changed, it differs from cost_usd until the call is repriced."`
	Said
}

// CallQuote is a quote whose cost is null, never 0, if it is unpriced.
type CallQuote struct {
	Total *event.Money `json:"cost_usd" nullable:"true"`
	pricing.Quote
}

func showQuote(quote pricing.Quote) CallQuote {
	if !quote.Priced {
		return CallQuote{Quote: quote}
	}
	return CallQuote{&quote.Cost, quote}
}

// CallUsage is what decides a call's price besides its model and tokens.
type CallUsage struct {
	Details map[string]int64  `json:"details" doc:"Other counts that may have a price, such as web_searches."`
	Terms   map[string]string `json:"terms" doc:"What the provider said of the rate, such as service_tier."`
	Extra   []ExtraWork       `json:"extra" nullable:"false" doc:"Work that is billed on top of the call's tokens."`
}

// ExtraWork is that of one model.
type ExtraWork struct {
	Model string `json:"model"`
	TokenCounts
	Details map[string]int64 `json:"details"`
}

func showUsage(u event.Usage) CallUsage {
	shown := CallUsage{showDetails(u.Details), map[string]string{}, []ExtraWork{}}
	for _, term := range u.Terms {
		shown.Terms[term.Name] = term.Value
	}
	for _, portion := range u.Extra {
		shown.Extra = append(shown.Extra, ExtraWork{portion.Model, countsOf(portion.Tokens), showDetails(portion.Details)})
	}
	return shown
}

func showDetails(details []event.Count) map[string]int64 {
	shown := map[string]int64{}
	for _, detail := range details {
		shown[detail.Name] = detail.Count
	}
	return shown
}

func errNoSuchCall() error {
	return api.NewProblem(http.StatusNotFound, "no_such_call", "no such call is stored; it may have expired, or still be on its way")
}

// Call returns the call of which id is a report. It looks in each of some scopes in turn.
func (s Store) Call(ctx context.Context, id string, scopes ...query.Scope) (call WholeCall, err error) {
	for _, scope := range scopes {
		row, err := s.rowOf(ctx, scope, id)
		if err != nil {
			return call, err
		}
		if row == nil {
			continue
		}
		call = WholeCall{CallRow: *row, Usage: showUsage(row.usage), Quote: showQuote(s.prices.Price(scope.Lock().Project, row.priceable()))}
		err = s.eachSaid(ctx, scopes[len(scopes)-1], []*CallRow{row}, func(_ *CallRow, said Said) bool {
			call.Said = said
			return true
		})
		return call, err
	}
	return call, errNoSuchCall()
}

// rowOf returns nil if there is no such call. A live tail shows reports that turn out to be echoes, so their ids lead to it too.
func (s Store) rowOf(ctx context.Context, scope query.Scope, id string) (*CallRow, error) {
	for range maxTwinSteps {
		page, err := s.Rows(ctx, explore.Selection{Scope: scope, Search: query.Equal(schema.CallID.Name, id)}, explore.PageRequest{Limit: 1})
		if err != nil {
			return nil, err
		}
		if len(page.Rows) > 0 {
			return page.Rows[0], nil
		}
		echoes, err := s.readEchoes(ctx, scope, func(b *query.Builder) []string { return []string{b.IDIn(schema.CallID, []string{id})} })
		if len(echoes) == 0 || echoes[0].twin == "" {
			return nil, err
		}
		id = echoes[0].twin
	}
	return nil, nil
}

// SaidInSpan returns the content that was moved out of a span or its log records. It looks in each of some scopes in turn.
func (s Store) SaidInSpan(ctx context.Context, traceID [16]byte, spanID [8]byte, scopes ...query.Scope) (Said, error) {
	id := event.SpanCallID(traceID, spanID)
	text := event.HexID(id[:])
	for _, scope := range scopes {
		if parts, _, err := s.readParts(ctx, scope, []string{text}); err != nil || len(parts) > 0 {
			return saidIn(parts[text]), err
		}
	}
	return saidIn(nil), nil
}
