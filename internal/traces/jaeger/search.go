package jaeger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/traces"
)

const (
	// Jaeger's own, for a search that names no start or no limit.
	defaultLookback = 48 * time.Hour
	defaultLimit    = 100

	// A trace seldom has more matching spans than this.
	spansPerTrace = 10
)

type searchInput struct {
	explore.Everything
	Service     string   `query:"service" maxLength:"1000"`
	Operation   string   `query:"operation" maxLength:"4000"`
	Tags        []string `query:"tags,explode" doc:"A JSON object of strings."`
	Tag         []string `query:"tag,explode" doc:"key:value"`
	MinDuration string   `query:"minDuration"`
	MaxDuration string   `query:"maxDuration"`
	Start       int64    `query:"start" minimum:"0" doc:"Microseconds since the epoch."`
	End         int64    `query:"end" minimum:"0" doc:"Inclusive."`
	Limit       int      `query:"limit" minimum:"0" maximum:"1500"`
}

func (a API) search(ctx context.Context, scope query.Scope, in searchInput) ([]trace, error) {
	selection, err := in.selection(scope)
	if err != nil {
		return nil, err
	}
	ids, err := findTraces(ctx, a.Store, selection, cmp.Or(in.Limit, defaultLimit))
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	stored, err := a.Store.Traces(ctx, scope, ids)
	found := make([]trace, len(stored))
	for i := 0; err == nil && i < len(stored); i++ {
		found[i], err = convert(stored[i])
	}
	return found, err
}

// selection returns the spans that make their trace a result.
func (in searchInput) selection(scope query.Scope) (explore.Selection, error) {
	terms, err := in.terms()
	if err != nil {
		return explore.Selection{}, err
	}
	parsed, err := query.Parse(strings.Join(terms, " "))
	search := query.And{parsed}
	if in.Service != "" {
		search = append(search, ofService(in.Service))
	}

	end := time.Now()
	if in.End > 0 {
		end = time.UnixMicro(in.End)
		scope = scope.Before(end.Add(time.Microsecond))
	}
	start := end.Add(-defaultLookback)
	if in.Start > 0 {
		start = time.UnixMicro(in.Start)
	}
	return explore.Selection{Scope: scope.Since(start), Search: search}, err
}

func (in searchInput) terms() (terms []string, err error) {
	if terms, err = in.durationTerms(); err != nil {
		return nil, err
	}
	if in.Operation != "" {
		terms = append(terms, term("name", in.Operation))
	}
	for _, tag := range in.Tag {
		key, value, found := strings.Cut(tag, ":")
		if !found {
			return nil, explore.InvalidError(fmt.Sprintf("tag: %q is not of the form key:value", tag))
		}
		terms = append(terms, tagTerm(key, value))
	}
	var tags map[string]string
	for _, object := range in.Tags {
		if object != "" && json.Unmarshal([]byte(object), &tags) != nil {
			return nil, explore.InvalidError(`tags: this is not a JSON object of strings, such as {"http.status_code":"500"}`)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		terms = append(terms, tagTerm(key, tags[key]))
	}
	return terms, nil
}

func (in searchInput) durationTerms() (terms []string, err error) {
	least := time.Duration(0)
	for _, bound := range []struct{ name, text, operator string }{{"minDuration", in.MinDuration, ">="}, {"maxDuration", in.MaxDuration, "<="}} {
		if bound.text == "" {
			continue
		}
		duration, err := time.ParseDuration(strings.ReplaceAll(bound.text, " ", ""))
		switch {
		case err != nil || duration < 0:
			return nil, explore.InvalidError(fmt.Sprintf("%s: %q is not a duration; try 1.2s, 100ms or 500us", bound.name, bound.text))
		case duration == 0: // Jaeger's way to give no bound
			continue
		case duration < least:
			return nil, explore.InvalidError("maxDuration is less than minDuration")
		}
		least = duration
		terms = append(terms, fmt.Sprintf("duration_ms:%s%d.%06d", bound.operator, duration.Milliseconds(), duration.Nanoseconds()%1e6))
	}
	return terms, nil
}

func term(field, value string) string { return query.SpellField(field) + ":" + query.SpellValue(value) }

func ofService(name string) query.Node {
	if name == unnamedService {
		return query.Or{query.Equal("service", name), query.Equal("service", "")}
	}
	return query.Equal("service", name)
}

// tagTerm finds the spans that show a tag.
func tagTerm(key, value string) string {
	switch key {
	case errorTag:
		failed := "(status:error OR error:true)"
		switch value {
		case "true":
			return failed
		case "false":
			return "-" + failed
		}
	case kindTag:
		return term("kind", strings.ToLower(value))
	case statusTag:
		return term("status", strings.ToLower(value))
	case statusMessageTag:
		return term("status_message", value)
	}
	return term(key, value)
}

// findTraces returns the ids of the traces with the latest spans of a selection.
func findTraces(ctx context.Context, store traces.Store, selection explore.Selection, limit int) (ids []string, err error) {
	request, search := explore.PageRequest{Limit: limit * spansPerTrace}, selection.Search
	for {
		page, err := store.Rows(ctx, selection, request)
		if err != nil {
			return nil, err
		}
		matches := map[string]int{}
		for _, span := range page.Rows {
			if matches[span.TraceID]++; matches[span.TraceID] == 1 && !slices.Contains(ids, span.TraceID) {
				ids = append(ids, span.TraceID)
			}
		}
		if len(ids) >= limit || page.NextCursor == nil {
			return ids[:min(len(ids), limit)], nil
		}
		// A trace with thousands of matching spans must not cost a page for each few of them.
		for id, count := range matches {
			if count > len(page.Rows)/spansPerTrace {
				search = query.And{search, query.Not{Node: query.Equal("trace_id", id)}}
			}
		}
		request.Cursor, selection.Search = *page.NextCursor, search
	}
}
