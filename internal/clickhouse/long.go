package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/ClickHouse/ch-go"

	"github.com/plimsoll/plimsoll/internal/clock"
)

const (
	firstLookDelay = 50 * time.Millisecond
	lastLookDelay  = 2 * time.Second
	// By default ClickHouse writes its query log every 7.5 seconds.
	queryLogDelay = 10 * time.Second
)

// ErrKilled reports a mutation that is gone without having completed.
var ErrKilled = errors.New("the mutation was killed in ClickHouse")

// Long names a statement that may run for hours, and by which it is found again.
type Long struct {
	QueryID string `json:"query_id"`
	// Mutation marks an ALTER … DELETE or UPDATE, which outlives its connection. Its SQL must end with its condition.
	Mutation bool `json:"mutation,omitempty"`
	// Confidential leaves no record of a mutation that has ended, in its table's folder or the query log.
	Confidential bool `json:"confidential,omitempty"`
}

// Fate is what has become of a long statement.
type Fate string

// The fates.
const (
	NotFound  Fate = "not_found"
	Running   Fate = "running"
	Completed Fate = "completed"
	Failed    Fate = "failed"
)

// Sighting is what the system tables say of a long statement.
type Sighting struct {
	Fate      Fate
	Share     float64 // of the rows that a running query expects to read
	PartsLeft int64   // of a running mutation
	Failure   error

	mayBeLogged bool // it is not found, but there is a query log that may be behind
}

// RunLong runs a statement to its end, and tells watch whenever it has been seen running. A mutation has ended once every
// one of Replicas has done it. One that fails is killed, since ClickHouse would retry it for ever and hold up all that follow.
// After a transient error, Follow tells whether it goes on.
func (s *Shard) RunLong(ctx context.Context, long Long, statement Statement, watch func(Sighting)) error {
	if long.Mutation { // system.mutations has no query ids
		statement.SQL += " AND " + statement.Parameters.Text(long.QueryID) + " != ''"
	}
	err := s.hold(ctx, long, statement, watch)
	if !long.Mutation || err != nil && !isUnfinished(err) {
		return err
	}
	// A server that shuts down stops waiting for a mutation without an error, so the table has the last word.
	if seen, lookErr := s.lookAtMutation(ctx, long); lookErr != nil || seen.Fate == NotFound {
		return cmp.Or(lookErr, causeOfMutation(err))
	}
	seen, err := s.Follow(ctx, long, watch)
	if err == nil && seen.Fate == NotFound {
		err = ErrKilled
	}
	return cmp.Or(err, seen.Failure)
}

// RunLong runs a statement on this server alone.
func (a *Admin) RunLong(ctx context.Context, long Long, statement Statement, watch func(Sighting)) error {
	return (&Shard{Admin: a, Replicas: []*Admin{a}}).RunLong(ctx, long, statement, watch)
}

// hold keeps the statement's connection open, since ClickHouse cancels a query whose client has left.
func (s *Shard) hold(ctx context.Context, long Long, statement Statement, watch func(Sighting)) error {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watching, stop := context.WithCancel(ctx)
	defer stop()
	watcher.Go(func() {
		for delay := firstLookDelay; pause(watching, &delay) == nil; {
			if seen, err := s.sight(ctx, long, (*Admin).lookAtPresent); err == nil && seen.Fate == Running {
				watch(seen)
			}
		}
	})
	query := statement.query(long.QueryID, func(Row) error { return nil })
	if long.Mutation && long.Confidential {
		query.Settings = append(query.Settings, ch.SettingInt("log_queries", 0))
	}
	if long.Mutation && s.Replicated {
		// ClickHouse refuses subqueries for fear that replicas differ. Whoever mutates gives each the same tables first.
		query.Settings = append(query.Settings, ch.SettingInt("mutations_sync", 2), ch.SettingInt("allow_nondeterministic_mutations", 1))
	}
	return s.long.do(ctx, query)
}

// Follow waits for a statement that was lost sight of. One that its lost connection ended is NotFound.
func (s *Shard) Follow(ctx context.Context, long Long, watch func(Sighting)) (Sighting, error) {
	for delay, lastSeen := firstLookDelay, time.Now(); ; {
		seen, err := s.Look(ctx, long)
		switch {
		case err != nil:
			return seen, err
		case seen.Fate == Running:
			watch(seen)
			lastSeen = time.Now()
		case long.Mutation && (seen.Fate == Failed || seen.Fate == Completed && long.Confidential):
			return seen, s.kill(ctx, long)
		case !seen.mayBeLogged || time.Since(lastSeen) > queryLogDelay:
			return seen, nil
		}
		if err := pause(ctx, &delay); err != nil {
			return seen, err
		}
	}
}

// Stop kills a statement, and returns once it has gone. What it has done so far stays.
func (s *Shard) Stop(ctx context.Context, long Long) error {
	for delay := firstLookDelay; ; {
		if err := s.kill(ctx, long); err != nil {
			return err
		}
		if seen, err := s.sight(ctx, long, (*Admin).lookOrKnock); err != nil || seen.Fate != Running {
			return err
		}
		if err := pause(ctx, &delay); err != nil {
			return err
		}
	}
}

// kill removes the record of a mutation that is done.
func (s *Shard) kill(ctx context.Context, long Long) (err error) {
	kill := Statement{Name: "job-kill"}
	id := kill.Parameters.Text(long.QueryID)
	if kill.SQL = "KILL QUERY WHERE query_id = " + id; long.Mutation {
		kill.SQL = fmt.Sprintf("KILL MUTATION WHERE database = %s AND position(command, %s) > 0", kill.Parameters.Text(s.endpoint.Database), id)
	}
	for _, replica := range s.Replicas {
		err = cmp.Or(err, unlessHidden(replica.Exec(ctx, kill)))
	}
	return err
}

// Look asks every replica once. A table that is Hidden counts as empty.
func (s *Shard) Look(ctx context.Context, long Long) (Sighting, error) {
	return s.sight(ctx, long, (*Admin).look)
}

// sight makes one of what the replicas say. A query runs on one of them, and a mutation on all.
func (s *Shard) sight(ctx context.Context, long Long, look func(*Admin, context.Context, Long) (Sighting, error)) (Sighting, error) {
	all, unaware := Sighting{Fate: NotFound}, false
	weight := func(fate Fate) int { return slices.Index([]Fate{NotFound, Completed, Running, Failed}, fate) }
	for _, replica := range s.Replicas {
		seen, err := look(replica, ctx, long)
		if err != nil {
			return seen, err
		}
		unaware = unaware || seen.Fate == NotFound
		if weight(seen.Fate) > weight(all.Fate) || seen.Fate == all.Fate && (seen.PartsLeft > all.PartsLeft || seen.mayBeLogged) {
			all = seen
		}
	}
	if long.Mutation && all.Fate == Completed && unaware { // a replica has yet to hear of it
		all.Fate = Running
	}
	return all, nil
}

func (a *Admin) look(ctx context.Context, long Long) (Sighting, error) {
	seen, err := a.lookOrKnock(ctx, long)
	if err != nil || seen.Fate != NotFound || long.Mutation { // the log knows only who waited for a mutation
		return seen, err
	}
	s := Statement{Name: "job-look"}
	s.SQL = fmt.Sprintf(`SELECT toInt64(exception_code), exception FROM system.query_log
		WHERE event_date >= today() - %d AND query_id = %s AND type != 'QueryStart' ORDER BY event_time_microseconds DESC LIMIT 1`,
		longTimeout/(24*time.Hour), s.Parameters.Text(long.QueryID))
	seen.mayBeLogged = true
	err = a.Query(ctx, s, func(row Row) error {
		switch code := int(row.Int(0)); code {
		case 0:
			seen = Sighting{Fate: Completed}
		case 32, 209, 210, 236, 394, 735: // ATTEMPT_TO_READ_AFTER_EOF, SOCKET_TIMEOUT, NETWORK_ERROR, ABORTED, QUERY_WAS_CANCELLED…
			seen = Sighting{Fate: NotFound}
		default:
			seen = Sighting{Fate: Failed, Failure: exceptionIn(string(row.Text(1)), code)}
		}
		return nil
	})
	seen.mayBeLogged = seen.mayBeLogged && err == nil
	return seen, unlessHidden(err)
}

// lookOrKnock needs no grant: ClickHouse runs one query of an id at a time.
func (a *Admin) lookOrKnock(ctx context.Context, long Long) (Sighting, error) {
	seen, err := a.lookAtPresent(ctx, long)
	if !Hidden(err) {
		return seen, err
	}
	knock := Statement{SQL: "SELECT 1"}.query(long.QueryID, func(Row) error { return nil })
	knock.Settings = append(knock.Settings, ch.SettingInt("log_queries", 0))
	if err = a.do(ctx, knock); errors.Is(err, ErrStillRunning) {
		return Sighting{Fate: Running}, nil
	}
	return seen, err
}

func (a *Admin) lookAtPresent(ctx context.Context, long Long) (Sighting, error) {
	if long.Mutation {
		if seen, err := a.lookAtMutation(ctx, long); err != nil || seen.Fate != NotFound {
			return seen, err
		}
	}
	seen, s := Sighting{Fate: NotFound}, Statement{Name: "job-look"}
	s.SQL = "SELECT read_rows, total_rows_approx FROM system.processes WHERE query_id = " + s.Parameters.Text(long.QueryID)
	err := a.Query(ctx, s, func(row Row) error {
		if seen.Fate = Running; row.Int(1) > 0 {
			seen.Share = min(1, float64(row.Int(0))/float64(row.Int(1)))
		}
		return nil
	})
	return seen, err
}

func (a *Admin) lookAtMutation(ctx context.Context, long Long) (Sighting, error) {
	s := Statement{Name: "job-look"}
	s.SQL = fmt.Sprintf(`SELECT count(), countIf(NOT is_done), sum(parts_to_do), maxIf(latest_fail_reason, NOT is_done) FROM system.mutations
		WHERE database = %s AND position(command, %s) > 0`, s.Parameters.Text(a.endpoint.Database), s.Parameters.Text(long.QueryID))
	seen := Sighting{Fate: NotFound}
	err := a.Query(ctx, s, func(row Row) error {
		switch reason := string(row.Text(3)); {
		case reason != "":
			seen = Sighting{Fate: Failed, Failure: exceptionIn(reason, codeUnfinished)}
		case row.Int(1) > 0:
			seen = Sighting{Fate: Running, PartsLeft: row.Int(2)}
		case row.Int(0) > 0:
			seen.Fate = Completed
		}
		return nil
	})
	return seen, unlessHidden(err)
}

// codeUnfinished is that of whoever waited for a mutation that failed or was killed.
const codeUnfinished = 341

func isUnfinished(err error) bool {
	exception, is := errors.AsType[*Exception](err)
	return is && exception.Code == codeUnfinished
}

func causeOfMutation(err error) error {
	exception, is := errors.AsType[*Exception](err)
	if !is {
		return err
	}
	if cause := exceptionIn(exception.Message, codeUnfinished); cause.Code != codeUnfinished {
		return cause
	}
	return fmt.Errorf("%w: %s", ErrKilled, exception.Message)
}

var codeInMessage = regexp.MustCompile(`(?s)Code: (\d+)\. .*\(([A-Z_]+)\)`)

// exceptionIn reads a failure that ClickHouse keeps only as text.
func exceptionIn(message string, defaultCode int) *Exception {
	exception := &Exception{Code: defaultCode, Message: message}
	if found := codeInMessage.FindStringSubmatch(message); found != nil {
		exception.Code, _ = strconv.Atoi(found[1]) // digits alone
		exception.Name = found[2]
	}
	return exception
}

func unlessHidden(err error) error {
	if Hidden(err) {
		return nil
	}
	return err
}

// pause waits for delay, and doubles it.
func pause(ctx context.Context, delay *time.Duration) error {
	err := clock.Sleep(ctx, *delay)
	*delay = min(2**delay, lastLookDelay)
	return err
}
