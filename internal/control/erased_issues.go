package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// So many issues are counted again at a time, while the loader of errors waits.
const issuesPerRecount = 100

// NoteErasedErrors takes how many events of each fingerprint are about to be deleted, in place of what was noted before.
func (s *Store) NoteErasedErrors(ctx context.Context, e Erasure, events map[string]int64) error {
	return s.write(ctx, func(q *rows.Queries) error {
		err := q.ClearErasedErrors(ctx, e.ID)
		for fingerprint, count := range events {
			if err == nil {
				err = q.AddErasedErrors(ctx, rows.AddErasedErrorsParams{ProjectID: int64(e.Project), ErasureID: e.ID, Fingerprint: fingerprint, Events: count})
			}
		}
		return err
	})
}

// IssuesHeaded returns the fingerprints of a project's issues whose heading passes a test, each with no events to take off.
func (s *Store) IssuesHeaded(ctx context.Context, e Erasure, test func(Heading) bool) (map[string]int64, error) {
	stored, err := s.read.IssueHeadings(ctx, int64(e.Project))
	fingerprints := map[string]int64{}
	for _, row := range stored {
		if test(Heading{Title: row.Title, Culprit: row.Culprit, Value: row.Value}) {
			fingerprints[row.Fingerprint] = 0
		}
	}
	return fingerprints, err
}

// RecountErasedIssues takes the noted events off some of their issues, and reports whether any were left to do. What an issue
// says of its events is then of those that remaining finds, and one that has none is deleted. No batch may be counted meanwhile.
func (s *Store) RecountErasedIssues(ctx context.Context, e Erasure, remaining func(fingerprints []string) (*BatchCounts, error)) (deleted int64, did bool, err error) {
	noted, err := s.read.ErasedFingerprints(ctx, rows.ErasedFingerprintsParams{ErasureID: e.ID, Limit: issuesPerRecount})
	if err != nil || len(noted) == 0 {
		return 0, false, err
	}
	r := recount{erasure: e}
	for _, fingerprint := range noted {
		_, all, err := r.issueOf(ctx, s.read, fingerprint)
		if err != nil {
			return 0, false, err
		}
		r.read = append(r.read, all...)
	}
	slices.Sort(r.read)
	r.read = slices.Compact(r.read)
	if r.left, err = remaining(r.read); err != nil {
		return 0, false, err
	}
	err = s.write(ctx, func(q *rows.Queries) (err error) {
		for i := 0; err == nil && i < len(noted); i++ {
			err = r.settle(ctx, q, noted[i])
		}
		return err
	})
	return r.deleted, true, err
}

type recount struct {
	erasure Erasure
	read    []string // the fingerprints that left is of, in order
	left    *BatchCounts
	deleted int64
}

// issueOf returns the zero Issue if there is none.
func (r *recount) issueOf(ctx context.Context, q *rows.Queries, fingerprint string) (_ Issue, fingerprints []string, err error) {
	issue, err := issueOf(ctx, q, r.erasure.Project, fingerprint)
	if errors.Is(err, ErrNotFound) {
		return Issue{}, []string{fingerprint}, nil
	}
	if err == nil {
		fingerprints, err = fingerprintsOf(ctx, q, issue)
	}
	return issue, fingerprints, err
}

func (r *recount) settle(ctx context.Context, q *rows.Queries, noted string) error {
	issue, fingerprints, err := r.issueOf(ctx, q, noted)
	if err != nil {
		return err
	}
	var (
		left    Occurrences
		heading Heading
	)
	for _, fingerprint := range fingerprints {
		if _, wasRead := slices.BinarySearch(r.read, fingerprint); !wasRead {
			return nil // it has just been merged with another, and is left for the next round
		}
		if sum := r.left.sums[issueKey{r.erasure.Project, fingerprint}]; sum != nil {
			if left.Count == 0 || sum.FirstSeen < left.FirstSeen {
				heading = sum.Heading
			}
			left.add(&sum.Occurrences)
		}
	}
	for _, fingerprint := range fingerprints {
		erased, err := q.TakeErasedErrors(ctx, rows.TakeErasedErrorsParams{ErasureID: r.erasure.ID, Fingerprint: fingerprint})
		if err != nil {
			return err
		}
		for _, events := range erased {
			issue.Count -= events
		}
	}
	switch {
	case issue.ID == 0:
		return nil
	case left.Count == 0:
		r.deleted++
		return q.DeleteIssueAndMerges(ctx, rows.DeleteIssueAndMergesParams{ProjectID: int64(r.erasure.Project), MergedInto: int64(issue.ID)})
	case issue.Count > left.Count: // the others have expired
		left.Count, left.FirstSeen, left.FirstRelease = issue.Count, issue.FirstSeen, issue.FirstRelease
	}
	issue.Occurrences = left
	for _, fingerprint := range fingerprints {
		if err := r.retitle(ctx, q, issue.ID, fingerprint, heading); err != nil {
			return err
		}
	}
	return saveIssue(ctx, q, &issue)
}

// retitle gives a fingerprint the heading of its own first event, or else that of its issue's.
func (r *recount) retitle(ctx context.Context, q *rows.Queries, head IssueID, fingerprint string, h Heading) error {
	row, err := q.IssueByFingerprint(ctx, rows.IssueByFingerprintParams{ProjectID: int64(r.erasure.Project), Fingerprint: fingerprint})
	if err != nil {
		return err
	}
	if sum := r.left.sums[issueKey{r.erasure.Project, fingerprint}]; sum != nil {
		h = sum.Heading
	}
	err = q.RetitleIssue(ctx, rows.RetitleIssueParams{
		ID: row.ID, Words: h.words(), Title: h.Title, Culprit: h.Culprit, Type: h.Type, Value: h.Value,
	})
	if err != nil || row.ID == int64(head) {
		return err
	}
	return errors.Join(
		q.BlankMergedIssue(ctx, rows.BlankMergedIssueParams{ID: row.ID, UserHashes: []byte{}}),
		q.RewordMerge(ctx, rows.RewordMergeParams{IssueID: int64(head), Pattern: fmt.Sprintf("#%d %%", row.ID), Text: fmt.Sprintf("#%d %s", row.ID, h.Title)}))
}
