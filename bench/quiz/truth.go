package quiz

import (
	"cmp"
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

// Key is a corpus's answer key.
type Key struct {
	Corpus   corpus.Config
	Subjects Subjects
	Answers  map[string]Truth // by the query's name
}

// Solve works out the answers by looking at every row. It shows each request to visit on the way.
func Solve(config corpus.Config, visit func(corpus.Request)) (Key, error) {
	subjects, err := chooseSubjects(config)
	if err != nil {
		return Key{}, err
	}
	queries := logQueries(subjects)
	for request := range corpus.Requests(config) {
		visit(request)
		for i := range request {
			for _, query := range queries {
				if query.matches(&request[i]) {
					query.oracle.add(&request[i])
				}
			}
		}
	}
	key := Key{Corpus: config, Subjects: subjects, Answers: map[string]Truth{}}
	for _, query := range queries {
		key.Answers[query.Name] = query.oracle.truth(config.Shipper)
	}
	return key, nil
}

// chooseSubjects picks from the middle of the range, which favours searching from neither end.
func chooseSubjects(config corpus.Config) (Subjects, error) {
	middle := config.Start().Add(corpus.Period / 2).UnixNano()
	var subjects Subjects
	for request := range corpus.Requests(config) {
		for _, row := range request {
			trace := hexID(row.TraceID[:])
			if row.Time < middle || row.Pod.Service != subjectService || trace == "" || trace == subjects.TraceID {
				continue
			}
			if subjects.TraceID != "" {
				subjects.RequestID = text(row.Attribute(corpus.RequestIDKey))
				return subjects, nil
			}
			subjects.Pod, subjects.TraceID = row.Pod.Name, trace
		}
	}
	return Subjects{}, errors.New("too few rows to hold the traces that the queries look for")
}

// oracle answers a query from the rows that match it.
type oracle interface {
	add(*corpus.Row)
	truth(corpus.Shipper) Truth
}

type newestRows struct{ rows []corpus.Row }

func (n *newestRows) add(row *corpus.Row) {
	if n.rows = append(n.rows, *row); len(n.rows) > 10*pageRows {
		n.trim()
	}
}

func (n *newestRows) trim() {
	n.rows = newestPage(n.rows, func(row corpus.Row) int64 { return row.Time })
}

func newestPage[T any](rows []T, timeOf func(T) int64) []T {
	slices.SortFunc(rows, func(a, b T) int { return cmp.Compare(timeOf(b), timeOf(a)) })
	return rows[:min(len(rows), pageRows)]
}

func (n *newestRows) truth(shipper corpus.Shipper) Truth {
	n.trim()
	var truth Truth
	for _, row := range n.rows {
		record := Record{
			TimeField: timeText(time.Unix(0, row.Time)), LevelField: strings.ToLower(string(row.Level)), MessageField: row.Message,
			"trace_id": hexID(row.TraceID[:]), "span_id": hexID(row.SpanID[:]),
		}
		resource := slices.DeleteFunc(slices.Clone(row.Pod.Resource), func(a corpus.Attribute) bool { return shipper != "" && shipper.Names()[a.Key] == "" })
		for _, attribute := range slices.Concat(row.Attributes, resource) {
			record[attribute.Key] = text(attribute.Value)
		}
		truth.Rows = append(truth.Rows, record)
	}
	return truth
}

type counts struct {
	by     []string
	top    int
	groups map[string]float64
}

func newCounts(top int, by ...string) counts { return counts{by, top, map[string]float64{}} }

func (c counts) add(row *corpus.Row) {
	c.groups[groupName(c.by, func(field string) string {
		switch field {
		case TimeField:
			return timeText(time.Unix(0, row.Time).Truncate(time.Minute))
		case LevelField:
			return strings.ToLower(string(row.Level))
		case corpus.ServiceKey:
			return row.Pod.Service
		default:
			return text(row.Attribute(field))
		}
	})]++
}

func (c counts) truth(corpus.Shipper) Truth {
	truth := Truth{By: c.by, Top: c.top, Groups: map[string]Bounds{}}
	for name, count := range c.groups {
		truth.Groups[name] = Bounds{count, count}
	}
	return truth
}

// Every system estimates percentiles, from a sample or a sketch. An estimate of p95 may be off
// by RankTolerance in rank, and then by ValueTolerance of its value.
const (
	RankTolerance  = 0.015
	ValueTolerance = 0.01
)

type durationsByRoute map[string][]float64

func (d durationsByRoute) add(row *corpus.Row) {
	route := text(row.Attribute(corpus.RouteKey))
	d[route] = append(d[route], row.Attribute(corpus.DurationKey).(float64))
}

func (d durationsByRoute) truth(corpus.Shipper) Truth {
	truth := Truth{By: []string{corpus.RouteKey}, Groups: map[string]Bounds{}}
	for route, durations := range d {
		slices.Sort(durations)
		truth.Groups[route] = sampledP95(durations)
	}
	return truth
}

func sampledP95[T float32 | float64](sorted []T) Bounds {
	last := float64(len(sorted) - 1)
	low, high := math.Floor((0.95-RankTolerance)*last), math.Ceil((0.95+RankTolerance)*last)
	return Bounds{float64(sorted[int(low)]) * (1 - ValueTolerance), float64(sorted[int(high)]) * (1 + ValueTolerance)}
}

// hexID spells a trace or span id, which is absent when zero.
func hexID(id []byte) string {
	if slices.Max(id) == 0 {
		return ""
	}
	return hex.EncodeToString(id)
}
