package explore

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/query"
)

var (
	daysOrWeeks  = regexp.MustCompile(`^([0-9]{1,4})([dw])$`)
	dateAndSpace = regexp.MustCompile(`^([0-9-]{10}) `)
)

// ParseDuration reads what time.ParseDuration does, and whole days and weeks.
func ParseDuration(text string) (time.Duration, error) {
	if long := daysOrWeeks.FindStringSubmatch(text); long != nil {
		count, _ := strconv.Atoi(long[1])
		text = strconv.Itoa(count*map[string]int{"d": 24, "w": 7 * 24}[long[2]]) + "h"
	}
	return time.ParseDuration(text)
}

// ParseStep reads the width of a bucket of time.
func ParseStep(text string) (time.Duration, error) {
	step, err := ParseDuration(text)
	if err != nil || step < time.Millisecond {
		return 0, InvalidError(fmt.Sprintf("step: %q is not a duration of 1ms or more; try 30s, 5m or 1d", text))
	}
	return step, nil
}

// narrow applies the parameters from and to, whose names may have a prefix. Either may be empty.
func narrow(scope query.Scope, prefix, fromText, toText string, now time.Time) (_ query.Scope, err error) {
	from, to := time.Time{}, scope.To()
	if fromText != "" {
		from, err = ParseTime(prefix+"from", fromText, now)
	}
	if err == nil && toText != "" {
		if to, err = ParseTime(prefix+"to", toText, now); err == nil && to.Before(from) {
			err = InvalidError(prefix + "to is before " + prefix + "from")
		}
	}
	return scope.Since(from).Before(to), err
}

// ParseTime reads RFC 3339, now, or now plus or minus a duration.
func ParseTime(parameter, typed string, now time.Time) (time.Time, error) {
	// RFC 3339 allows a space for the T. Any other is a plus that was not escaped in the URL.
	text := strings.ReplaceAll(dateAndSpace.ReplaceAllString(typed, "${1}T"), " ", "+")
	if text == "now" {
		return now, nil
	}
	for prefix, sign := range map[string]time.Duration{"now-": -1, "now+": 1} {
		if rest, found := strings.CutPrefix(text, prefix); found {
			if offset, err := ParseDuration(rest); err == nil {
				return now.Add(sign * offset), nil
			}
		}
	}
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		return t, InvalidError(fmt.Sprintf("%s: %q is not a time; try 2027-01-02T15:04:05Z, now or now-15m", parameter, typed))
	}
	return t, nil
}
