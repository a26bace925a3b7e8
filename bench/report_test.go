package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/bench/system"
)

func TestAWrongAnswerFailsTheRunAndEarnsNoTime(t *testing.T) {
	answering := func(name string, latency time.Duration) *contestant {
		c := &contestant{name: name, format: system.Format{Protocol: system.OTLP}, result: result{latencies: map[string]time.Duration{}}}
		for _, query := range c.key.Queries() {
			c.latencies[query.Name] = latency
		}
		return c
	}
	contestants := []*contestant{answering(system.Plimsoll, 10*time.Millisecond), answering(system.VictoriaLogs, 40*time.Millisecond)}
	shows := func(line string, fails bool) {
		t.Helper()
		table := report(contestants, options{queriesOnly: true})
		if !strings.Contains(table, line) || strings.Contains(table, "Every answer equals") == fails {
			t.Errorf("want %q in\n%s", line, table)
		}
		if err := disagreements(contestants); (err != nil) != fails {
			t.Errorf("disagreements: %v", err)
		}
	}
	shows("| Queries, geometric mean, ms | 10.0 | 40.0 | 0.25× | ≤ 0.5×: met |", false)
	contestants[0].wrong = map[string]error{"newest 100 errors": errors.New("99 rows, want 100")}
	shows("| Queries, geometric mean, ms | **wrong** | 40.0 |  | ≤ 0.5× |", true)
}
