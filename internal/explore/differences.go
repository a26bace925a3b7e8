package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Differences is what sets the rows in focus apart from the rest of a selection.
type Differences struct {
	FocusCount int64        `json:"focus_count"`
	RestCount  int64        `json:"rest_count"`
	Sampled    bool         `json:"sampled" doc:"The shares of at least one side come from a random sample. The counts are exact."`
	Rows       []Difference `json:"rows" nullable:"false" doc:"The most telling field first."`
}

// Difference is a field whose values are not spread alike on the two sides.
type Difference struct {
	Field  string       `json:"field"`
	Score  float64      `json:"score" minimum:"0" maximum:"1" doc:"Near 1 if a value is in all of the focus and none of the rest."`
	Values []ValueShare `json:"values" nullable:"false" doc:"Those that set the focus apart, then those that are usual in the rest."`
}

// ValueShare is how common a value, a range of numbers or a field's presence is on each side.
type ValueShare struct {
	Label  string  `json:"label"`
	Search string  `json:"search" doc:"A term that finds these rows."`
	Focus  float64 `json:"focus" minimum:"0" maximum:"1"`
	Rest   float64 `json:"rest" minimum:"0" maximum:"1"`
}

type differencesInput struct {
	Ranged
	Focus     string `query:"focus" doc:"A search that the rows in focus match."`
	FocusFrom string `query:"focus_from" doc:"The start of the focus, as from."`
	FocusTo   string `query:"focus_to" doc:"The end of the focus, as to."`
	Limit     int    `query:"limit" default:"20" minimum:"1" maximum:"10000" doc:"The most fields to return."`
}

func (in differencesInput) focus(scope query.Scope) (focus Selection, err error) {
	if in.Focus+in.FocusFrom+in.FocusTo == "" {
		return focus, InvalidError("say which rows to compare with the rest: give focus_from and focus_to, a search in focus, or both")
	}
	focus.Search, err = query.Parse(in.Focus)
	if fault, ok := errors.AsType[*query.SyntaxError](err); ok {
		return focus, InvalidError("in focus, " + fault.Error()) // a problem's position is in q
	}
	focus.Scope, err = narrow(scope, "focus_", in.FocusFrom, in.FocusTo, time.Now())
	return focus, err
}

// Differences compares the rows of a selection that are also in focus with its other rows. The scope of
// focus must lie within the selection's. Fields that its search tests are left out, as they differ by definition.
func (e *Explorer[Row]) Differences(ctx context.Context, selection, focus Selection, limit int) (Differences, error) {
	sides, err := e.sampleSides(ctx, selection, focus)
	if err != nil {
		return Differences{}, err
	}
	var found []Difference
	counted := newCensus(e.Table.Fields, sides)
	for name, field := range counted.fields {
		// A search cannot name an attribute without a name, or one that the message hides.
		if name == "" || name == query.MessageField || query.Tests(focus.Search, name) {
			continue
		}
		if difference := field.contrast(name, counted.rows); difference.Score > 0 {
			found = append(found, difference)
		}
	}
	found = e.withoutEchoes(found)
	slices.SortFunc(found, func(a, b Difference) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Field, b.Field)) })
	return Differences{sides[inFocus].of, sides[inRest].of, sides[inFocus].partial || sides[inRest].partial, found[:min(len(found), limit)]}, nil
}

// withoutEchoes leaves out the attributes that only repeat one of the row's own fields, as service.name does.
func (e *Explorer[Row]) withoutEchoes(found []Difference) []Difference {
	var own, others []Difference
	for _, d := range found {
		if slices.ContainsFunc(e.Table.Fields, func(c schema.Column) bool { return c.Field() == d.Field && !query.IsID(c.Name) }) {
			own = append(own, d)
		} else {
			others = append(others, d)
		}
	}
	alike := func(a, b ValueShare) bool { return a.Label == b.Label && a.Focus == b.Focus && a.Rest == b.Rest }
	others = slices.DeleteFunc(others, func(d Difference) bool {
		return slices.ContainsFunc(own, func(o Difference) bool { return slices.EqualFunc(o.Values, d.Values, alike) })
	})
	return append(append([]Difference{}, own...), others...)
}

func (e *Explorer[Row]) sampleSides(ctx context.Context, selection, focus Selection) (sides [2]sample, err error) {
	both := Selection{focus.Scope, query.And{selection.Search, focus.Search}}
	focused, err := e.count(ctx, both)
	if err != nil {
		return sides, err
	}
	total, err := e.count(ctx, selection)
	if err != nil {
		return sides, err
	}
	if sides[inFocus], err = e.sample(ctx, both, nil, focused); err != nil {
		return sides, err
	}
	sides[inRest], err = e.sample(ctx, selection, &focus, total-focused)
	return sides, err
}
