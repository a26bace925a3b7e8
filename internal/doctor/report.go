// Package doctor looks for what is wrong with the server and its ClickHouse, says why and what to do, and tells the operators.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// State is how a check, or the whole server, is doing.
type State string

// The states. Those of a Finding are Warning and Critical.
const (
	OK       State = "ok"
	Warning  State = "warning"  // it will do harm if it is left
	Critical State = "critical" // it does harm now, or is about to
	Unknown  State = "unknown"  // the check could not run
	Skipped  State = "skipped"  // the check does not apply here, or is ignored
)

// A longer list helps nobody, and the report is sent whole.
const maxDetails = 20

// Finding is one thing that is wrong. Only its Details may name a project or quote ClickHouse, since notices leave them out.
type Finding struct {
	Check    string    `json:"check"`
	Title    string    `json:"title" doc:"The check's."`
	Subject  string    `json:"subject,omitempty" doc:"Tells apart the findings of one check, such as a disk."`
	Severity State     `json:"severity" enum:"warning,critical"`
	Summary  string    `json:"summary" doc:"What was seen, in a sentence."`
	Cause    string    `json:"cause"`
	Remedy   string    `json:"remedy" doc:"Commands and SQL are between backticks."`
	Details  []string  `json:"details,omitempty" doc:"The queries, tables or parts concerned, one to a line."`
	Since    time.Time `json:"since" doc:"When it was first seen."`
	Action   string    `json:"action,omitempty" enum:"quarantine,delete_quarantine" doc:"What the server can do about it: POST or DELETE on health/quarantine."`
}

// CheckResult is the outcome of a check's latest run.
type CheckResult struct {
	Name    string    `json:"name"`
	Title   string    `json:"title"`
	State   State     `json:"state" enum:"ok,warning,critical,unknown,skipped"`
	Note    string    `json:"note,omitempty" doc:"What it measured, or why it did not run."`
	Checked time.Time `json:"checked,omitzero" required:"false"`
}

// HealthReport is the server's health.
type HealthReport struct {
	State    State         `json:"state" enum:"ok,warning,critical" doc:"That of the worst finding."`
	Checked  time.Time     `json:"checked,omitzero" required:"false" doc:"When the latest check ran; absent until the first has."`
	Findings []Finding     `json:"findings" nullable:"false" doc:"Critical ones first."`
	Checks   []CheckResult `json:"checks" nullable:"false"`
}

// Outcome is what a check saw.
type Outcome struct {
	Findings []Finding // the doctor fills in Check, Title and Since
	Note     string
	Skipped  bool
}

// Check looks for one kind of trouble. No two run at once.
type Check struct {
	Name, Title string
	// Costly has the background run it in every tenth round only, unless it has found something.
	Costly bool
	// Reads names the system tables that it needs. With any, it waits for ClickHouse.
	Reads []string
	Run   func(context.Context) (Outcome, error)
}

// Found returns the outcome of one finding.
func Found(finding Finding) Outcome { return Outcome{Findings: []Finding{finding}} }

// Skip returns the outcome of a check that does not apply.
func Skip(reason string) Outcome { return Outcome{Note: reason, Skipped: true} }

// foundIf returns the outcome of a finding that exists only if it has details.
func foundIf(finding Finding) Outcome {
	if len(finding.Details) == 0 {
		return Outcome{}
	}
	return Found(finding)
}

// result completes the findings of an outcome, and sums them up.
func (c Check) result(outcome Outcome, at time.Time) CheckResult {
	for i := range outcome.Findings {
		f := &outcome.Findings[i]
		f.Check, f.Title, f.Since = c.Name, c.Title, at
		if more := len(f.Details) - maxDetails; more > 0 {
			f.Details = append(f.Details[:maxDetails:maxDetails], fmt.Sprintf("and %d more", more))
		}
	}
	result := CheckResult{Name: c.Name, Title: c.Title, State: worst(outcome.Findings), Note: outcome.Note, Checked: at}
	if outcome.Skipped {
		result.State = Skipped
	}
	return result
}

func newReport(results []CheckResult, findings []Finding) HealthReport {
	report := HealthReport{State: worst(findings), Checks: results, Findings: []Finding{}}
	for _, severity := range []State{Critical, Warning} {
		for _, f := range findings {
			if f.Severity == severity {
				report.Findings = append(report.Findings, f)
			}
		}
	}
	for _, result := range results {
		if result.Checked.After(report.Checked) {
			report.Checked = result.Checked
		}
	}
	return report
}

func worst(findings []Finding) State {
	switch {
	case slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Critical }):
		return Critical
	case len(findings) > 0:
		return Warning
	}
	return OK
}

func criticalIf(bad bool) State {
	if bad {
		return Critical
	}
	return Warning
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// Count returns a number and its noun, such as "2 queries".
func Count(n int, noun string) string { return english.Plural(n, noun, "") }

// Span returns a duration in its largest unit that leaves two or more, such as "49 hours".
func Span(d time.Duration) string {
	switch {
	case d >= 3*day:
		return Count(int(d/day), "day")
	case d >= 2*time.Hour:
		return Count(int(d/time.Hour), "hour")
	case d >= 2*time.Minute:
		return Count(int(d/time.Minute), "minute")
	}
	return Count(int(d/time.Second), "second")
}

const day = 24 * time.Hour
