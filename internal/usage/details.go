package usage

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/patterns"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/skeleton"
)

const maxExampleBytes = 2000

// Sampled says what the estimates in a list rest on.
type Sampled struct {
	Total       Stored `json:"total" doc:"Of all rows in range, listed or not."`
	SampledRows int64  `json:"sampled_rows"`
	Truncated   bool   `json:"truncated" doc:"The list has been cut off at the limit."`
}

// ColumnsUsage lists the fields and attributes of a signal, the largest first.
type ColumnsUsage struct {
	Rows []ColumnUsage `json:"rows" nullable:"false"`
	Sampled
}

// ColumnUsage is what one field or attribute takes.
type ColumnUsage struct {
	Name       string   `json:"name"`
	Kind       string   `json:"kind" enum:"field,attribute,internal"`
	Bytes      int64    `json:"bytes" doc:"An estimate."`
	PlainBytes int64    `json:"plain_bytes" doc:"An estimate."`
	Ratio      *float64 `json:"ratio" doc:"plain_bytes over bytes. Null for what was not sent."`
}

// PatternsUsage lists the patterns of log messages, the costliest first.
type PatternsUsage struct {
	Rows []PatternUsage `json:"rows" nullable:"false"`
	Sampled
}

// PatternUsage is what the whole rows of one pattern take.
type PatternUsage struct {
	Pattern string `json:"pattern" doc:"The text that the messages share, with <*> for what varies."`
	Search  string `json:"search" doc:"Finds these rows."`
	Example string `json:"example" doc:"The start of one of the messages."`
	Service string `json:"service" doc:"That of the example."`
	Rows    int64  `json:"rows" doc:"An estimate."`
	Bytes   int64  `json:"bytes" doc:"An estimate."`
}

// breakdown is a sample, and the charges that it is to divide further.
type breakdown struct {
	sample
	charges map[string]charge // by service
	total   charge
	sampled charge // that of the services in the sample, which stand in for the rest
}

func (m *Meter) breakDown(ctx context.Context, h holding, project control.Project, during days, keep func(*scale, clickhouse.Row)) (b breakdown, err error) {
	ledgers, _, err := m.ledgers(ctx, []holding{h}, project.ID)
	if err != nil {
		return b, err
	}
	b.charges = ledgers[0].byService(project.ID, during)
	b.sample, err = m.draw(ctx, ledgers[0].stock, project, during, rowsForDetails, keep)
	for service, amount := range b.charges {
		if b.total = b.total.plus(amount); b.byService[service] != nil {
			b.sampled = b.sampled.plus(amount)
		}
	}
	return b, err
}

// worth returns what one row of a service's sample stands for, and what one of its packed bytes does.
func (b breakdown) worth(s *scale) (rows, bytes float64) {
	own := b.charges[s.service]
	return own.rows / s.rows * b.total.rows / b.sampled.rows, own.bytes / s.total.packed * b.total.bytes / b.sampled.bytes
}

func (b breakdown) describe(listed, limit int) Sampled {
	described := Sampled{Total: b.total.show(), Truncated: listed > limit}
	for _, s := range b.byService {
		described.SampledRows += int64(s.rows)
	}
	return described
}

func (m *Meter) ofColumns(ctx context.Context, h holding, project control.Project, during days, limit int) (ColumnsUsage, error) {
	b, err := m.breakDown(ctx, h, project, during, nil)
	if err != nil {
		return ColumnsUsage{}, err
	}
	sizes, inColumns := map[field]size{}, b.total.columnBytes/b.total.bytes
	for _, s := range b.byService {
		rows, bytes := b.worth(s)
		for _, each := range s.pans {
			sizes[each.field] = sizes[each.field].plus(size{each.size().packed * bytes * inColumns, each.plain * rows})
		}
		sizes[indexes] = size{packed: b.total.bytes - b.total.columnBytes}
	}
	columns := []ColumnUsage{}
	for f, s := range sizes {
		if s.plain == 0 && f.kind != internalKind { // no row has it
			sizes[bookkeeping] = sizes[bookkeeping].plus(s)
			delete(sizes, f)
		}
	}
	for f, s := range sizes {
		columns = append(columns, ColumnUsage{f.name, f.kind, whole(s.packed), whole(s.plain), ratio(s.plain, s.packed)})
	}
	slices.SortFunc(columns, func(a, b ColumnUsage) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name)) })
	return ColumnsUsage{columns[:min(limit, len(columns))], b.describe(len(columns), limit)}, nil
}

// line is a sampled log.
type line struct {
	scale    *scale
	message  skeleton.Parts
	portions []portion
}

func (l line) packed() (bytes float64) {
	for _, p := range l.portions {
		bytes += float64(p.bytes) * p.pan.packedPerByte
	}
	return bytes
}

// ofPatterns mines the sample, so a year takes no longer than a day.
func (m *Meter) ofPatterns(ctx context.Context, logs holding, project control.Project, during days, limit int) (PatternsUsage, error) {
	var lines []line
	columns := storedColumns(schema.Logs)
	shape, variables, rare := slices.Index(columns, schema.Skeleton), slices.Index(columns, schema.Variables), slices.Index(columns, schema.RareText)
	b, err := m.breakDown(ctx, logs, project, during, func(s *scale, row clickhouse.Row) {
		message := skeleton.Parts{Skeleton: bytes.Clone(row.Text(shape)), Variables: bytes.Clone(row.Text(variables)), Rare: bytes.Clone(row.Text(rare))}
		lines = append(lines, line{s, message, slices.Clone(s.last)})
	})
	if err != nil {
		return PatternsUsage{}, err
	}
	// Patterns are learnt from lines that count once. Each is then counted again, by what it stands for.
	const fine = 1000 // since counts are whole
	mined, err := patterns.Mine(scan(ctx, lines, func(line) float64 { return 1 }))
	if err != nil {
		return PatternsUsage{}, err
	}
	var counted [2][]patterns.Pattern
	for i, count := range []func(line) float64{
		func(l line) float64 { rows, _ := b.worth(l.scale); return fine * rows },
		func(l line) float64 { _, bytes := b.worth(l.scale); return fine * bytes * l.packed() },
	} {
		if _, err := mined.Compare(scan(ctx, lines, count)); err != nil {
			return PatternsUsage{}, err
		}
		counted[i] = mined.Largest(len(lines), 0)
	}
	found := []PatternUsage{}
	for i, p := range counted[0] {
		example := lines[p.Example.Key]
		message := example.message.Join(nil)
		found = append(found, PatternUsage{
			Pattern: p.Text, Search: query.TemplateSearch(p.Template, p.Excluded...), Service: example.scale.service,
			Example: string(bytes.ToValidUTF8(message[:min(len(message), maxExampleBytes)], nil)),
			Rows:    whole(float64(p.Previous) / fine), Bytes: whole(float64(counted[1][i].Previous) / fine),
		})
	}
	slices.SortStableFunc(found, func(a, b PatternUsage) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return PatternsUsage{found[:min(limit, len(found))], b.describe(len(found), limit)}, nil
}

func scan(ctx context.Context, lines []line, count func(line) float64) patterns.Scan {
	return func(_ bool, begin func() patterns.Visit) error {
		var g patterns.Group
		visit := begin()
		for i, l := range lines {
			g.Shape, g.Variables, g.Count, g.Example.Key = l.message.AppendShape(g.Shape[:0]), l.message.Variables, whole(count(l)), int64(i)
			visit(&g)
		}
		return ctx.Err()
	}
}
