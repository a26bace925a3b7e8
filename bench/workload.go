package main

import (
	"log"
	"runtime/debug"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
)

// workload passes encoded requests to send for as long as that returns true.
// It returns the answers that they should give, and their size before compression.
type workload func(send func(request []byte) bool) (key quiz.Key, bytes int, err error)

// generateLogs encodes every request beforehand, since that is slower than loading them.
func generateLogs(config corpus.Config, format system.Format) (workload, error) {
	log.Printf("generating %d rows as %s", config.Rows, format.Protocol)
	var requests [][]byte
	var bytes int
	key, err := quiz.Solve(config, func(request corpus.Request) {
		body, size := format.Encode(request)
		requests, bytes = append(requests, body), bytes+size
	})
	return prepared(requests, key, bytes), err
}

func prepared(requests [][]byte, key quiz.Key, bytes int) workload {
	return func(send func([]byte) bool) (quiz.Key, int, error) {
		for _, request := range requests {
			if !send(request) {
				break
			}
		}
		return key, bytes, nil
	}
}

// streamSpans generates as it sends, since a week of spans would not fit in memory.
func streamSpans(config corpus.Config, format system.Format, sampled bool) workload {
	return func(send func([]byte) bool) (key quiz.Key, bytes int, err error) {
		defer debug.SetGCPercent(debug.SetGCPercent(400)) // the bodies are garbage at once, and the system needs the cores
		key, err = quiz.SolveSpans(config, sampled, func(request []byte) bool {
			bytes += len(request)
			return send(format.Compress(request))
		})
		return key, bytes, err
	}
}

func (o options) rowsFor(c *contestant) int {
	switch {
	case o.week && c.name == system.Plimsoll:
		return o.weekSpans
	case c.format.Protocol == system.Spans:
		return o.spans
	case c.format.Protocol == system.OTLP:
		return o.rows
	case c.name == system.OpenSearch:
		return min(o.jsonRows, o.openSearchRows)
	}
	return o.jsonRows
}
