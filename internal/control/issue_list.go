package control

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// Reading an issue by an index costs ten times what reading it in the table's order does. So a search
	// follows its sort's index this far, which fills most pages, and then reads all of the rest.
	walkedIssues = 2000
	// Up to this many fingerprints are quicker to look up than to look out for.
	fewFingerprints = 3000
)

// IssueSort is a column by which issues are listed, from the highest.
type IssueSort struct{ column string }

// The sorts.
var (
	ByLastSeen  = IssueSort{"last_seen"}
	ByFirstSeen = IssueSort{"first_seen"}
	ByCount     = IssueSort{"events"}
	ByUsers     = IssueSort{"users"}
)

// IssuePlace is an issue's position in a sort.
type IssuePlace struct {
	Key int64
	ID  IssueID
}

// IssueSearch says which issues to list.
type IssueSearch struct {
	Filters []IssueFilter
	// Since keeps those with an event at or after a time, in Environment if that is not empty.
	Since       int64
	Environment string
	// Fingerprints, unless nil, keeps the issues of these.
	Fingerprints [][16]byte

	Sort  IssueSort
	After IssuePlace // zero for the first page
	Limit int
}

// Issues returns a page of those that someone sees, and the place to go on after, which is zero on the last.
func (s *Store) Issues(ctx context.Context, by Triager, search IssueSearch) (issues []Issue, next IssuePlace, err error) {
	l, err := s.newListing(ctx, by, search)
	if err == nil {
		err = l.find(ctx)
	}
	if err != nil {
		return nil, next, err
	}
	if len(l.places) > search.Limit {
		l.places, next = l.places[:search.Limit], l.places[search.Limit-1]
	}
	issues, err = s.issuesAt(ctx, l.places)
	return issues, next, err
}

// issuesAt reads in one transaction, which parses the statement and takes the lock once.
func (s *Store) issuesAt(ctx context.Context, places []IssuePlace) ([]Issue, error) {
	ctx = context.WithoutCancel(ctx) // or the driver starts a goroutine for each statement
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	q := rows.New(s.place.statements(tx))
	return convertAll(places, func(place IssuePlace) (Issue, error) {
		row, err := q.Issue(ctx, int64(place.ID))
		return issueFromRow(row), err
	})
}

// listing finds the places of one page and of the issue after it. SQL tests what it can, and keeps the rest.
type listing struct {
	IssueSearch
	db        *sql.DB
	inProject IssueFilter
	matches   IssueFilter
	heads     map[[16]byte]bool // the own fingerprints of the issues of Fingerprints
	places    []IssuePlace
}

func (s *Store) newListing(ctx context.Context, by Triager, search IssueSearch) (*listing, error) {
	// Adding 0 keeps a column's index out of the plan, here and below.
	filters := []IssueFilter{filter("merged_into + 0 = 0"), filter("last_seen + 0 >= ?", search.Since)}
	if services := by.Grants.On(by.Project).Widest().Services; services != nil {
		filters = append(filters, InServices(services...))
	}
	if search.Environment != "" {
		filters = append(filters, containing("environments", string(event.AppendMemberPrefix(nil, search.Environment))))
	}
	search.After = cmp.Or(search.After, IssuePlace{Key: math.MaxInt64})
	l := &listing{IssueSearch: search, db: s.db, inProject: filter("project_id = ?", int64(by.Project.ID)), matches: AllOf(append(filters, search.Filters...)...)}
	if search.Fingerprints == nil {
		return l, nil
	}
	l.heads = make(map[[16]byte]bool, len(search.Fingerprints))
	for _, fingerprint := range search.Fingerprints {
		l.heads[fingerprint] = true
	}
	merges, err := s.read.Merges(ctx, int64(by.Project.ID))
	for _, merge := range merges {
		if l.heads[fingerprintFrom([]byte(merge.Fingerprint))] {
			l.heads[fingerprintFrom([]byte(merge.Head))] = true
		}
	}
	return l, err
}

func fingerprintFrom(digits []byte) (fingerprint [16]byte) {
	_, _ = hex.Decode(fingerprint[:], digits) // as it was stored
	return fingerprint
}

func (l *listing) find(ctx context.Context) error {
	if l.heads != nil && len(l.heads) <= fewFingerprints {
		// Written out, since the driver binds n values in n² steps. They are only hexadecimal digits.
		listed := []string{"''"}
		for fingerprint := range maps.Keys(l.heads) {
			listed = append(listed, fmt.Sprintf("'%x'", fingerprint))
		}
		return l.readRest(ctx, AllOf(filter("fingerprint IN ("+strings.Join(listed, ",")+")"), l.matches))
	}
	if finished, err := l.readNext(ctx, l.Sort.column, AllOf(), l.matches, walkedIssues); finished || err != nil {
		return err
	}
	scanned, most := AllOf(filter("merged_into = 0"), l.matches), l.Limit+1 // which leads to the index for scans
	if l.heads != nil || l.Environment != "" {
		most = walkedIssues // since keeps may refuse some
	}
	if finished, err := l.readNext(ctx, l.Sort.column+" + 0", scanned, AllOf(), most); finished || err != nil {
		return err
	}
	return l.readRest(ctx, scanned)
}

func (l *listing) beyond(key string) IssueFilter {
	return filter("("+key+", id) < (?, ?)", l.After.Key, l.After.ID)
}

// readNext reads the next of some issues in the order of the sort, and moves After past them.
func (l *listing) readNext(ctx context.Context, key string, some, matches IssueFilter, most int) (finished bool, err error) {
	count, order := 0, fmt.Sprintf("ORDER BY %s DESC, id DESC LIMIT %d", key, most)
	err = l.read(ctx, matches, AllOf(l.inProject, some, l.beyond(key)), order, func(place IssuePlace) bool {
		l.After, count = place, count+1
		return len(l.places) <= l.Limit
	})
	return count < most || len(l.places) > l.Limit, err
}

// readRest reads all that are left of some issues.
func (l *listing) readRest(ctx context.Context, some IssueFilter) error {
	err := l.read(ctx, AllOf(), AllOf(l.inProject, some, l.beyond(l.Sort.column+" + 0")), "", func(IssuePlace) bool { return true })
	slices.SortFunc(l.places, func(a, b IssuePlace) int { return cmp.Or(cmp.Compare(b.Key, a.Key), cmp.Compare(b.ID, a.ID)) })
	return err
}

// read visits the issues that where selects, while visit returns true. It notes the places of those that match.
func (l *listing) read(ctx context.Context, matches, where IssueFilter, rest string, visit func(IssuePlace) bool) error {
	var (
		place                     IssuePlace
		matched                   bool
		fingerprint, environments sql.RawBytes
	)
	columns, into := "id, "+l.Sort.column+", "+matches.sql, []any{(*int64)(&place.ID), &place.Key, &matched}
	if l.heads != nil {
		columns, into = columns+", fingerprint", append(into, &fingerprint)
	}
	if l.Environment != "" {
		columns, into = columns+", environments", append(into, &environments)
	}
	statement := numbered(fmt.Sprintf("SELECT %s FROM issues WHERE %s %s", columns, where.sql, rest))
	result, err := l.db.QueryContext(ctx, statement, slices.Concat(matches.values, where.values)...)
	if err != nil {
		return err
	}
	defer func() { _ = result.Close() }()
	for more := true; more && result.Next(); more = visit(place) {
		if err := result.Scan(into...); err != nil {
			return err
		}
		if matched && l.keeps(fingerprint, environments) {
			l.places = append(l.places, place)
		}
	}
	return result.Err()
}

func (l *listing) keeps(fingerprint, environments []byte) bool {
	return (l.heads == nil || l.heads[fingerprintFrom(fingerprint)]) &&
		(l.Environment == "" || storedTime(event.Object(environments).Get(l.Environment)) >= l.Since)
}

// numbered gives a statement the placeholders that both databases read.
func numbered(statement string) string {
	pieces := strings.Split(statement, "?")
	for i := 1; i < len(pieces); i++ {
		pieces[i] = "$" + strconv.Itoa(i) + pieces[i]
	}
	return strings.Join(pieces, "")
}
