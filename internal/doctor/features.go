package doctor

import (
	"context"
	"fmt"
	"time"
)

const (
	// Expiry tries again each minute, so this is past a restart of ClickHouse.
	expiryPatience = 10 * time.Minute
	// A backup that is made by hand or by cron is expected weekly.
	unscheduledBackupAge = 8 * day
)

// ExpiryState is how expiry has fared.
type ExpiryState struct {
	Failure      error
	FailingSince time.Time
	Shortage     error       // why --disk-keep-free cannot free its share
	DeletedEarly []time.Time // when it has deleted a day
}

// ExpiryCheck judges what state returns.
func ExpiryCheck(state func(context.Context) (ExpiryState, error)) Check {
	return Check{Name: "expiry", Title: "Expiry", Run: func(ctx context.Context) (outcome Outcome, _ error) {
		s, err := state(ctx)
		if failing := time.Since(s.FailingSince); s.Failure != nil && failing >= expiryPatience {
			outcome.Findings = append(outcome.Findings, Finding{
				Subject: "failing", Severity: Warning, Summary: "Expiry has been failing for " + Span(failing) + ".", Details: []string{s.Failure.Error()},
				Cause:  "Rows that are past retention are hidden but not deleted, so they keep their space.",
				Remedy: "Mend the error that `plimsoll doctor` shows. Expiry tries again by itself.",
			})
		}
		if s.Shortage != nil {
			outcome.Findings = append(outcome.Findings, Finding{
				Subject: "shortage", Severity: Warning, Summary: "The share of --disk-keep-free cannot be freed.", Details: []string{s.Shortage.Error()},
				Cause:  "Deleting the oldest days would not make enough room.",
				Remedy: "Remove what else is on the disk, or enlarge it.",
			})
		}
		days := 0
		for _, deleted := range s.DeletedEarly {
			if time.Since(deleted) < day {
				days++
			}
		}
		if days > 0 { // which the operator chose, so it is no finding
			outcome.Note = Count(days, "day") + " deleted early in the last 24 hours, for --disk-keep-free"
		}
		return outcome, err
	}}
}

// BackupState is how backups have fared.
type BackupState struct {
	Latest      time.Time     // zero without one
	Every       time.Duration // zero without a schedule
	HarmfulRule string        // a lifecycle rule of the latest one's bucket
}

// BackupCheck judges what state returns.
func BackupCheck(state func() BackupState) Check {
	started := time.Now()
	return Check{Name: "backups", Title: "Backups", Run: func(context.Context) (Outcome, error) {
		s := state()
		latest, every := s.Latest, s.Every
		finding, allowed := Finding{
			Severity: Warning, Summary: fmt.Sprintf("The latest backup is %s old.", Span(time.Since(latest))),
			Cause:  "Backups have been made of this server, and have stopped. What has arrived since would be lost with its disk.",
			Remedy: "Run `plimsoll backup`, and mend whatever should have. If none are wanted, give --health-ignore backups.",
		}, unscheduledBackupAge
		if every > 0 {
			allowed = 2*every + time.Hour
			finding.Cause = "The scheduled ones fail or cannot finish. What has arrived since would be lost with the server's disk."
			finding.Remedy = "`plimsoll jobs --scope server --kind backup` says why."
		}
		outcome := Outcome{Note: "the latest is " + Span(time.Since(latest)) + " old"}
		if latest.IsZero() {
			if outcome = Skip("none has been made"); every == 0 {
				return outcome, nil
			}
			latest, finding.Summary = started, "No scheduled backup has been completed."
		}
		if time.Since(latest) > allowed {
			outcome = Found(finding)
		}
		if s.HarmfulRule != "" {
			outcome.Findings = append(outcome.Findings, Finding{
				Subject: "lifecycle_rule", Severity: Warning, Summary: "A lifecycle rule of their bucket can destroy the backups.",
				Cause:  "Backups share files, so even the newest needs some of any age, but " + s.HarmfulRule + ".",
				Remedy: "Remove the rule, or narrow it to leave out the backups, and run `plimsoll backup`. --backup-keep deletes old ones safely.",
			})
		}
		return outcome, nil
	}}
}
