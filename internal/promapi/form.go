package promapi

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/plimsoll/plimsoll/internal/explore"
)

const (
	// maxFormBytes holds the longest expression with every byte escaped.
	maxFormBytes = 4 * maxExpressionBytes
	maxSelectors = 100
	// The engine counts in nanoseconds, which reach the year 2262. This leaves it room for offsets.
	maxSeconds = 1 << 32
)

// form reads the parameters of a request, and remembers the first that is wrong.
type form struct {
	request *http.Request
	err     error
}

func readForm(w http.ResponseWriter, r *http.Request) (*form, error) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	switch given := r.Header.Get("Content-Type"); {
	case given == "": // which api makes of a form's type
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	case r.ContentLength != 0:
		return nil, explore.InvalidError(fmt.Sprintf("the body must be a form (application/x-www-form-urlencoded), not %s", given))
	}
	if err := r.ParseForm(); err != nil {
		return nil, explore.InvalidError("the parameters cannot be read: " + err.Error())
	}
	return &form{request: r}, nil
}

func (f *form) text(name string) string { return f.request.Form.Get(name) }

func (f *form) refuse(name, why string) {
	f.err = cmp.Or(f.err, error(explore.InvalidError(fmt.Sprintf("%s: %.100q %s", name, f.text(name), why))))
}

func (f *form) require(names ...string) {
	for _, name := range names {
		if f.text(name) == "" {
			f.err = cmp.Or(f.err, error(explore.InvalidError("the parameter "+name+" is missing")))
		}
	}
}

// time reads seconds since the epoch, and whatever the rest of the API reads.
func (f *form) time(name string, otherwise time.Time) time.Time {
	if f.text(name) == "" {
		return otherwise
	}
	t, err := explore.ParseTime(name, f.text(name), time.Now())
	if seconds, notNumber := strconv.ParseFloat(f.text(name), 64); notNumber == nil && math.Abs(seconds) < math.MaxInt64/1e4 {
		t, err = time.UnixMilli(int64(math.Round(seconds*1000))), nil
	}
	if err != nil {
		f.refuse(name, "is not a time; try seconds since the epoch, 2027-01-02T15:04:05Z or now-15m")
	}
	return t
}

// instant is a time at which to evaluate.
func (f *form) instant(name string) time.Time {
	t := f.time(name, time.Now())
	if seconds := t.Unix(); seconds < -maxSeconds || seconds > maxSeconds {
		f.refuse(name, "is not between the years 1834 and 2106; a number is seconds, not milliseconds")
	}
	return t
}

// duration reads seconds or what PromQL does. It is zero only if the parameter is left out.
func (f *form) duration(name string) time.Duration {
	if f.text(name) == "" {
		return 0
	}
	d, _ := model.ParseDuration(f.text(name)) // zero if it fails
	if seconds, err := strconv.ParseFloat(f.text(name), 64); err == nil && seconds > 0 && seconds < maxSeconds {
		d = model.Duration(math.Round(seconds*1000)) * model.Duration(time.Millisecond)
	}
	if d <= 0 {
		f.refuse(name, "is not a duration of 1ms or more; try 15, 30s or 5m")
	}
	return time.Duration(d)
}

// unlessZero reads a duration for which zero is the default.
func (f *form) unlessZero(name string) time.Duration {
	if text := f.text(name); text == "0" || text == "0s" {
		return 0
	}
	return f.duration(name)
}

// limit reads a count, which is no limit if it is left out or not positive.
func (f *form) limit() int {
	n, err := strconv.Atoi(cmp.Or(f.text("limit"), "0"))
	if err != nil {
		f.refuse("limit", "is not a whole number")
	}
	if n <= 0 {
		return noLimit
	}
	return min(n, noLimit)
}

const noLimit = math.MaxInt32 - 1

// selectors reads each match[].
func (e *Engine) selectors(f *form) (all [][]*labels.Matcher) {
	texts := f.request.Form["match[]"]
	if len(texts) > maxSelectors {
		f.refuse("match[]", fmt.Sprintf("is the first of more than %d selectors", maxSelectors))
		return nil
	}
	for _, text := range texts {
		matchers, err := e.selector(text)
		if err != nil {
			f.err = cmp.Or(f.err, fmt.Errorf("match[]: %w", err))
		}
		all = append(all, matchers)
	}
	return all
}

func (e *Engine) selector(text string) ([]*labels.Matcher, error) {
	if err := checkSize(text); err != nil {
		return nil, err
	}
	matchers, err := e.parser.ParseMetricSelector(text)
	if err != nil {
		return nil, mistake(text, err)
	}
	for _, matcher := range matchers {
		if !matcher.Matches("") {
			return matchers, nil
		}
	}
	return nil, mistakeAt(text, 0, "a selector needs a matcher that does not match the empty string")
}
