package control

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
)

// tracker is a project whose issues are worked on by an admin.
type tracker struct {
	*Store
	by    Triager
	ctx   context.Context
	batch uint64
}

func newTracker(t testing.TB) *tracker { return trackerAt(t, storetest.Location(t)) }

func trackerAt(t testing.TB, location string) *tracker {
	store := must(Open(t.Context(), location))
	t.Cleanup(func() { check(store.Close()) })
	must(store.Bootstrap(t.Context(), "key", "admin"))
	project, _ := store.Project(1)
	return &tracker{store, Triager{project, "Admin", Grants{{Owner{project.Organisation, 0}, Admin, nil}}}, t.Context(), 9 << 32}
}

func fingerprintOf(n int) (fingerprint [16]byte) {
	binary.BigEndian.PutUint64(fingerprint[:], uint64(n+1)*0x9e3779b97f4a7c15)
	return fingerprint
}

func inShop() Heading { return Heading{Service: "shop", Title: "Error: no invoice"} }

func (k *tracker) next() *BatchCounts {
	k.batch++
	return &BatchCounts{Batch: k.batch}
}

// see counts events of the nth fingerprint in a batch, and returns their issue. Their time is now unless they have one.
func (k *tracker) see(n int, events ...Occurrence) Issue {
	counts := k.next()
	for _, e := range events {
		if e.Time == 0 {
			e.Time = time.Now().UnixNano()
		}
		counts.Add(1, fingerprintOf(n), e, inShop)
	}
	check(k.CountIssues(k.ctx, counts))
	return must(k.Issue(k.ctx, k.by, must(k.IssueOf(k.ctx, 1, fingerprintOf(n)))))
}

func (k *tracker) change(issue Issue, change IssueChange) Issue {
	return must(k.ChangeIssues(k.ctx, k.by, []IssueID{issue.ID}, change))[0]
}

func (k *tracker) trail(issue Issue) (kinds []string) {
	for _, a := range must(k.IssueActivity(k.ctx, issue)) {
		kinds = append(kinds, fmt.Sprintf("%s:%s", a.Kind, a.Text))
	}
	return kinds
}

func same[Value any](t *testing.T, what string, got, want Value) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestFiguresDoNotDependOnTheOrderOfArrival(t *testing.T) {
	k := newTracker(t)
	events := []Occurrence{
		{Time: 20, Release: "b", Environment: "staging", Level: "warn", User: []byte("1")},
		{Time: 10, Release: "a", Environment: "prod\n\"", Level: "info", User: []byte("2")},
		{Time: 30, Release: "c", Environment: "prod\n\"", Level: "fatal", User: []byte("1"), Unhandled: true},
	}
	want := k.see(0, events...).Occurrences
	same(t, "figures", []any{want.Count, want.FirstSeen, want.LastSeen, want.FirstRelease, want.LastRelease, want.Level, want.Users(), want.EnvironmentNames()},
		[]any{int64(3), int64(10), int64(30), "a", "c", "fatal", int64(2), []string{"prod\n\"", "staging"}})
	for first := range events {
		k.see(1+first, events[first])
		k.see(1+first, events[(first+2)%3])
		same(t, "one at a time", k.see(1+first, events[(first+1)%3]).Occurrences, want)
	}
	same(t, "the last release after an event without one", k.see(0, Occurrence{}).LastRelease, "c")
}

func TestUsersAreExactWhileFewAndThenClose(t *testing.T) {
	k := newTracker(t)
	for n, users := range []int{511, 5000, 100_000} {
		var events []Occurrence
		for user := range users {
			events = append(events, Occurrence{User: fmt.Append(nil, user)})
		}
		k.see(n, events[:users*2/3]...)
		issue := k.see(n, events[users/3:]...)
		if off := math.Abs(float64(issue.Users())/float64(users) - 1); off > 0.14 || users < maxUserHashes && off != 0 {
			t.Errorf("%d users count as %d", users, issue.Users())
		}
	}
}

func TestOnlyAnEventAfterTheResolveReopens(t *testing.T) {
	k := newTracker(t)
	issue := k.change(k.see(0, Occurrence{}), IssueChange{Status: Resolved})
	late := k.see(0, Occurrence{Time: time.Now().Add(-time.Second).UnixNano()})
	same(t, "after a late event", []any{late.Status, late.Count}, []any{Resolved, int64(2)})
	back := k.see(0, Occurrence{Release: "7"})
	same(t, "after a new one", []any{back.Status, back.Regressed}, []any{Unresolved, true})
	k.change(issue, IssueChange{Status: Ignored})
	k.change(issue, IssueChange{Status: Ignored})
	quiet := k.see(0, Occurrence{})
	same(t, "once ignored", []any{quiet.Status, quiet.Regressed, quiet.Count}, []any{Ignored, false, int64(4)})
	same(t, "the trail", k.trail(issue), []string{"resolved:", "regressed:7", "ignored:"})
}

func TestOnlyALaterReleaseReopens(t *testing.T) {
	for _, c := range []struct {
		known   []string // in order of appearance, in another issue
		current string
		quiet   []string
		reopens string
	}{
		{[]string{"shop@1.9.0", "shop@1.10.0", "shop@1.2.0"}, "shop@1.10.0", []string{"", "shop@1.10.0", "shop@1.9.0", "shop@1.9.1", "shop@1.10.0-rc.1"}, "shop@1.11.0"},
		{[]string{"ffe3a1", "9234567"}, "9234567", []string{"ffe3a1", "9234567"}, "1234567"},
		{[]string{"1.0+45"}, "1.0+45", []string{"1.0+45"}, "1.0+46"},
		{[]string{"2027.01.02.1"}, "2027.01.02.1", []string{"2026.12.31.4"}, "2027.01.02.2"},
		{nil, "", nil, ""},
	} {
		k := newTracker(t)
		for _, release := range c.known {
			k.see(1, Occurrence{Release: release})
		}
		issue := k.change(k.see(0, Occurrence{}), IssueChange{Status: Resolved, InNextRelease: true})
		same(t, "the current release", issue.ResolvedIn, c.current)
		for _, release := range c.quiet {
			same(t, "after "+release, k.see(0, Occurrence{Release: release}).Status, Resolved)
		}
		same(t, "after "+c.reopens, k.see(0, Occurrence{Release: c.reopens}, Occurrence{Release: c.current}).Regressed, true)
	}
}

func TestAReleaseFromAClockThatIsAheadIsStillAnOldOne(t *testing.T) {
	k, ahead := newTracker(t), Occurrence{Release: "a1b2", Time: time.Now().Add(5 * time.Minute).UnixNano()}
	k.change(k.see(0, ahead), IssueChange{Status: Resolved, InNextRelease: true})
	same(t, "the status", k.see(0, ahead).Status, Resolved)
}

func TestMergedIssuesCountAsOne(t *testing.T) {
	k := newTracker(t)
	var ids []IssueID
	for n, user := range []string{"1", "2", "1"} {
		ids = append(ids, k.see(n, Occurrence{User: []byte(user)}).ID)
	}
	must(k.Comment(k.ctx, k.by, ids[2], "mine"))
	must(k.ChangeIssues(k.ctx, k.by, ids[:1], IssueChange{Status: Ignored}))
	must(k.MergeIssues(k.ctx, k.by, ids[1:]))
	must(k.MergeIssues(k.ctx, k.by, []IssueID{ids[2], ids[0]}))
	head := k.see(2, Occurrence{})
	same(t, "the issue", []any{head.ID, head.Count, head.Users(), head.Status}, []any{ids[0], int64(4), int64(2), Unresolved})
	same(t, "its fingerprints", len(must(k.Fingerprints(k.ctx, head))), 3)
	same(t, "its trail", k.trail(head), []string{"comment:mine", "ignored:", "merged:#3 Error: no invoice", "merged:#2 Error: no invoice"})
	listed, _, err := k.Issues(k.ctx, k.by, IssueSearch{Sort: ByCount, Limit: 9, Fingerprints: [][16]byte{fingerprintOf(2)}})
	check(err)
	same(t, "the list by a merged fingerprint", listed, []Issue{head})
	_, err = k.MergeIssues(k.ctx, k.by, ids)
	wantError(t, err, "at least two")
}

func TestAChangeNeedsAMemberOfEachService(t *testing.T) {
	k := newTracker(t)
	shop, counts := k.see(0, Occurrence{}).ID, k.next()
	counts.Add(1, fingerprintOf(1), Occurrence{Time: 1}, func() Heading { return Heading{Service: "cart"} })
	check(k.CountIssues(k.ctx, counts))
	both, by := []IssueID{shop, must(k.IssueOf(k.ctx, 1, fingerprintOf(1)))}, k.by
	_, err := k.MergeIssues(k.ctx, by, both)
	wantError(t, err, "different services")

	by.Grants = Grants{{k.by.Grants[0].Owner, Member, []string{"shop"}}}
	for _, want := range []error{ErrNotFound, ErrOnlyViewed} {
		if _, err := k.ChangeIssues(k.ctx, by, both, IssueChange{Status: Resolved}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		by.Grants = append(by.Grants, Grant{Owner: k.by.Grants[0].Owner, Role: Viewer})
	}
	same(t, "the status after those", must(k.Issue(k.ctx, by, shop)).Status, Unresolved)
}

func TestALargeBatchThatIsCutShortIsFinishedOnce(t *testing.T) {
	k := trackerAt(t, newFile(t))
	const fingerprints = 2*fingerprintsPerTransaction + 1
	counts := k.next()
	for n := range fingerprints {
		counts.Add(1, fingerprintOf(n), Occurrence{Time: 1}, inShop)
	}
	total := func() (events int) {
		check(k.db.QueryRowContext(k.ctx, "SELECT sum(events) FROM issues").Scan(&events))
		return events
	}
	must(k.db.ExecContext(k.ctx, fmt.Sprintf("CREATE TRIGGER cut BEFORE INSERT ON issues WHEN new.id > %d BEGIN SELECT raise(ABORT, 'cut'); END", fingerprintsPerTransaction+5)))
	wantError(t, k.CountIssues(k.ctx, counts), "cut")
	same(t, "after the fault", []any{total(), must(k.CountingBegan(k.ctx, counts.Batch)), must(k.CountingBegan(k.ctx, counts.Batch+1))}, []any{fingerprintsPerTransaction, true, false})
	must(k.db.ExecContext(k.ctx, "DROP TRIGGER cut"))
	for range 2 {
		check(k.CountIssues(k.ctx, counts))
		same(t, "after another attempt", total(), fingerprints)
	}
}

func TestAThousandCopiesCostOneWrite(t *testing.T) {
	k := trackerAt(t, newFile(t))
	k.see(0, Occurrence{})
	must(k.db.ExecContext(k.ctx, "CREATE TRIGGER note AFTER UPDATE ON issues BEGIN INSERT INTO counters VALUES ('writes' || new.events, 1); END"))
	k.see(0, make([]Occurrence, 1000)...)
	var writes int
	check(k.db.QueryRowContext(k.ctx, "SELECT count(*) FROM counters WHERE name LIKE 'writes%'").Scan(&writes))
	same(t, "writes", writes, 1)
	same(t, "the watermark", must(k.read.IssueWatermark(k.ctx, 9)), rows.IssueWatermark{Epoch: 9, Sequence: 2, ProjectID: 1, Fingerprint: fmt.Sprintf("%x", fingerprintOf(0))})
}

func TestAClockThatIsBehindDoesNotMakeANewReleaseAnOldOne(t *testing.T) {
	k := newTracker(t)
	k.change(k.see(0, Occurrence{Release: "a1b2"}), IssueChange{Status: Resolved, InNextRelease: true})
	k.see(1, Occurrence{Release: "c3d4"})
	k.see(1, Occurrence{Release: "c3d4", Time: time.Now().Add(-30 * time.Minute).UnixNano()})
	same(t, "regressed", k.see(0, Occurrence{Release: "c3d4"}).Regressed, true)
}

func TestAMergeOfResolvedIssuesKeepsTheLaterResolve(t *testing.T) {
	k := newTracker(t)
	first := k.change(k.see(0, Occurrence{Release: "1.0"}), IssueChange{Status: Resolved})
	second := k.change(k.see(1, Occurrence{Release: "1.0"}), IssueChange{Status: Resolved, InNextRelease: true})
	must(k.MergeIssues(k.ctx, k.by, []IssueID{first.ID, second.ID}))
	same(t, "after an event between the two", k.see(1, Occurrence{Release: "1.1", Time: second.LastSeen}).Status, Resolved)
	same(t, "after one of the same release", k.see(1, Occurrence{Release: "1.0"}).Status, Resolved)
	same(t, "after one of the next", k.see(1, Occurrence{Release: "1.1"}).Status, Unresolved)
}
