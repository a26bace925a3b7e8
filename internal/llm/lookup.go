package llm

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// maxLookedUp bounds the memory of a batch among very many calls of one trace or response id. The nearest in time come first.
const maxLookedUp = 400_000

// lookup finds the stored reports that bear on those of a batch. It asks the table, so it forgets nothing in a restart.
type lookup struct {
	writer  load.Writer
	batch   uint64
	arrived []*report
	// reports has those that arrived too, unless one with the same id is stored.
	reports     map[reportID]*report
	retractions map[reportID][16]byte // the twins
	unfollowed  []reportID
}

// find fills reports.
func (l *lookup) find(ctx context.Context) error {
	l.reports, l.retractions = make(map[reportID]*report, len(l.arrived)), map[reportID][16]byte{}
	for _, r := range l.arrived {
		l.reports[r.reportID] = r
	}
	err := l.run(ctx, l.alike())
	// Whether a report counts, and who else has reported its call, is in rows that may have nothing in common with the batch.
	for round := 0; err == nil && len(l.unfollowed) > 0 && round < maxReportsOfACall; round++ {
		err = l.run(ctx, l.related())
	}
	for id, twin := range l.retractions {
		if r := l.reports[id]; r != nil && !r.fresh() {
			r.counts, r.twin = false, twin
		}
	}
	return err
}

// anySpans reports whether a span near the batch has reported a call. The sort key answers that.
func (l *lookup) anySpans(ctx context.Context) (found bool, err error) {
	s := clickhouse.Statement{Everywhere: true}
	s.SQL = fmt.Sprintf("SELECT 1 FROM %s WHERE witness != %d AND %s LIMIT 1", schema.Calls.Name, event.ByProxy, l.near(&s.Parameters))
	err = l.writer.Run(ctx, schema.Calls, l.batch, s, func(clickhouse.Row) error { found = true; return nil })
	return found, err
}

// near is true of the rows of other batches that are close enough to bear on a report that arrived.
func (l *lookup) near(p *clickhouse.Parameters) string {
	projects := map[int64]bool{}
	for _, r := range l.arrived {
		projects[int64(r.project)] = true
	}
	return fmt.Sprintf("project IN %s AND batch != %s AND (toStartOfTenMinutes(minute) IN %s OR (witness = %d OR standing = %d) AND toStartOfHour(minute) IN %s)",
		p.Ints(slices.Collect(maps.Keys(projects))), p.Uint(l.batch), p.Seconds(l.buckets(10*time.Minute, schema.MaxEchoDistance)),
		event.ByEnclosingSpan, schema.Retracts, p.Seconds(l.buckets(time.Hour, 2*schema.MaxCallReach)))
}

// buckets returns the start, in seconds, of each stretch of time that is within margin of a report that arrived.
func (l *lookup) buckets(width, margin time.Duration) []int64 {
	covered, starts := map[[2]int64]bool{}, map[int64]bool{}
	for _, r := range l.arrived {
		covered[[2]int64{max(0, r.start-int64(margin)) / int64(width), (r.end + int64(margin)) / int64(width)}] = true
	}
	for stretch := range covered {
		for bucket := stretch[0]; bucket <= stretch[1]; bucket++ {
			starts[bucket*int64(width/time.Second)] = true
		}
	}
	return slices.Collect(maps.Keys(starts))
}

// As numbers and hashes, ids are kept from the bloom filters, in which some of so many would be found everywhere.
const alikeSQL = `standing != %[1]d AND (
	reinterpretAsUInt128(trace_id) IN (SELECT reinterpretAsUInt128(trace_id) AS known FROM arrived WHERE known != 0)
	OR cityHash64(response_id) IN (SELECT cityHash64(response_id) FROM arrived WHERE response_id != '')
	OR (witness = 0, intDiv(%[2]s, %[3]d)) IN (SELECT witness != 0, intDiv(%[2]s, %[3]d) + arrayJoin([-1, 0, 1]) FROM arrived)
	OR (witness = 0, output_tokens, intDiv(%[4]s, %[3]d)) IN (SELECT witness != 0, output_tokens, intDiv(%[4]s, %[3]d) + arrayJoin([-1, 0, 1]) FROM arrived))`

// alike asks for the reports that share a trace or a response id with one that arrived, or that came by the other route at the same time.
func (l *lookup) alike() clickhouse.Statement {
	block := clickhouse.NewBlock(&schema.Table{Name: "arrived"})
	witness, trace := clickhouse.NewNumbers[uint8](block, schema.Witness), clickhouse.NewNumbers[[16]byte](block, schema.TraceID)
	start, duration := clickhouse.NewNumbers[int64](block, schema.Time), clickhouse.NewNumbers[int64](block, schema.Duration)
	output, responseID := clickhouse.NewNumbers[int64](block, schema.OutputTokens), clickhouse.NewTexts(block, schema.ResponseID)
	earliest, latest, leastWitness := int64(math.MaxInt64), int64(0), event.BySpan
	for row, r := range l.arrived {
		witness.Set(row, uint8(r.witness))
		trace.Set(row, r.trace)
		start.Set(row, r.start)
		duration.Set(row, r.duration())
		output.Set(row, r.output)
		responseID.Set(row, []byte(r.responseID))
		if earliest, latest = min(earliest, r.end), max(latest, r.end); !r.proxied() {
			leastWitness = event.ByProxy
		}
	}
	block.Rows = len(l.arrived)
	s := l.selecting(block, fmt.Sprintf("witness >= %d AND ", leastWitness)+fmt.Sprintf(alikeSQL, schema.Retracts, schema.CallEndSQL, maxSkew, "toUnixTimestamp64Nano(time)"))
	s.SQL += fmt.Sprintf(" ORDER BY greatest(%s - (%s), %[2]s - %s, 0), id LIMIT %d", s.Parameters.Int(earliest), schema.CallEndSQL, s.Parameters.Int(latest), maxLookedUp)
	return s
}

// related asks for the rows that have, or gave way to, an id that was met since it last did.
func (l *lookup) related() clickhouse.Statement {
	block := clickhouse.NewBlock(&schema.Table{Name: "met"})
	ids := clickhouse.NewNumbers[[16]byte](block, schema.CallID)
	for row, met := range l.unfollowed {
		ids.Set(row, met.id)
	}
	block.Rows, l.unfollowed = len(l.unfollowed), nil
	const isMet = "reinterpretAsUInt128(%s) IN (SELECT reinterpretAsUInt128(id) FROM met)"
	return l.selecting(block, fmt.Sprintf("("+isMet+" OR "+isMet+")", schema.CallID.Name, schema.Twin.Name))
}

func (l *lookup) selecting(with *clickhouse.Block, condition string) clickhouse.Statement {
	s := clickhouse.Statement{With: with, Everywhere: true}
	s.SQL = fmt.Sprintf("SELECT %s FROM %s WHERE %s AND %s", schema.Names(schema.Compared...), schema.Calls.Name, l.near(&s.Parameters), condition)
	return s
}

func (l *lookup) run(ctx context.Context, s clickhouse.Statement) error {
	return l.writer.Run(ctx, schema.Calls, l.batch, s, func(row clickhouse.Row) error {
		id, standing, twin := reportID{event.ProjectID(row.Int(0)), [16]byte(row.Text(1))}, row.Int(2), [16]byte(row.Text(3))
		if standing == schema.Retracts {
			if _, known := l.retractions[id]; known {
				return nil
			}
			l.retractions[id] = twin
			l.follow(id)
		} else {
			if known := l.reports[id]; known != nil && !known.fresh() {
				return nil
			}
			r := storedReport(id, row.From(4))
			r.counts, r.twin = standing == schema.Counts, twin
			l.reports[id], l.unfollowed = r, append(l.unfollowed, id)
		}
		l.follow(reportID{id.project, twin})
		return nil
	})
}

func (l *lookup) follow(id reportID) {
	if id.id != [16]byte{} && l.reports[id] == nil {
		l.unfollowed = append(l.unfollowed, id)
	}
}

// storedReport reads the columns of schema.Compared that follow the twin.
func storedReport(id reportID, row clickhouse.Row) *report {
	text := func(column int) string { return string(row.Text(column)) }
	return newReport(id.project, &event.Call{
		ID: id.id, Witness: event.Witness(row.Int(0)), Time: row.Int(1), Duration: row.Int(2),
		TraceID: [16]byte(row.Text(3)), SpanID: [8]byte(row.Text(4)), ParentID: [8]byte(row.Text(5)),
		Model: text(8), RequestModel: text(9), ResponseID: text(10), Status: event.Named(row.Text(11), event.CallRefused),
		Usage: event.Usage{Basis: event.UsageBasis(row.Int(12)), Tokens: event.Tokens{
			Input: row.Int(13), CacheRead: row.Int(14), CacheWrite: row.Int(15), Output: row.Int(16),
		}},
	}, text(6), text(7))
}
