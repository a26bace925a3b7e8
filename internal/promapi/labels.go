package promapi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

// survey is a question about which series there are, and not about their samples.
type survey struct {
	storage.Querier
	from, to  int64
	selectors [][]*labels.Matcher
	limit     int
}

// survey reads the parameters that such questions share. Close what it returns.
func (e *Engine) survey(scope query.Scope, f *form) (s survey, err error) {
	from, to := f.time("start", time.Time{}), f.time("end", scope.To())
	s.selectors, s.limit = e.selectors(f), f.limit()
	if f.err != nil {
		return s, f.err
	}
	// Clients spell "always" as times that nanoseconds cannot count.
	s.from, s.to = min(max(from.UnixMilli(), 0), scope.To().UnixMilli()), min(max(to.UnixMilli(), 0), scope.To().UnixMilli())
	s.Querier, err = e.seriesOf(scope).Querier(s.from, s.to)
	return s, err
}

// wanted is one more than the limit, which shows whether there are more, or zero for all.
func (s survey) wanted() int {
	if s.limit == noLimit {
		return 0
	}
	return s.limit + 1
}

func (s survey) close() { _ = s.Close() } // it has only read

func (e *Engine) series(ctx context.Context, scope query.Scope, f *form) (r reply, err error) {
	f.require("match[]")
	s, err := e.survey(scope, f)
	if err != nil {
		return r, err
	}
	defer s.close()
	var found []labels.Labels
	for _, matchers := range s.selectors {
		set := s.Select(ctx, false, &storage.SelectHints{Start: s.from, End: s.to, Func: labelsOnly, Limit: s.wanted()}, matchers...)
		for set.Next() {
			found = append(found, set.At().Labels())
		}
		if err := set.Err(); err != nil {
			return r, err
		}
		slices.SortFunc(found, labels.Compare)
		found = slices.CompactFunc(found, labels.Equal)
	}
	found = truncate(&r, found, s.limit)
	r.data = func(out *encoder) { list(out, found, out.labels) }
	return r, nil
}

func (e *Engine) labelNames(ctx context.Context, scope query.Scope, f *form) (reply, error) {
	return e.texts(scope, f, func(s survey, matchers []*labels.Matcher) ([]string, error) {
		names, _, err := s.LabelNames(ctx, &storage.LabelHints{Limit: s.wanted()}, matchers...)
		return names, err
	})
}

func (e *Engine) labelValues(ctx context.Context, scope query.Scope, f *form) (reply, error) {
	// A name such as http.route comes as U__http_2e_route.
	name := model.UnescapeName(f.request.PathValue("name"), model.ValueEncodingEscaping)
	if name == "" || !utf8.ValidString(name) {
		return reply{}, explore.InvalidError(fmt.Sprintf("%.100q is not the name of a label", name))
	}
	return e.texts(scope, f, func(s survey, matchers []*labels.Matcher) ([]string, error) {
		values, _, err := s.LabelValues(ctx, name, &storage.LabelHints{Limit: s.wanted()}, matchers...)
		return values, err
	})
}

// texts replies with all that find gives for any of the selectors, in order.
func (e *Engine) texts(scope query.Scope, f *form, find func(survey, []*labels.Matcher) ([]string, error)) (r reply, err error) {
	s, err := e.survey(scope, f)
	if err != nil {
		return r, err
	}
	defer s.close()
	if len(s.selectors) == 0 {
		s.selectors = [][]*labels.Matcher{nil}
	}
	var all []string
	for _, matchers := range s.selectors {
		found, err := find(s, matchers)
		if err != nil {
			return r, err
		}
		all = append(all, found...)
		slices.Sort(all)
		all = slices.Compact(all)
	}
	all = truncate(&r, all, s.limit)
	r.data = func(out *encoder) { list(out, all, out.text) }
	return r, nil
}

func (e *Engine) metadata(ctx context.Context, scope query.Scope, f *form) (reply, error) {
	limit := f.limit()
	if f.err != nil {
		return reply{}, f.err
	}
	known, err := e.config.Metadata(ctx, scope)
	if err != nil {
		return reply{}, err
	}
	for name, metric := range derivedByName {
		known[name] = metric.Metadata
	}
	shown := map[string][]Metadata{}
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if wanted := f.text("metric"); len(shown) < limit && (wanted == "" || wanted == name) {
			shown[name] = []Metadata{known[name]}
		}
	}
	return replyWith(shown), nil
}
