package control

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/redact"
)

const (
	flushEvery      = 5 * time.Second
	keptDays        = 90
	maxExampleBytes = 500
)

// Tally counts what each key sent. Counting never waits on the database.
type Tally struct {
	store                            *Store
	now                              func() time.Time
	accepted, acceptedBytes, refused *prometheus.CounterVec
	dropped                          *prometheus.CounterVec

	// flushing is held while counts pass from memory to the database, so that a report sees each once.
	flushing     sync.Mutex
	prunedBefore string

	counting sync.Mutex
	pending  map[Subject]Amount
	names    droppedNames
}

// Subject is what an Amount counts.
type Subject struct {
	Project event.ProjectID
	Day     string // YYYY-MM-DD in UTC
	Key     KeyID  // 0 for a source without keys, and for records refused after they were spooled
	Signal  string
	Reason  string // empty for accepted records
}

// Amount is how much of a Subject arrived.
type Amount struct {
	Records, Bytes int64
	Example        string // of the latest refusal
	Last           time.Time
}

func (a Amount) plus(later Amount) Amount {
	later.Records += a.Records
	later.Bytes += a.Bytes
	return later
}

// NewTally returns a tally that also counts in metrics, which may be nil.
func NewTally(store *Store, metrics prometheus.Registerer) *Tally {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		options := prometheus.CounterOpts{Name: "plimsoll_intake_" + name, Help: help}
		return promauto.With(metrics).NewCounterVec(options, append([]string{"project", "signal"}, labels...))
	}
	return &Tally{
		store:         store,
		now:           time.Now,
		accepted:      counter("accepted_records_total", "Records acknowledged."),
		acceptedBytes: counter("accepted_bytes_total", "Bytes of acknowledged requests, decompressed."),
		refused:       counter("refused_records_total", "Records refused, by reason.", "reason"),
		dropped:       counter("dropped_records_total", "Acknowledged records that were left out on purpose, by reason.", "reason"),
		pending:       map[Subject]Amount{},
	}
}

// Accepted counts records that were acknowledged.
func (t *Tally) Accepted(project event.ProjectID, key KeyID, signal event.Signal, records, bytes int) {
	label := strconv.Itoa(int(project))
	t.accepted.WithLabelValues(label, signal.String()).Add(float64(records))
	t.acceptedBytes.WithLabelValues(label, signal.String()).Add(float64(bytes))
	t.add(Subject{Project: project, Key: key, Signal: signal.String()}, Amount{Records: int64(records), Bytes: int64(bytes)})
}

// Refused counts records that were not stored. reason is one of a fixed few; example may quote the sender.
func (t *Tally) Refused(project event.ProjectID, key KeyID, signal event.Signal, reason string, records int, example string) {
	t.refused.WithLabelValues(strconv.Itoa(int(project)), signal.String(), reason).Add(float64(records))
	t.add(Subject{Project: project, Key: key, Signal: signal.String(), Reason: reason},
		Amount{Records: int64(records), Example: storableExample(example)})
}

// droppedPrefix begins the stored reason of records that a pipeline left out.
const droppedPrefix = "pipeline:"

// Dropped counts acknowledged records that a pipeline or a protocol left out.
func (t *Tally) Dropped(project event.ProjectID, key KeyID, signal event.Signal, reason string, records int) {
	t.dropped.WithLabelValues(strconv.Itoa(int(project)), signal.String(), reason).Add(float64(records))
	t.add(Subject{Project: project, Key: key, Signal: signal.String(), Reason: droppedPrefix + reason}, Amount{Records: int64(records)})
}

// Outcome says whether s counts records that were accepted, refused or dropped, and why.
func (s Subject) Outcome() (outcome, reason string) {
	switch reason, dropped := strings.CutPrefix(s.Reason, droppedPrefix); {
	case dropped:
		return "dropped", reason
	case reason != "":
		return "refused", reason
	}
	return "accepted", ""
}

// storableExample redacts before it cuts, since part of a secret would no longer be recognised.
func storableExample(example string) string {
	var scratch []byte
	redacted := redact.Text([]byte(example), &scratch)
	cut := string(redacted[:min(len(redacted), maxExampleBytes)])
	return strings.ToValidUTF8(strings.ReplaceAll(cut, "\x00", "\uFFFD"), "\uFFFD")
}

func (t *Tally) add(subject Subject, amount Amount) {
	amount.Last = fromUnix(t.now().Unix())
	subject.Day = amount.Last.Format(time.DateOnly)
	t.counting.Lock()
	defer t.counting.Unlock()
	t.pending[subject] = t.pending[subject].plus(amount)
}

// Run writes the counts to the database every few seconds, and once more when ctx ends.
func (t *Tally) Run(ctx context.Context) error {
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	lasting := context.WithoutCancel(ctx)
	for {
		select {
		case <-ctx.Done():
			return t.Flush(lasting)
		case <-ticker.C:
			if err := t.Flush(lasting); err != nil {
				slog.WarnContext(ctx, "intake counts stay in memory for now", "error", err)
			}
		}
	}
}

// Flush writes the counts to the database now.
func (t *Tally) Flush(ctx context.Context) error {
	t.flushing.Lock()
	defer t.flushing.Unlock()
	t.counting.Lock()
	taken := t.pending
	t.pending = map[Subject]Amount{}
	t.counting.Unlock()

	oldest := t.firstOfLastDays(keptDays)
	if len(taken) == 0 && oldest == t.prunedBefore {
		return nil
	}
	if err := t.store.write(ctx, func(q *rows.Queries) error { return t.saveLocked(ctx, q, taken, oldest) }); err != nil {
		t.putBack(taken)
		return fmt.Errorf("save intake counts: %w", err)
	}
	t.prunedBefore = oldest
	return nil
}

func (t *Tally) saveLocked(ctx context.Context, q *rows.Queries, counts map[Subject]Amount, oldest string) error {
	for subject, amount := range counts {
		if err := q.AddIntakeCount(ctx, rows.AddIntakeCountParams{
			ProjectID: int64(subject.Project), Day: subject.Day, KeyID: int64(subject.Key), Signal: subject.Signal, Reason: subject.Reason,
			Records: amount.Records, Bytes: amount.Bytes, Example: amount.Example, LastAt: amount.Last.Unix(),
		}); err != nil {
			return err
		}
	}
	if oldest == t.prunedBefore {
		return nil
	}
	return q.PruneIntakeCounts(ctx, oldest)
}

func (t *Tally) putBack(taken map[Subject]Amount) {
	t.counting.Lock()
	defer t.counting.Unlock()
	for subject, later := range t.pending {
		taken[subject] = taken[subject].plus(later)
	}
	t.pending = taken
}

func (t *Tally) firstOfLastDays(days int) string {
	return t.now().UTC().AddDate(0, 0, 1-days).Format(time.DateOnly)
}
