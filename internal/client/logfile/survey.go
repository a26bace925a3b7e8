package logfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/dates"
)

const (
	// A file whose first records raise no doubt is not read twice.
	sampleRecords = 2000
	// No log is written further ahead than this, in whatever zone it is read.
	mostAhead = 27 * time.Hour
)

// Findings is what a file's times tell before any is sent.
type Findings struct {
	Timing Timing
	// Newest is the latest time that is not in the future, or the latest of all if every one is.
	Newest time.Time
	// Assumptions are what the file left open, for the user to see.
	Assumptions []string
}

// ErrUndecided is the failure of a survey that more of the file might have settled.
var ErrUndecided = errors.New("the file does not settle it")

// Survey settles how a file's times are to be read, or says which flag has to. Unless whole is set, it reads only as far as it must.
func Survey(file io.Reader, layout Layout, reader dates.Reader, whole bool) (Findings, error) {
	s := &survey{reader: reader, horizon: time.Now().Add(mostAhead), possible: dates.DayFirst | dates.MonthFirst | dates.YearFirst}
	enough, records := errors.New("enough"), 0
	p := NewParser(layout, Timing{}, func(Record) error {
		if records++; s.failure != nil || (records >= sampleRecords && !whole && s.firstOpen.line == 0 && !s.extents[0].course.inDoubt()) {
			return enough
		}
		return nil
	})
	p.clock.survey = s
	// A file that breaks off is still imported as far as it goes, and fails then.
	_ = p.Read(file)
	if s.failure != nil {
		return Findings{}, s.failure
	}
	return s.findings()
}

type survey struct {
	reader  dates.Reader
	horizon time.Time
	failure error

	possible                     dates.Order
	firstOpen, decisive          sighting // of dates whose order is open; the one that last ruled an order out
	firstZoneless, firstYearless sighting
	extents                      [dates.YearFirst + 1]extent // by order; at zero, of the times that need none
}

type sighting struct {
	line  int
	text  string
	stamp dates.Stamp
}

func (s *sighting) keepFirst(stamp dates.Stamp, line int, text []byte) {
	if s.line == 0 {
		*s = sighting{line, string(text), stamp}
	}
}

func (s sighting) String() string { return fmt.Sprintf("line %d: %q", s.line, s.text) }

type extent struct {
	firstLine                         int
	first, oldest, newest, newestPast time.Time
	last                              time.Time
	course                            course
}

func (e *extent) add(at time.Time, line int, horizon time.Time) {
	if e.firstLine == 0 {
		*e = extent{firstLine: line, first: at, oldest: at, newest: at}
	}
	if at.Before(e.oldest) {
		e.oldest = at
	}
	e.last, e.newest = at, later(e.newest, at)
	if at.Before(horizon) {
		e.newestPast = later(e.newestPast, at)
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (s *survey) add(stamp dates.Stamp, line int, text []byte) {
	if !stamp.NamesZone() {
		s.firstZoneless.keepFirst(stamp, line, text)
	}
	if !stamp.HasYear() {
		s.firstYearless.keepFirst(stamp, line, text)
	}
	orders := stamp.Orders()
	if orders == 0 || s.reader.Order != 0 {
		if err := s.measure(stamp, 0, line, text); orders != 0 && errors.Is(err, dates.ErrInvalid) {
			s.failure = fmt.Errorf("line %d: %q is no date in the order that --date-order gives", line, text)
		}
		return
	}
	s.firstOpen.keepFirst(stamp, line, text)
	switch left := s.possible & orders; {
	case left == 0:
		s.failure = fmt.Errorf("line %d: %q has day and month in another order than %v; split the file, or give --format lines to read no times", line, text, s.decisive)
	case left != s.possible:
		s.possible, s.decisive = left, sighting{line, string(text), stamp}
	}
	for order := dates.DayFirst; order <= dates.YearFirst; order <<= 1 {
		if s.possible&order != 0 {
			_ = s.measure(stamp, order, line, text) // the order is possible, so the date exists
		}
	}
}

func (s *survey) measure(stamp dates.Stamp, order dates.Order, line int, text []byte) error {
	reader, e := s.reader, &s.extents[order]
	reader.Order |= order
	reader.Previous = e.last.Add(e.course.lean())
	at, err := reader.Time(stamp)
	if errors.Is(err, dates.ErrZone) {
		s.failure = fmt.Errorf("line %d: %s", line, explain(text, err))
	}
	if err != nil || at.IsZero() {
		return err
	}
	if e.add(at, line, s.horizon); reader.Zone != nil && !stamp.NamesZone() {
		e.course.add(reader, stamp, at)
	}
	return nil
}

func (s *survey) findings() (Findings, error) {
	f := Findings{Timing: Timing{Dates: s.reader}}
	all := s.extents[0]
	if s.firstOpen.line > 0 {
		order, err := s.settleOrder(&f)
		if err != nil {
			return f, err
		}
		open := s.extents[order]
		if all.firstLine == 0 || open.firstLine < all.firstLine {
			all.first, all.course = open.first, open.course
		}
		f.Timing.Dates.Order, all.newest, all.newestPast = order, later(all.newest, open.newest), later(all.newestPast, open.newestPast)
	}
	if f.Timing.lean = all.course.lean(); all.course.first.differ() {
		all.first = all.course.start()
	}
	if f.Timing.First, f.Newest = all.first, all.newestPast; f.Newest.IsZero() {
		f.Newest = all.newest
	}
	if at, err := s.reader.Time(s.firstYearless.stamp); s.firstYearless.line > 0 && err == nil {
		f.Assumptions = append(f.Assumptions, fmt.Sprintf("%v has no year, and is read as in %d, by when the file was last written", s.firstYearless, at.Year()))
	}
	if s.firstZoneless.line > 0 && s.reader.Zone == nil {
		f.Assumptions = append(f.Assumptions, fmt.Sprintf("%v has no zone, and is read as UTC; --time-zone gives another", s.firstZoneless))
	}
	return f, nil
}

// settleOrder chooses among the orders in which every date exists. Logs are not from the future, and a year read in the
// day's place spreads a few days over years.
func (s *survey) settleOrder(f *Findings) (dates.Order, error) {
	const year = 365 * 24 * time.Hour
	var orders []dates.Order
	for order := dates.DayFirst; order <= dates.YearFirst; order <<= 1 {
		if s.possible&order != 0 {
			orders = append(orders, order)
		}
	}
	likely := preferring(orders, func(o dates.Order) bool { return s.extents[o].newest.Before(s.horizon) })
	if s.possible&dates.YearFirst != 0 {
		likely = preferring(likely, func(o dates.Order) bool { return s.extents[o].newest.Sub(s.extents[o].oldest) < year })
	}
	names := map[dates.Order]string{dates.DayFirst: "dmy", dates.MonthFirst: "mdy", dates.YearFirst: "ymd"}
	var readings []string
	differ := false
	for _, order := range likely {
		differ = differ || s.extents[order] != s.extents[likely[0]] || s.extents[order].newest.Sub(s.extents[order].oldest) >= 24*time.Hour
		readings = append(readings, fmt.Sprintf("--date-order %s for %s", names[order], s.firstOpenIn(order)))
	}
	if len(likely) > 1 && differ { // 01/01/2027 is the same either way
		return 0, fmt.Errorf("%v can be read in several ways, and %w; give %s", s.firstOpen, ErrUndecided, strings.Join(readings, ", or "))
	}
	if len(likely) < len(orders) {
		f.Assumptions = append(f.Assumptions, fmt.Sprintf("%v is read as %s, since any other --date-order gives dates in the future or years apart", s.firstOpen, s.firstOpenIn(likely[0])))
	}
	return likely[0], nil
}

func (s *survey) firstOpenIn(order dates.Order) string {
	at := s.extents[order].first
	if s.reader.Zone != nil {
		at = at.In(s.reader.Zone)
	}
	return at.Format("2 January 2006")
}

// preferring returns the orders that pass the test, or all if none does.
func preferring(orders []dates.Order, test func(dates.Order) bool) (passed []dates.Order) {
	for _, order := range orders {
		if test(order) {
			passed = append(passed, order)
		}
	}
	if len(passed) == 0 {
		return orders
	}
	return passed
}
