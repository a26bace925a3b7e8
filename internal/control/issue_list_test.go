package control

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// fill makes issues 1 to count, of the fingerprints from 0, each first seen after the one before.
func (k *tracker) fill(count int) {
	random, counts := rand.New(rand.NewPCG(1, 2)), k.next()
	for n := range count {
		heading := Heading{
			Service: []string{"shop", "cart", "search"}[n%3], Type: "TypeError", Culprit: fmt.Sprintf("app/checkout/handlers/order%d.js in submitOrder", n%500),
			Value: fmt.Sprintf("Cannot read properties of undefined (reading 'field%d')", n),
		}
		heading.Title = heading.Type + ": " + heading.Value
		at := int64(n + 1)
		for range 1 + random.IntN(3) {
			counts.Add(1, fingerprintOf(n), Occurrence{
				Time: at, Level: "error", Release: "shop@1.24.0", Environment: []string{"production", "staging"}[random.IntN(2)], User: fmt.Append(nil, random.IntN(3)),
			}, func() Heading { return heading })
			at += random.Int64N(int64(count))
		}
		if len(counts.sums) == fingerprintsPerTransaction || n == count-1 {
			check(k.CountIssues(k.ctx, counts))
			counts = k.next()
		}
	}
}

func firstFingerprints(count int) (fingerprints [][16]byte) {
	for n := range count {
		fingerprints = append(fingerprints, fingerprintOf(n))
	}
	return fingerprints
}

func TestPagesAgreeWithAPlainEvaluation(t *testing.T) {
	const count = 2*walkedIssues + 500
	k := newTracker(t)
	k.fill(count)
	var all []Issue
	for id := range IssueID(count) {
		all = append(all, must(k.Issue(k.ctx, k.by, id+1)))
	}
	rare := []IssueFilter{HasWords("order7.JS", false, false)}
	isRare := func(i Issue) bool { return strings.Contains(i.Culprit, "order7.js") }
	for name, c := range map[string]struct {
		IssueSearch
		keeps func(Issue) bool
	}{
		"all":               {IssueSearch{Limit: 1000}, func(Issue) bool { return true }},
		"rare words":        {IssueSearch{Limit: 3, Filters: rare}, isRare},
		"long pages":        {IssueSearch{Limit: 800, Filters: []IssueFilter{InServices("cart")}}, func(i Issue) bool { return i.Service == "cart" }},
		"few fingerprints":  {IssueSearch{Limit: 7, Fingerprints: firstFingerprints(21)}, func(i Issue) bool { return i.ID <= 21 }},
		"no fingerprint":    {IssueSearch{Limit: 7, Fingerprints: [][16]byte{}}, func(Issue) bool { return false }},
		"many fingerprints": {IssueSearch{Limit: 5, Filters: rare, Fingerprints: firstFingerprints(3500)}, func(i Issue) bool { return isRare(i) && i.ID <= 3500 }},
		"old fingerprints":  {IssueSearch{Limit: 1000, Fingerprints: append(firstFingerprints(400), firstFingerprints(count + 3000)[count:]...)}, func(i Issue) bool { return i.ID <= 400 }},
		"since":             {IssueSearch{Limit: 500, Since: 2 * count}, func(i Issue) bool { return i.LastSeen >= 2*count }},
		"environment":       {IssueSearch{Limit: 500, Since: 2 * count, Environment: "staging"}, func(i Issue) bool { return i.Environments["staging"] >= 2*count }},
		"its letter case":   {IssueSearch{Limit: 500, Environment: "Staging"}, func(Issue) bool { return false }},
	} {
		for sort, key := range map[IssueSort]func(*Issue) int64{
			ByLastSeen: func(i *Issue) int64 { return i.LastSeen }, ByFirstSeen: func(i *Issue) int64 { return i.FirstSeen },
			ByCount: func(i *Issue) int64 { return i.Count }, ByUsers: (*Issue).Users,
		} {
			want := slices.DeleteFunc(slices.Clone(all), func(i Issue) bool { return !c.keeps(i) })
			slices.SortFunc(want, func(a, b Issue) int { return cmp.Or(cmp.Compare(key(&b), key(&a)), cmp.Compare(b.ID, a.ID)) })
			var got []Issue
			for search, more := c.IssueSearch, true; more; more = search.After.ID != 0 {
				search.Sort = sort
				page, next, err := k.Issues(k.ctx, k.by, search)
				if check(err); len(page) != search.Limit && next.ID != 0 || len(page) == 0 && len(got) > 0 {
					t.Errorf("%s by %s: a page has %d", name, sort.column, len(page))
				}
				got, search.After = append(got, page...), next
			}
			if !slices.EqualFunc(got, want, func(a, b Issue) bool { return a.ID == b.ID }) {
				t.Errorf("%s by %s: got %d issues, want %d, or in another order", name, sort.column, len(got), len(want))
			}
		}
	}
}

func TestWordsOfAnIssue(t *testing.T) {
	k, counts := newTracker(t), BatchCounts{Batch: 1}
	counts.Add(1, fingerprintOf(0), Occurrence{Time: 1}, func() Heading {
		return Heading{Title: "KeyError: 'user_id' ÉCHEC\x00 at 100% 连接被拒绝", Culprit: `App\Jobs in handle`}
	})
	check(k.CountIssues(k.ctx, &counts))
	for want, phrases := range map[int][]string{
		1: {"keyerror", "user", "user_id", "KeyError: 'user", "échec", "100%", "拒绝", `app\jobs`, "key*", "*error", "*andl*"},
		0: {"key", "error", "user%id", "10_", "keyerror user", "*key", "error*", "拒绝 app", "连拒"},
	} {
		for _, phrase := range phrases {
			words := HasWords(strings.Trim(phrase, "*"), phrase[0] == '*', strings.HasSuffix(phrase, "*"))
			found, _, err := k.Issues(k.ctx, k.by, IssueSearch{Sort: ByCount, Limit: 1, Filters: []IssueFilter{words}})
			check(err)
			same(t, phrase, len(found), want)
		}
	}
}

func BenchmarkListOf100000Issues(b *testing.B) {
	k := newTracker(b)
	k.fill(100_000)
	must(k.db.ExecContext(k.ctx, "UPDATE issues SET status = 'resolved' WHERE id <= 50000"))
	only := func(filters ...IssueFilter) []IssueFilter { return filters }
	for _, c := range []struct {
		name string
		IssueSearch
	}{
		{"unresolved", IssueSearch{Sort: ByLastSeen, Filters: only(HasStatus(Unresolved))}},
		{"by count", IssueSearch{Sort: ByCount}},
		{"by users", IssueSearch{Sort: ByUsers, After: IssuePlace{1, 5000}}},
		{"environment", IssueSearch{Sort: ByLastSeen, Environment: "staging", Since: 1000}},
		{"absent environment", IssueSearch{Sort: ByLastSeen, Environment: "test"}},
		{"no match", IssueSearch{Sort: ByLastSeen, Filters: only(HasStatus(Ignored))}},
		{"the oldest half", IssueSearch{Sort: ByFirstSeen, Filters: only(HasStatus(Resolved))}},
		{"common word", IssueSearch{Sort: ByLastSeen, Filters: only(HasWords("undefined", false, false))}},
		{"rare word", IssueSearch{Sort: ByLastSeen, Filters: only(HasWords("field77", false, false))}},
		{"common and rare word", IssueSearch{Sort: ByCount, Filters: only(HasWords("undefined", false, false), HasWords("order77", false, false))}},
		{"few fingerprints", IssueSearch{Sort: ByLastSeen, Fingerprints: firstFingerprints(fewFingerprints)}},
		{"old fingerprints", IssueSearch{Sort: ByFirstSeen, Fingerprints: firstFingerprints(50_000), Filters: only(FirstSeenBy(50_000))}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for c.Limit = 100; b.Loop(); {
				_, _, err := k.Issues(k.ctx, k.by, c.IssueSearch)
				check(err)
			}
		})
	}
}

// Each operation is a batch of 1,000 events, all of different issues among 10,000.
func BenchmarkCountIssues(b *testing.B) {
	k := newTracker(b)
	k.fill(10_000)
	for n := 0; b.Loop(); {
		counts := k.next()
		for range 1000 {
			n++
			counts.Add(1, fingerprintOf(n%10_000), Occurrence{Time: int64(1e6 + n), Release: "shop@1.24.0", Environment: "production", User: fmt.Append(nil, n)}, inShop)
		}
		check(k.CountIssues(k.ctx, counts))
	}
}
