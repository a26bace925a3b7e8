package control

import (
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

func TestIssuesExpire(t *testing.T) {
	t.Parallel()
	k := newTracker(t)
	ago := func(days int) int64 { return time.Now().Add(-time.Duration(days) * day).UnixNano() }
	count := func(table string) (n int) {
		check(k.db.QueryRowContext(k.ctx, "SELECT count(*) FROM "+table).Scan(&n))
		return n
	}
	merge := func(first, second int64) Issue {
		ids := []IssueID{k.see(count("issues"), Occurrence{Time: first, Release: "1.0"}).ID, k.see(count("issues"), Occurrence{Time: second, Release: "2.0"}).ID}
		return must(k.MergeIssues(k.ctx, k.by, ids))
	}
	gone, kept := merge(ago(50), ago(40)), merge(ago(50), ago(20))
	must(k.Comment(k.ctx, k.by, gone.ID, "goes with it"))
	many := k.next()
	for n := range expiredIssuesPerTransaction + 1 {
		many.Add(1, fingerprintOf(100+n), Occurrence{Time: ago(35)}, inShop)
	}
	many.Add(event.ProjectID(9), fingerprintOf(0), Occurrence{Time: ago(35)}, inShop)
	check(k.CountIssues(k.ctx, many))
	same(t, "those that would go", must(k.CountIssuesBefore(k.ctx, 1, time.Unix(0, ago(30)))), expiredIssuesPerTransaction+2)
	must(k.db.ExecContext(k.ctx, "UPDATE releases SET last_day = last_day - 402 * 86400"))
	k.see(2, Occurrence{Time: ago(20), Release: "1.0"})

	check(k.ExpireIssues(k.ctx, 1, time.Now())) // the retention of 30 days rules, whatever was true when the caller looked
	check(k.ExpireIssues(k.ctx, 9, time.Now()))
	same(t, "issues, their activity and releases", []int{count("issues"), count("issue_activity"), count("releases")}, []int{3, 1, 1})
	same(t, "the fingerprints of one that has an event left", len(must(k.Fingerprints(k.ctx, kept))), 2)
	if again := k.see(1, Occurrence{}); again.ID <= gone.ID+1 || again.Count != 1 {
		t.Errorf("an expired fingerprint came back as issue %d of %d events", again.ID, again.Count)
	}
}
