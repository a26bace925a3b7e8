package query

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// stretch is a part of a scope, and what answers it: rollups of a resolution, or with none the spans.
type stretch struct {
	scope      Scope
	resolution time.Duration
}

// cover takes whole stretches of the coarsest resolution, and leaves their edges to the finer ones.
func cover(scope Scope, resolutions []time.Duration) []stretch {
	if !scope.From().Before(scope.To()) {
		return nil
	}
	if len(resolutions) == 0 {
		return []stretch{{scope, 0}}
	}
	coarsest, finer := resolutions[len(resolutions)-1], resolutions[:len(resolutions)-1]
	first, last := scope.From().Add(coarsest-1).Truncate(coarsest), scope.To().Truncate(coarsest)
	if !first.Before(last) {
		return cover(scope, finer)
	}
	whole := stretch{scope.Since(first).Before(last), coarsest}
	return slices.Concat(cover(scope.Before(first), finer), []stretch{whole}, cover(scope.Since(last), finer))
}

// RolledUp returns a query for the spans that match search, with a column for each of keys and figures. Its rows
// have a minute too, and must be added up again. None of them reaches across a multiple of step, which may be zero.
func (b *Builder) RolledUp(scope Scope, step time.Duration, search Node, keys []string, figures ...schema.Figure) string {
	resolutions := slices.DeleteFunc(slices.Clone(schema.Resolutions[:]), func(r time.Duration) bool { return step%r != 0 })
	var rolled, raw []string
	for _, s := range cover(scope, resolutions) {
		if s.resolution == 0 {
			raw = append(raw, b.During(s.scope))
		} else {
			rolled = append(rolled, fmt.Sprintf("resolution = %s AND %s", b.Uint(uint64(s.resolution.Seconds())), b.During(s.scope)))
		}
	}
	keys = append(slices.Clip(keys), schema.Minute.Name)
	stored, made := slices.Clone(keys), slices.Clone(keys)
	for _, f := range figures {
		stored, made = append(stored, f.Name), append(made, f.Finish(f.Partial))
	}
	sql := fmt.Sprintf("SELECT %s %s", strings.Join(stored, ", "), b.FromParted(schema.SpanRollups, search, rolled))
	if len(raw) > 0 {
		sql += fmt.Sprintf(" UNION ALL SELECT %s %s GROUP BY %s", strings.Join(made, ", "), b.FromParted(schema.Spans, search, raw), strings.Join(keys, ", "))
	}
	return sql
}
