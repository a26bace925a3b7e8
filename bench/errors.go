package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
)

const (
	issuesPath = "/api/v1/projects/1/issues?"
	// A line is a fiftieth of an event, so the logs are about as many bytes as the errors.
	linesPerEvent = 50
)

// errorLoad is Plimsoll, on a folder of its own, and the errors that it is sent.
type errorLoad struct {
	*contestant
	issues    quiz.Issues
	byRelease map[string]int
}

// runErrors holds Plimsoll's errors against its own path for JSON lines. A wrong answer ends it.
func runErrors(ctx context.Context, o options) error {
	o.systems = []string{system.Plimsoll}
	built, err := build(ctx, o, o.formats[0])
	if err != nil {
		return err
	}
	lines := built[0]
	lines.key.Corpus = corpus.Config{Seed: o.seed, Rows: o.events * linesPerEvent, End: time.Now().Truncate(time.Minute), Shipper: lines.format.Shipper}
	w, err := generateLogs(lines.key.Corpus, lines.format)
	if err == nil {
		err = lines.load(ctx, w, o.senders, func(system.Server) error { return nil })
	}
	if err != nil {
		return fmt.Errorf("JSON lines: %w", err)
	}
	var loads []errorLoad
	for _, load := range []struct {
		name   string
		events int
		faults corpus.Faults
	}{
		{"errors-hot", o.events, corpus.Faults{Issues: 1}},
		{"errors-distinct", o.events, corpus.Faults{Issues: min(o.issues, o.events)}},
		{"errors-listed", o.listedIssues + o.listedIssues/5, corpus.Faults{Issues: o.listedIssues, Bare: true}},
	} {
		debug.FreeOSMemory()
		l := errorLoad{&contestant{name: load.name, binary: lines.binary, place: lines.place.Beside(load.name)}, quiz.Issues{}, map[string]int{}}
		l.format = system.Format{Protocol: system.Errors, Gzip: lines.format.Gzip}
		l.key.Corpus = corpus.Config{Seed: o.seed, Rows: load.events, End: time.Now().Truncate(time.Minute), Faults: load.faults}
		if err := l.run(ctx, o); err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
		loads = append(loads, l)
	}
	fmt.Println(reportErrors(lines, loads[0].contestant, loads[1].contestant, loads[2].contestant, o))
	if o.serve {
		return loads[2].serve(ctx)
	}
	return nil
}

func (l errorLoad) run(ctx context.Context, o options) (err error) {
	if l.System, err = system.New(system.Plimsoll, l.format); err != nil {
		return err
	}
	l.awaitGrouped = l.awaitIssues
	return l.load(ctx, l.generate(), o.eventSenders, func(server system.Server) error {
		for release, want := range l.byRelease {
			if got, err := l.count(ctx, server, quiz.CountErrors(fmt.Sprintf("release:%q", release)), l.loadedRange()); err != nil {
				return err
			} else if got != want {
				return fmt.Errorf("a search finds %d events of %s, but %d were sent", got, release, want)
			}
		}
		return l.timeLists(ctx, server, o.runs)
	})
}

func (l errorLoad) generate() workload {
	log.Printf("generating %d events of %d issues", l.key.Corpus.Rows, l.key.Corpus.Faults.Issues)
	var requests [][]byte
	var bytes int
	for e := range corpus.Errors(l.key.Corpus) {
		requests, bytes = append(requests, l.format.Compress(e.Envelope)), bytes+len(e.Envelope)
		l.issues.Add(e)
		l.byRelease[e.Release]++
	}
	return prepared(requests, l.key, bytes)
}

// awaitIssues returns once the issues have counted every event, and checks each of them.
func (l errorLoad) awaitIssues(ctx context.Context, server system.Server) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		list := quiz.IssueList{Sort: "-first_seen", Limit: 1000}
		var all []quiz.Issue
		counted := 0
		for cursor, more := "", true; more; more = cursor != "" {
			page, _, err := fetchIssues(ctx, server, list, cursor)
			if err != nil {
				return err
			}
			for _, issue := range page.Rows {
				counted += issue.Count
			}
			all, cursor = append(all, page.Rows...), page.Next
		}
		if counted >= l.key.Corpus.Rows || time.Now().After(deadline) {
			list.Limit = len(l.issues)
			return l.issues.Check(list, all)
		}
	}
}

type issuePage struct {
	Rows []quiz.Issue
	Next string `json:"next_cursor"`
}

func fetchIssues(ctx context.Context, server system.Server, list quiz.IssueList, cursor string) (page issuePage, took time.Duration, err error) {
	parameters := list.Parameters()
	parameters.Set("cursor", cursor)
	began := time.Now()
	reply, err := server.Fetch(ctx, issuesPath+parameters.Encode())
	if took = time.Since(began); err == nil {
		err = json.Unmarshal(reply, &page)
	}
	return page, took, err
}

func (l errorLoad) timeLists(ctx context.Context, server system.Server, runs int) error {
	l.latencies = map[string]time.Duration{}
	for _, list := range quiz.IssueLists() {
		var times []time.Duration
		for range 1 + runs {
			page, took, err := fetchIssues(ctx, server, list, "")
			if err == nil {
				err = l.issues.Check(list, page.Rows)
			}
			if err != nil {
				return fmt.Errorf("the issue list, %s: %w", list.Name, err)
			}
			times = append(times, took)
		}
		l.latencies[list.Name] = median(times[1:])
	}
	return nil
}

func reportErrors(lines, hot, distinct, listed *contestant, o options) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s beside %s, seed %d, %d cores (%s/%s).\n\n", hot.format, lines.format, o.seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	fmt.Fprintf(&text, "| | JSON lines | One issue | %d issues | Target, for the worse of the two |\n|---|--:|--:|--:|---|\n", distinct.key.Corpus.Faults.Issues)
	rows := func(c *contestant) float64 { return float64(c.key.Corpus.Rows) }
	perCPU := func(c *contestant) float64 { return float64(c.sentBytes) / megabyte / c.cpuSeconds }
	for _, m := range []measure{
		{"Lines or events", 0, rows, nil},
		{"Bytes in each, before compression", 0, func(c *contestant) float64 { return float64(c.sentBytes) / rows(c) }, nil},
		{"Per second, until grouped and searchable", 0, func(c *contestant) float64 { return rows(c) / c.wall.Seconds() }, []target{{limit: 1500, atLeast: true}}},
		{"CPU seconds, merges included", 1, func(c *contestant) float64 { return c.cpuSeconds }, nil},
		{"MB per CPU-second", 1, perCPU, nil},
		{"The same ÷ that of JSON lines", 2, func(c *contestant) float64 { return perCPU(c) / perCPU(lines) }, []target{{limit: 0.5, atLeast: true}}},
		{"Bytes on disk for each", 0, func(c *contestant) float64 { return float64(c.disk.Data) / rows(c) }, nil},
		{"Peak memory under load, RSS, MB", 0, func(c *contestant) float64 { return float64(c.peak.Resident) / megabyte }, nil},
	} {
		fmt.Fprintf(&text, "| %s | %.*[3]f | %.[2]*[4]f | %.[2]*[5]f | %[6]s |\n", m.name, m.decimals, m.of(lines), m.of(hot), m.of(distinct),
			verdicts(m.targets, map[string]float64{system.Plimsoll: min(m.of(hot), m.of(distinct))}))
	}
	fmt.Fprintf(&text, "\n| The list of %d issues | Median of %d runs, ms | Target |\n|---|--:|---|\n", listed.key.Corpus.Faults.Issues, o.runs)
	for _, list := range quiz.IssueLists() {
		took := latency(list.Name).of(listed)
		fmt.Fprintf(&text, "| %s | %.1f | %s |\n", list.Name, took, target{limit: 100}.verdict(map[string]float64{system.Plimsoll: took}))
	}
	text.WriteString("\nEvery issue's count, first time and last time equal those computed from the generator.\n")
	return text.String()
}
