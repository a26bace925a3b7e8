package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	costlyEvery = 10
	// The checks that read ClickHouse share this, so that a sick one cannot hold up the others' alerts.
	readingTime = 45 * time.Second
)

// Config is what a Doctor depends on.
type Config struct {
	Store   *control.Store
	Jobs    *jobs.Runner
	Spool   *spool.Spool
	Nodes   *nodes.Nodes
	Cluster *clickhouse.Cluster
	Account string          // the admin's name
	Ready   <-chan struct{} // closed once ClickHouse is migrated
	Folders Folders
	Metrics prometheus.Registerer

	Every  time.Duration // between two rounds in the background
	Ignore []string      // the names of checks that do not run
	More   []Check       // those of other features
	// PrivateJobs are the kinds whose failure concerns only whoever ordered them.
	PrivateJobs []string
}

// Folders are where the server keeps its files.
type Folders struct {
	Data, Spool string
	Engine      string // empty with a ClickHouse server
}

// Doctor runs the checks, and keeps their latest report.
type Doctor struct {
	config   Config
	limits   limits
	system   *system
	checks   []Check
	findings *prometheus.GaugeVec
	latest   atomic.Pointer[HealthReport]
	suspects sightings // of orphaned parts

	// turn is held for a round, and guards what follows and all that the checks remember.
	turn      chan struct{}
	results   map[string]CheckResult
	found     map[string][]Finding // by check; kept while it cannot run
	denied    map[string][]string  // the system tables of checks that lacked a grant
	memory    memory
	lastWhole time.Time // when the latest round of all checks began
}

// Open starts nothing; see Run.
func Open(ctx context.Context, config Config) (*Doctor, error) {
	d := &Doctor{
		config: config, limits: defaultLimits, system: newSystem(config.Cluster), turn: make(chan struct{}, 1),
		results: map[string]CheckResult{}, found: map[string][]Finding{}, denied: map[string][]string{},
		findings: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "plimsoll_health_findings", Help: "What the latest run of each check of the server's health found.",
		}, []string{"check", "severity"}),
	}
	d.checks = slices.Concat(d.ownChecks(), config.More, []Check{{Name: "checks", Title: "Checks that cannot run", Run: d.checkChecks}})
	var names []string
	for _, check := range d.checks {
		names = append(names, check.Name)
	}
	for _, name := range config.Ignore {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("--health-ignore: no check is named %q; there are %s", name, strings.Join(names, ", "))
		}
	}
	if err := d.recall(ctx); err != nil {
		return nil, err
	}
	nodes.Handle(config.Nodes, ownFindingsCall, d.ownFindings)
	config.Jobs.Register(jobs.Kind{Name: quarantineJob, Title: "Move orphaned parts aside", Run: d.quarantine, Cancel: jobs.AnyTime})
	return d, config.Metrics.Register(d.findings)
}

func (d *Doctor) ownChecks() []Check {
	return []Check{
		{Name: reachability, Title: "ClickHouse answers", Run: d.checkClickHouse},
		{Name: "shards", Title: "Missing shards and replicas", Run: d.checkShards},
		{Name: "spool", Title: "Spool backlog", Run: d.spoolCheck()},
		d.config.Folders.asideCheck(),
		{Name: "disk", Title: "Disk space", Run: d.checkOwnDisks},
		{Name: "clickhouse-disks", Title: "Disk space of the ClickHouse server", Reads: []string{"disks"}, Run: d.checkServerDisks},
		{Name: "cancelled-queries", Title: "Cancelled queries that still run", Reads: []string{"processes"}, Run: d.checkCancelledQueries},
		{Name: "long-queries", Title: "Queries of over an hour", Reads: []string{"processes"}, Run: d.checkLongQueries},
		{Name: "mutations", Title: "Stuck mutations", Reads: []string{"mutations", "merges"}, Run: d.checkMutations},
		{Name: "too-many-parts", Title: "Too many parts", Costly: true, Reads: []string{"parts"}, Run: d.checkPartCounts},
		{Name: "inactive-parts", Title: "Inactive parts that stay", Costly: true, Reads: []string{"parts"}, Run: d.inactivePartsCheck()},
		{Name: "detached-parts", Title: "Detached and broken parts", Costly: true, Reads: []string{"detached_parts"}, Run: d.checkDetachedParts},
		{Name: "untracked-space", Title: "Space that ClickHouse does not track", Costly: true, Reads: []string{"disks", "parts", "processes"}, Run: d.checkUntracked},
		d.config.Folders.quarantineCheck(),
		{Name: "read-only-replicas", Title: "Read-only replicas and Keeper", Reads: []string{"replicas"}, Run: d.checkReplicas},
		{Name: "replicas-apart", Title: "Replicas that have drifted apart", Costly: true, Reads: []string{"replicas", "parts", "disks"}, Run: d.checkDrift},
		{Name: "nodes", Title: "The other nodes", Run: d.checkNodes},
		{Name: "jobs", Title: "Failed jobs", Run: d.checkJobs},
	}
}

// Run checks in the background, while this node leads, until ctx ends. The first round waits too, which leaves a start to itself.
func (d *Doctor) Run(ctx context.Context) {
	defer d.system.close()
	d.config.Nodes.Lead(ctx, d.watch)
}

func (d *Doctor) watch(ctx context.Context) {
	if d.config.Nodes.Shared() {
		defer d.findings.Reset()
		for retry := (spool.Retry{}); ctx.Err() == nil; {
			err := d.takeOver(ctx)
			if err == nil {
				break
			}
			retry.Wait(ctx, slog.Default(), "could not read what is known of the server's health", err)
		}
	}
	for round, tick := 0, time.Tick(d.config.Every); ; round++ {
		select {
		case <-tick:
			_, _ = d.examine(ctx, round%costlyEvery == 0) // fails only when ctx has ended
		case <-ctx.Done():
			return
		}
	}
}

// Latest returns the last report, or makes the first.
func (d *Doctor) Latest(ctx context.Context) (HealthReport, error) {
	if report := d.latest.Load(); report != nil {
		return *report, nil
	}
	return d.Examine(ctx)
}

// Examine runs every check now. Callers that wait together share a round.
func (d *Doctor) Examine(ctx context.Context) (HealthReport, error) { return d.examine(ctx, true) }

func (d *Doctor) examine(ctx context.Context, whole bool) (HealthReport, error) {
	asked := time.Now()
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return HealthReport{}, ctx.Err()
	}
	if d.lastWhole.After(asked) {
		return *d.latest.Load(), nil
	}
	began := time.Now()
	reading, cancel := context.WithTimeout(ctx, readingTime)
	defer cancel()
	for _, check := range d.checks {
		if check.Costly && !whole && d.isQuiet(check) {
			continue
		}
		outcome, err := d.run(ctx, reading, check)
		if ctx.Err() != nil { // a caller that left says nothing of the server
			return HealthReport{}, ctx.Err()
		}
		d.note(check, outcome, err)
	}
	report := d.publish()
	if whole {
		d.lastWhole = began
	}
	if err := d.tell(context.WithoutCancel(ctx), time.Now()); err != nil {
		slog.ErrorContext(ctx, "could not store the alerts about the server's health; the next round tries again", "cause", err)
	}
	return report, nil
}

// isQuiet reports whether a check last ran and found nothing, and no alert of it waits to be resolved.
func (d *Doctor) isQuiet(check Check) bool {
	state := d.results[check.Name].State
	return (state == OK || state == Skipped) && !slices.ContainsFunc(d.memory.Alerts, func(a alert) bool { return a.Finding.Check == check.Name })
}

var errNeedsClickHouse = errors.New("it needs ClickHouse")

func (d *Doctor) run(ctx, reading context.Context, check Check) (Outcome, error) {
	switch {
	case slices.Contains(d.config.Ignore, check.Name):
		return Skip("ignored by --health-ignore"), nil
	case len(check.Reads) == 0:
		return check.Run(ctx)
	case !d.isReady() || len(d.found[reachability]) > 0:
		return Outcome{}, errNeedsClickHouse
	}
	return check.Run(reading)
}

func (d *Doctor) isReady() bool {
	select {
	case <-d.config.Ready:
		return true
	default:
		return false
	}
}

func (d *Doctor) note(check Check, outcome Outcome, err error) {
	now := time.Now().UTC()
	delete(d.denied, check.Name)
	if err != nil {
		result := CheckResult{Name: check.Name, Title: check.Title, State: Unknown, Note: err.Error(), Checked: now}
		if errors.Is(err, clickhouse.ErrDenied) && len(check.Reads) > 0 {
			d.denied[check.Name] = check.Reads
			result.Note = "it needs the grant SELECT ON system." + strings.Join(check.Reads, " and system.")
		}
		d.results[check.Name] = result
		return
	}
	d.results[check.Name] = check.result(outcome, now)
	for i, f := range outcome.Findings {
		if earlier := slices.IndexFunc(d.found[check.Name], f.isSame); earlier >= 0 {
			outcome.Findings[i].Since = d.found[check.Name][earlier].Since
		}
	}
	d.found[check.Name] = outcome.Findings
}

func (f Finding) isSame(other Finding) bool {
	return f.Check == other.Check && f.Subject == other.Subject
}

func (d *Doctor) publish() HealthReport {
	var (
		results  []CheckResult
		findings []Finding
	)
	for _, check := range d.checks {
		results, findings = append(results, d.results[check.Name]), append(findings, d.found[check.Name]...)
		counts := map[State]float64{Warning: 0, Critical: 0}
		for _, f := range d.found[check.Name] {
			counts[f.Severity]++
		}
		for severity, count := range counts {
			d.findings.WithLabelValues(check.Name, string(severity)).Set(count)
		}
	}
	report := newReport(results, findings)
	d.latest.Store(&report)
	return report
}

// checkChecks keeps a check that cannot see from passing for one that sees nothing.
func (d *Doctor) checkChecks(context.Context) (outcome Outcome, _ error) {
	var failed, blind, grants []string
	for _, check := range d.checks {
		switch result := d.results[check.Name]; {
		case result.State != Unknown:
		case result.Note == errNeedsClickHouse.Error():
			// Whether they lack a grant cannot be told now, and the outage has a finding of its own.
			// Errors that nobody has heard of yet were probably its beginning, in the middle of a round.
			return Outcome{Findings: slices.DeleteFunc(slices.Clone(d.found["checks"]), func(f Finding) bool {
				return f.Subject == "errors" && !slices.ContainsFunc(d.memory.Alerts, func(a alert) bool { return a.Finding.isSame(f) })
			})}, nil
		case d.denied[check.Name] != nil:
			blind = append(blind, check.Name+": "+result.Note)
		default:
			failed = append(failed, check.Name+": "+result.Note)
		}
	}
	for _, table := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(d.denied))...)))) {
		grants = append(grants, fmt.Sprintf("GRANT SELECT ON system.%s TO %s;", table, d.config.Account))
	}
	outcome.Findings = slices.Concat(foundIf(Finding{
		Subject: "grants", Severity: Warning, Details: blind,
		Summary: Count(len(blind), "check") + " cannot run for lack of a grant.",
		Cause:   "The account of --clickhouse may not read some system tables, so trouble that shows there would go unnoticed.",
		Remedy:  "Have an administrator of ClickHouse run `" + strings.Join(grants, " ") + "`",
	}).Findings, foundIf(Finding{
		Subject: "errors", Severity: Warning, Details: failed,
		Summary: Count(len(failed), "check") + " failed to run.",
		Cause:   "What they look for would go unnoticed. An overloaded ClickHouse or a failing disk is the usual reason.",
		Remedy:  "Run `plimsoll doctor` for the error of each, and mend the other findings first.",
	}).Findings)
	return outcome, nil
}
