package logs_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/logs"
	"github.com/plimsoll/plimsoll/internal/query"
)

var (
	seed     = flag.Uint64("seed", 1, "the seed of the random rows and searches")
	searches = flag.Int("searches", 200, "how many random searches to try")
)

// trial is one random question, and the records that should answer it.
type trial struct {
	explore.Selection
	text string
	want []record
}

func rowNumber(row *logs.Log) int64 {
	var attributes struct{ Row int64 }
	if err := json.Unmarshal(row.Attributes, &attributes); err != nil {
		panic(err)
	}
	return attributes.Row
}

func TestSQLAgreesWithPlainEvaluation(t *testing.T) {
	s, g := newStore(t), newGenerator(*seed)
	for batch := range 6 {
		records := make([]record, 500)
		for i := range records {
			records[i] = g.record()
		}
		s.load(1, records...)
		s.load(2, records[:50]...)
		if batch == 3 {
			s.Exec(t, "OPTIMIZE TABLE log_events FINAL")
		}
	}
	forms := s.Text(t, `SELECT uniqExact(multiIf(rare_text = '', 'common', skeleton = '\x02', 'free', 'rare words')) + max(other_attributes != '') FROM log_events`)
	if forms != "4" {
		t.Fatalf("the rows take only %s of the 4 stored forms", forms)
	}
	var unstored []*logs.Log
	if err := s.FrameRows(frameOf(g.records...), func(row *logs.Log) bool { unstored = append(unstored, row); return true }); err != nil {
		t.Fatal(err)
	}

	t.Run("values", func(t *testing.T) {
		rows := must(s.pages(selecting(""), explore.PageRequest{Limit: 700}))
		if len(rows) != len(g.records) {
			t.Fatalf("%d rows came back of %d", len(rows), len(g.records))
		}
		for _, row := range rows {
			r := g.records[rowNumber(row)]
			if row.Message != r.message || !row.Time.Equal(r.time) || row.Service != r.service || row.Level != r.level ||
				!sameMembers(row.Attributes, r.attributes) || !sameMembers(row.Resource, r.resource) {
				t.Fatalf("stored %+v\ngot %s", r, must(json.Marshal(row)))
			}
		}
	})
	telling, checks := 0, []func(*store, *generator, trial) error{checkRows, checkGroups, checkSeries, checkSorted}
	for i := range *searches {
		trial := g.trial()
		if len(trial.want) > 0 {
			telling++
		}
		err := checkTail(trial, unstored)
		if err == nil {
			err = checks[i%len(checks)](s, g, trial)
		}
		if err != nil {
			t.Errorf("%q from %v to %v: %v", trial.text, trial.Scope.From(), trial.Scope.To(), err)
		}
	}
	if telling < *searches/2 {
		t.Errorf("only %d of %d searches match anything", telling, *searches)
	}
}

func sameMembers(object explore.Object, want map[string]any) bool {
	members := 0
	for key, value := range event.Object(object).Members() {
		members++
		if v, found := want[plain(key).(string)]; !found || string(valueOf(v).AppendJSON(nil)) != string(value) {
			return false
		}
	}
	return members == len(want)
}

func (g *generator) trial() trial {
	search := g.search(2)
	var allowed []string
	if g.IntN(5) == 0 {
		allowed = []string{pick(g, services), pick(g, services)}
	}
	from, to := g.end.Add(-72*time.Hour), g.end
	if a, b := g.time(), g.time(); g.IntN(3) == 0 && a.Before(b) {
		from, to = a, b
	}
	scope := query.NewScope(1, allowed, 30*24*time.Hour, time.Now()).Since(from).Before(to)
	t := trial{Selection: explore.Selection{Scope: scope, Search: must(query.Parse(search.text))}, text: search.text}
	for _, r := range g.records {
		if !r.time.Before(from) && r.time.Before(to) && (allowed == nil || slices.Contains(allowed, r.service)) && search.matches(r) {
			t.want = append(t.want, r)
		}
	}
	return t
}

func (t trial) compare(what string, rows []*logs.Log) error {
	got, want := map[int64]int{}, map[int64]bool{}
	for _, row := range rows {
		got[rowNumber(row)]++
	}
	for _, r := range t.want {
		number := r.attributes["row"].(int64)
		if want[number] = true; got[number] != 1 {
			return fmt.Errorf("%s has this %d times: %#v", what, got[number], r)
		}
	}
	for _, row := range rows {
		if !want[rowNumber(row)] {
			return fmt.Errorf("%s should not have %s", what, must(json.Marshal(row)))
		}
	}
	return nil
}

func checkTail(t trial, unstored []*logs.Log) error {
	return t.compare("the tail", slices.DeleteFunc(slices.Clone(unstored), func(row *logs.Log) bool {
		return row.Time.Before(t.Scope.From()) || !row.Time.Before(t.Scope.To()) || !t.Scope.Allows(row.Service) || !query.Match(t.Search, row)
	}))
}

func checkRows(s *store, g *generator, t trial) error {
	sort := pick(g, []string{"time", "-time"})
	rows, err := s.pages(t.Selection, explore.PageRequest{Sort: sort, Limit: 1 + len(t.want)/(1+g.IntN(3))})
	if err != nil {
		return err
	}
	if sort == "-time" {
		slices.Reverse(rows)
	}
	if !slices.IsSortedFunc(rows, func(a, b *logs.Log) int { return a.Time.Compare(b.Time) }) {
		return fmt.Errorf("the rows are not sorted by %s", sort)
	}
	return t.compare("the list", rows)
}

// checkSorted wants numbers in order, then text, then the rows without the field.
func checkSorted(s *store, g *generator, t trial) error {
	field, sign := pick(g, keys[:4]), pick(g, []string{"", "-"})
	rows, err := s.pages(t.Selection, explore.PageRequest{Sort: sign + field, Limit: 1 + len(t.want)/2})
	if err != nil {
		return err
	}
	sorted := slices.IsSortedFunc(rows, func(a, b *logs.Log) int {
		x, hasX := g.records[rowNumber(a)].lookUp(field)
		y, hasY := g.records[rowNumber(b)].lookUp(field)
		m, xIsNumber := numberOf(x)
		n, yIsNumber := numberOf(y)
		rank := map[bool]int{true: -1}
		if xIsNumber && yIsNumber {
			return m.Cmp(n) * map[string]int{"": 1, "-": -1}[sign]
		}
		return rank[hasX] + rank[xIsNumber] - rank[hasY] - rank[yIsNumber]
	})
	if !sorted {
		return fmt.Errorf("the rows are not sorted by %s%s", sign, field)
	}
	return t.compare("the sorted list", rows)
}

// groupName spells 7.0 as 7, since the two are one group.
func groupName(r record, field string) string {
	value, found := r.lookUp(field)
	if !found {
		return "null"
	}
	return strings.TrimSuffix(string(valueOf(value).AppendJSON(nil)), ".0")
}

func checkGroups(s *store, g *generator, t trial) error {
	by, of := pick(g, append(keys[:4:4], "service", "level", "trace_id", "wide1", "absent")), pick(g, keys[:4])
	request := explore.StatsRequest{By: []string{by}, Limit: 10_000}
	for _, text := range []string{"count", "min(X)", "max(X)", "sum(row)", "p50(row)", "avg(row)", "distinct(X)", "ratio(level:error)"} {
		request.Aggregates = append(request.Aggregates, must(explore.ParseAggregate(strings.Replace(text, "X", of, 1))))
	}
	stats, err := s.Stats(s.t.Context(), t.Selection, request)
	if err != nil {
		return err
	}
	groups := map[string][]record{}
	for _, r := range t.want {
		groups[groupName(r, by)] = append(groups[groupName(r, by)], r)
	}
	got := map[string][]string{}
	for _, row := range stats.Rows {
		name := string(row.Group[by])
		for _, a := range request.Aggregates {
			got[name] = append(got[name], string(row.Values[a.Name]))
		}
	}
	if len(got) != len(groups) {
		return fmt.Errorf("%d groups by %s, want %d: %v", len(got), by, len(groups), got)
	}
	for name, records := range groups {
		if want := aggregates(records, of); !slices.EqualFunc(got[name], want, sameNumber) {
			return fmt.Errorf("%s=%s has the aggregates %q of %s, want %v", by, name, got[name], of, want)
		}
	}
	return nil
}

// sameNumber allows rounding only in what is not an integer.
func sameNumber(got string, want *big.Rat) bool {
	exact, isNumber := new(big.Rat).SetString(got)
	if !isNumber || want == nil {
		return got == "" && want == nil
	}
	rounded, _ := want.Float64()
	return exact.Cmp(want) == 0 || !want.IsInt() && math.Abs(must(strconv.ParseFloat(got, 64))-rounded) < 1e-9
}

func aggregates(records []record, of string) []*big.Rat {
	var (
		least, most *big.Rat
		sum, errors int64
		distinct    = map[string]bool{}
	)
	for _, r := range records {
		value, _ := r.lookUp(of)
		if groupName(r, of) != "null" {
			distinct[groupName(r, of)] = true
		}
		if n, isNumber := numberOf(value); isNumber {
			if least == nil || n.Cmp(least) < 0 {
				least = n
			}
			if most == nil || n.Cmp(most) > 0 {
				most = n
			}
		}
		if sum += r.attributes["row"].(int64); r.level == "error" {
			errors++
		}
	}
	count := int64(len(records))
	middle := records[(count-1)/2].attributes["row"].(int64) + records[count/2].attributes["row"].(int64)
	return []*big.Rat{
		big.NewRat(count, 1), least, most, big.NewRat(sum, 1), big.NewRat(middle, 2), big.NewRat(sum, count),
		big.NewRat(int64(len(distinct)), 1), big.NewRat(errors, count),
	}
}

func checkSeries(s *store, g *generator, t trial) error {
	step := pick(g, []time.Duration{time.Hour, 7 * time.Minute, 1000 * time.Second})
	request := explore.StatsRequest{
		By: []string{"level"}, Aggregates: []explore.Aggregate{must(explore.ParseAggregate("count"))}, Limit: 10, Step: step, FillFrom: true, FillTo: t.Scope.To(),
	}
	stats, err := s.Stats(s.t.Context(), t.Selection, request)
	if err != nil {
		return err
	}
	want, got := map[string]int{}, map[string]int{}
	for _, r := range t.want {
		want[fmt.Sprint(r.time.UnixNano()/int64(step), strconv.Quote(r.level))]++
	}
	for _, row := range stats.Rows {
		if count := must(strconv.Atoi(string(row.Values["count"]))); count > 0 {
			got[fmt.Sprint(row.Time.UnixNano()/int64(step), string(row.Group["level"]))] += count
		}
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("counts for each %v are %v, want %v", step, got, want)
	}
	return nil
}
