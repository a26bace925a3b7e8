package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	maxGroups = 10_000
	// That many groups in each of these hours stay within the server's 200,000 rows.
	hoursPerRequest = 19
)

// Window is a range of time. To is exclusive.
type Window struct{ From, To time.Time }

// Slot is one service in one hour of UTC.
type Slot struct {
	Hour    time.Time
	Service string
}

// Counts has the number of records in each slot that has any.
type Counts map[Slot]int64

// RetentionDays returns how long a project keeps logs.
func (c Client) RetentionDays(ctx context.Context, project uint32) (int, error) {
	var retention struct {
		LogsDays int `json:"logs_days"`
	}
	err := c.call(ctx, request{method: http.MethodGet, path: projectPath(project, "retention")}, &retention)
	return retention.LogsDays, err
}

// Count counts the rows that match a search, by hour and, if byService is set, by any number of services.
func (c Client) Count(ctx context.Context, project uint32, search string, window Window, byService bool) (Counts, error) {
	c.OnPartial = nil // a count of some shards would pass for a loss, or hide an excess
	counts := Counts{}
	for from := window.From; from.Before(window.To); {
		to := from.Truncate(time.Hour).Add(hoursPerRequest * time.Hour)
		if to.After(window.To) {
			to = window.To
		}
		query := url.Values{"from": {from.Format(time.RFC3339Nano)}, "to": {to.Format(time.RFC3339Nano)}, "step": {"1h"}, "limit": {strconv.Itoa(maxGroups)}}
		if byService {
			query.Set("by", "service")
		}
		if err := c.count(ctx, project, query, search, counts); err != nil {
			return nil, err
		}
		from = to
	}
	return counts, nil
}

// count divides the services until each share fits an answer.
func (c Client) count(ctx context.Context, project uint32, query url.Values, search string, counts Counts) error {
	var answer struct {
		Truncated bool
		Rows      []struct {
			Time   time.Time
			Group  struct{ Service string }
			Values struct{ Count int64 }
		}
	}
	query.Set("q", search)
	if err := c.call(ctx, request{method: http.MethodGet, path: projectPath(project, "logs/stats"), query: query}, &answer); err != nil {
		return err
	}
	services := map[string][]rune{}
	for _, row := range answer.Rows {
		if answer.Truncated {
			services[row.Group.Service] = []rune(row.Group.Service)
		} else if row.Values.Count > 0 {
			counts[Slot{row.Time.UTC(), row.Group.Service}] += row.Values.Count
		}
	}
	if !answer.Truncated {
		return nil
	}
	half := halving(services)
	if half == "" {
		return errors.New("the server's counts are truncated")
	}
	if strings.TrimSpace(search) != "" {
		search = "(" + search + ") "
	}
	if err := c.count(ctx, project, query, search+half, counts); err != nil {
		return err
	}
	return c.count(ctx, project, query, search+"-"+half, counts)
}

// halving returns a search for the names that have a low character in some place, as near to half of them as can be.
func halving(names map[string][]rune) (search string) {
	for place, best := 0, 0; ; place++ {
		var characters []rune
		for _, name := range names {
			if place < len(name) {
				characters = append(characters, name[place])
			}
		}
		if len(characters) == 0 {
			return search
		}
		slices.Sort(characters)
		for i, c := range append(characters, unicode.MaxRune+1)[1:] {
			if smaller := min(i+1, len(names)-i-1); c != characters[i] && smaller > best {
				best, search = smaller, fmt.Sprintf(`service:~"(?s)^.{%d}[\x{0}-\x{%x}]"`, place, characters[i])
			}
		}
	}
}
