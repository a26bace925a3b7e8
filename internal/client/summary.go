package client

import (
	"cmp"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/client/logfile"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// Reasons for a refusal that import treats specially.
const (
	TooOld   = "too_old"
	Unlisted = "unlisted" // faulty, but past the end of the server's list
)

const maxRefusalsKeptPerReason = 10

// Summary is what became of a file's records.
type Summary struct {
	Format   logfile.Format `json:"format"`
	Stored   int            `json:"stored"`
	Refused  int            `json:"refused"`
	Reasons  map[string]int `json:"reasons"`
	Refusals []Refusal      `json:"errors"` // the first few for each reason, by line
	// Unparsed counts the records that were sent raw and marked, and Marks has the first few.
	Unparsed int    `json:"unparsed,omitempty"`
	Marks    []Mark `json:"unparsed_lines,omitempty"`
	// Oldest and Newest are among the times that were sent. Ahead counts those that the server replaces.
	Oldest time.Time `json:"oldest,omitzero"`
	Newest time.Time `json:"newest,omitzero"`
	Ahead  int       `json:"in_the_future,omitempty"`
	// Undated counts the records that were sent without a time, for the server to give them that of arrival.
	Undated int `json:"without_time,omitempty"`

	horizon time.Time
}

// Mark says why the record that begins on Line was not parsed.
type Mark struct {
	Line   int    `json:"line"`
	Detail string `json:"detail"`
}

func (s *Summary) notice(record logfile.Record) {
	if record.Detail != "" {
		if s.Unparsed++; s.Unparsed <= maxRefusalsKeptPerReason {
			s.Marks = append(s.Marks, Mark{record.Line, record.Detail})
		}
	}
	if record.Time.IsZero() {
		s.Undated++
		return
	}
	if record.Time.After(s.horizon) {
		if s.horizon = time.Now().Add(intake.MaxClockLead); record.Time.After(s.horizon) {
			s.Ahead++
			return
		}
	}
	if s.Oldest.IsZero() || record.Time.Before(s.Oldest) {
		s.Oldest = record.Time
	}
	if record.Time.After(s.Newest) {
		s.Newest = record.Time
	}
}

// Refusal says why the record that begins on Line was not stored.
type Refusal struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

// Faulty counts the records that were refused for something other than their age.
func (s *Summary) Faulty() int { return s.Refused - s.Reasons[TooOld] }

func (s *Summary) count(reason string, records int) {
	s.Refused += records
	s.Reasons[reason] += records
}

func (s *Summary) refuse(refusal Refusal) {
	s.count(refusal.Reason, 1)
	if s.Reasons[refusal.Reason] <= maxRefusalsKeptPerReason {
		s.Refusals = append(s.Refusals, refusal)
		slices.SortStableFunc(s.Refusals, func(a, b Refusal) int { return cmp.Compare(a.Line, b.Line) })
	}
}
