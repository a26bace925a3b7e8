package activity

import (
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// Failures that have gone on this long without a success are no passing fault, however well it went before.
	lastingFailure = 5 * time.Minute
	// One event in this many may fail or warn in a customer who is healthy.
	tolerance = 100
)

// standing is what decides a customer's health. Its times are in nanoseconds, and 0 for never.
type standing struct {
	event.Outcomes
	operatorFailures                    int64
	lastEvent, lastSuccess, lastFailure int64
}

// figures are in the order of schema.Standings.
func (s *standing) figures() [8]*int64 {
	return [...]*int64{&s.Events, &s.Succeeded, &s.Failed, &s.operatorFailures, &s.Warnings, &s.lastEvent, &s.lastSuccess, &s.lastFailure}
}

func readStanding(row clickhouse.Row) (s standing) {
	for i, figure := range s.figures() {
		*figure = row.Int(i)
	}
	return s
}

func standingOf(a *event.Activity) standing {
	s := standing{Outcomes: event.Outcomes{Events: 1}, lastEvent: a.Time}
	switch a.Outcome {
	case event.ActivitySucceeded:
		s.Succeeded, s.lastSuccess = 1, a.Time
	case event.ActivityWarning:
		s.Warnings = 1
	case event.ActivityFailed:
		if s.Failed, s.lastFailure = 1, a.Time; a.OperatorsFault {
			s.operatorFailures = 1
		}
	}
	return s
}

func (s *standing) add(other standing) {
	s.Events += other.Events
	s.Succeeded += other.Succeeded
	s.Failed += other.Failed
	s.Warnings += other.Warnings
	s.operatorFailures += other.operatorFailures
	s.lastEvent, s.lastSuccess, s.lastFailure = max(s.lastEvent, other.lastEvent), max(s.lastSuccess, other.lastSuccess), max(s.lastFailure, other.lastFailure)
}

func (s *standing) health() string {
	unrecovered := s.lastFailure > s.lastSuccess
	switch {
	case s.Events == 0:
		return event.Idle
	case unrecovered && (s.Failed >= s.Succeeded || s.Failed > 1 && time.Duration(s.lastFailure-s.lastSuccess) >= lastingFailure):
		return event.Failing
	case unrecovered || (s.Failed+s.Warnings)*tolerance > s.Events:
		return event.Degraded
	}
	return event.Healthy
}

func timeIfAny(nanos int64) *time.Time {
	if nanos == 0 {
		return nil
	}
	return new(time.Unix(0, nanos).UTC())
}
