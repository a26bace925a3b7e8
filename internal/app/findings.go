package app

import (
	"cmp"
	"context"

	"github.com/plimsoll/plimsoll/internal/doctor"
)

// featureChecks put what other features know of their own state before the doctor.
func (s *server) featureChecks() []doctor.Check {
	return []doctor.Check{
		{Name: "s3", Title: "The S3 tier and its bucket", Run: s.checkBucket},
		{Name: "left-events", Title: "Events left behind by a move", Run: s.checkLeftEvents},
		doctor.ExpiryCheck(s.expiryState),
		doctor.BackupCheck(s.backupState),
	}
}

func (s *server) expiryState(ctx context.Context) (doctor.ExpiryState, error) {
	own := s.expiry.State()
	state := doctor.ExpiryState{Failure: own.Failure, FailingSince: own.FailingSince, Shortage: own.Shortage}
	deletions, err := s.store.EarlyDeletions(ctx)
	for _, deletion := range deletions {
		state.DeletedEarly = append(state.DeletedEarly, deletion.Time)
	}
	return state, err
}

func (s *server) backupState() doctor.BackupState {
	latest, at := s.backups.Latest()
	state := doctor.BackupState{Latest: latest, HarmfulRule: at.HarmfulRule}
	if schedule := s.backups.Schedule(); schedule.Destination != "" {
		state.Every = schedule.Every
	}
	return state
}

var bucketSummaries = map[string]string{
	"unreachable":      "The bucket does not answer.",
	"wrong_bucket":     "The bucket is not the one that has this server's parts.",
	"taken_over":       "Another server uses the same place in the bucket.",
	"objects_missing":  "Objects are missing from the bucket.",
	"lifecycle_rule":   "A lifecycle rule of the bucket can corrupt parts.",
	"rules_unreadable": "The bucket's lifecycle rules cannot be read.",
	"versioned":        "The bucket keeps old versions of objects.",
	"misconfigured":    "ClickHouse lacks the storage configuration for the bucket.",
	"moves_failing":    "Parts cannot be moved to the bucket.",
}

func (s *server) checkBucket(context.Context) (outcome doctor.Outcome, _ error) {
	if s.storage.tiering == nil {
		return doctor.Skip("there is no bucket"), nil
	}
	for _, problem := range s.tiers.Problems() {
		finding := doctor.Finding{Subject: problem.Code, Severity: doctor.Warning, Cause: problem.Cause, Remedy: problem.Remedy}
		finding.Summary = cmp.Or(bucketSummaries[problem.Code], "The S3 tier needs attention.")
		if problem.Severe {
			finding.Severity = doctor.Critical
		}
		outcome.Findings = append(outcome.Findings, finding)
	}
	return outcome, nil
}
