package quiz

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

// CountErrors counts the events that a search finds.
func CountErrors(search string) Query {
	return Query{Name: strings.TrimSpace("count of errors " + search), Plimsoll: PlimsollRequest{Path: "errors/stats", Parameters: url.Values{"q": {search}, "agg": {"count"}}}}
}

// Issue is what is checked of a row of the issue list.
type Issue struct {
	Title     string
	Count     int
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
}

func (i Issue) name() string { return i.Title[strings.LastIndex(i.Title, " ")+1:] }

// Issues is what a corpus of errors must be grouped into, by name.
type Issues map[string]Issue

// Add takes the events in order of time.
func (all Issues) Add(e corpus.ErrorEvent) {
	all[e.Issue] = Issue{e.Issue, all[e.Issue].Count + 1, cmp.Or(all[e.Issue].FirstSeen, e.Time), e.Time}
}

// IssueList is a request for issues.
type IssueList struct {
	Name, Sort, Word string
	Limit            int
	Filters          url.Values // that every issue passes
}

// IssueLists returns those that are timed.
func IssueLists() []IssueList {
	const page = 100
	return []IssueList{
		{Name: "last seen", Sort: "-last_seen", Limit: page},
		{Name: "newest", Sort: "-first_seen", Limit: page},
		{Name: "most events", Sort: "-count", Limit: page},
		{Name: "unresolved in one environment, 14 days", Sort: "-last_seen", Limit: page,
			Filters: url.Values{"status": {"unresolved"}, "environment": {"production"}, "from": {"now-14d"}}},
		{Name: "a word in one title", Sort: "-last_seen", Limit: page, Word: corpus.IssueName(0)},
	}
}

// Parameters spells the request.
func (l IssueList) Parameters() url.Values {
	parameters := url.Values{"sort": {l.Sort}, "q": {l.Word}, "limit": {fmt.Sprint(l.Limit)}}
	maps.Copy(parameters, l.Filters)
	return parameters
}

func (l IssueList) key(i Issue) int64 {
	switch l.Sort {
	case "-count":
		return int64(i.Count)
	case "-first_seen":
		return i.FirstSeen.UnixNano()
	default:
		return i.LastSeen.UnixNano()
	}
}

// Check compares an answer with the truth. Issues that tie may come in any order.
func (all Issues) Check(list IssueList, got []Issue) error {
	var keys []int64
	for name, issue := range all {
		if list.Word == "" || name == list.Word {
			keys = append(keys, list.key(issue))
		}
	}
	if want := min(len(keys), list.Limit); len(got) != want {
		return fmt.Errorf("got %d issues, want %d", len(got), want)
	}
	slices.Sort(keys)
	seen := map[string]bool{}
	for i, issue := range got {
		want := all[issue.name()]
		if issue.Count != want.Count || !issue.FirstSeen.Equal(want.FirstSeen) || !issue.LastSeen.Equal(want.LastSeen) {
			return fmt.Errorf("got %+v, want %+v", issue, want)
		}
		if seen[want.Title] || list.key(want) != keys[len(keys)-1-i] {
			return fmt.Errorf("%s does not belong in row %d", issue.Title, i+1)
		}
		seen[want.Title] = true
	}
	return nil
}
