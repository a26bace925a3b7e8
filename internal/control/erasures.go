package control

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// ErasureKind says what an Erasure is of.
type ErasureKind string

// The kinds.
const (
	SearchErasure   ErasureKind = "search"
	CustomerErasure ErasureKind = "customer"
	ProjectErasure  ErasureKind = "project"
)

// Erasure is an order to erase, and in the end its receipt.
type Erasure struct {
	Owner
	ID       int64 // its job's
	Kind     ErasureKind
	Signal   string
	From, To time.Time // zero for no bound
	// Subject is the search or the customer. It is nil from shortly before the erasure ends.
	Subject *string
	Author  string
	Ordered time.Time
	Receipt string // JSON; empty until it is done
}

// AddErasure stores an order.
func (s *Store) AddErasure(ctx context.Context, e Erasure) error {
	var subject []byte
	if e.Subject != nil {
		subject, _ = json.Marshal(*e.Subject) // a string never fails
	}
	return s.write(ctx, func(q *rows.Queries) error {
		return q.AddErasure(ctx, rows.AddErasureParams{
			ID: e.ID, OrganisationID: int64(e.Organisation), ProjectID: int64(e.Project), Kind: string(e.Kind), Signal: e.Signal,
			FromNanos: toBound(e.From), ToNanos: toBound(e.To), Subject: string(subject), Author: e.Author, OrderedAt: e.Ordered.Unix(),
		})
	})
}

// Erasure returns one of any project.
func (s *Store) Erasure(ctx context.Context, id int64) (Erasure, error) {
	row, err := found(s.read.Erasure(ctx, id))
	if err != nil {
		return Erasure{}, err
	}
	return erasureFromRow(row)
}

// Erasures returns the latest of a project or a whole organisation, from below the id before, or with 0 the latest.
func (s *Store) Erasures(ctx context.Context, of Owner, before int64, limit int32) ([]Erasure, error) {
	if before == 0 {
		before = math.MaxInt64
	}
	stored, err := s.read.Erasures(ctx, rows.ErasuresParams{OrganisationID: int64(of.Organisation), ProjectID: int64(of.Project), BeforeID: before, Most: limit})
	if err != nil {
		return nil, err
	}
	return convertAll(stored, erasureFromRow)
}

// ErasuresWithSubject returns those of all projects that still have one.
func (s *Store) ErasuresWithSubject(ctx context.Context) ([]Erasure, error) {
	stored, err := s.read.ErasuresWithSubject(ctx)
	if err != nil {
		return nil, err
	}
	return convertAll(stored, erasureFromRow)
}

// ForgetErasureSubject empties an erasure's Subject. The files keep it until Scrub.
func (s *Store) ForgetErasureSubject(ctx context.Context, id int64) error {
	return s.write(ctx, func(q *rows.Queries) error { return q.ForgetErasureSubject(ctx, id) })
}

// FinishErasure stores a receipt.
func (s *Store) FinishErasure(ctx context.Context, id int64, receipt string) error {
	return s.write(ctx, func(q *rows.Queries) error {
		return q.FinishErasure(ctx, rows.FinishErasureParams{ID: id, Receipt: receipt})
	})
}

// No bound is stored as -1, since 0 is one.
func toBound(t time.Time) int64 {
	if t.IsZero() {
		return -1
	}
	return t.UnixNano()
}

func fromBound(nanos int64) time.Time {
	if nanos < 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}

func erasureFromRow(row rows.Erasure) (Erasure, error) {
	e := Erasure{
		Owner: Owner{OrganisationID(row.OrganisationID), event.ProjectID(row.ProjectID)}, ID: row.ID, Kind: ErasureKind(row.Kind), Signal: row.Signal,
		From: fromBound(row.FromNanos), To: fromBound(row.ToNanos), Author: row.Author, Ordered: fromUnix(row.OrderedAt), Receipt: row.Receipt,
	}
	if row.Subject == "" {
		return e, nil
	}
	err := json.Unmarshal([]byte(row.Subject), &e.Subject)
	return e, err
}
