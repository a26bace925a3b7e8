package client

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strconv"
)

// The most rows that the server gives in one page.
const maxPageRows = 10_000

// Search hands visit each matching row as the server wrote it, up to limit rows, or all if limit is 0.
// It reports whether more rows match.
func (c Client) Search(ctx context.Context, project uint32, signal string, query url.Values, limit int, visit func(row json.RawMessage) error) (more bool, err error) {
	query = maps.Clone(query)
	for seen := 0; limit == 0 || seen < limit; {
		size := maxPageRows
		if limit > 0 {
			size = min(size, limit-seen)
		}
		query.Set("limit", strconv.Itoa(size))
		var page struct {
			Rows       []json.RawMessage
			NextCursor string `json:"next_cursor"`
		}
		if err := c.call(ctx, request{method: http.MethodGet, path: projectPath(project, signal), query: query}, &page); err != nil {
			return false, err
		}
		for _, row := range page.Rows {
			if err := visit(row); err != nil {
				return false, err
			}
		}
		if page.NextCursor == "" {
			return false, nil
		}
		seen += len(page.Rows)
		query.Set("cursor", page.NextCursor)
	}
	return true, nil
}

// Stats is the answer to a request for statistics, with its rows as the server wrote them.
type Stats struct {
	Rows        []json.RawMessage
	Truncated   bool
	Approximate []string
}

// Stats aggregates the matching rows.
func (c Client) Stats(ctx context.Context, project uint32, signal string, query url.Values) (stats Stats, err error) {
	err = c.call(ctx, request{method: http.MethodGet, path: projectPath(project, signal+"/stats"), query: query}, &stats)
	return stats, err
}
