package client

import (
	"cmp"
	"slices"

	"github.com/plimsoll/plimsoll/internal/client/logfile"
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
