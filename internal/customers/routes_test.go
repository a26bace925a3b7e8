package customers

import (
	"bytes"
	"context"
	"encoding/base64"
	"net/http"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

const placeInFeed = "the timeStreamID"

// twoPages is a feed whose second page has one event, named by the cursor that led to it.
type twoPages struct{ Reads }

func (twoPages) Feed(_ context.Context, _ event.Viewer, _ bool, cursor string, _ int) (event.CustomerFeed, error) {
	if cursor == "" {
		return event.CustomerFeed{NextCursor: base64.RawURLEncoding.EncodeToString([]byte(placeInFeed))}, nil
	}
	place, err := base64.RawURLEncoding.DecodeString(cursor)
	return event.CustomerFeed{Rows: []event.CustomerEvent{{ID: string(place)}}}, err
}

func TestCursorsHideStreamIDs(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.history.Reads = twoPages{}
	get := func(cursor string, page any) int {
		return f.call(http.MethodGet, customerPath+"activity?cursor="+cursor, f.token("acme"), "", page)
	}
	var first, second event.CustomerFeed
	equal(t, "the first page", get("", &first), http.StatusOK)
	if shown := must(base64.RawURLEncoding.DecodeString(first.NextCursor)); bytes.Contains(shown, []byte("StreamID")) {
		t.Errorf("the cursor shows %q", shown)
	}
	get(first.NextCursor, &second)
	if len(second.Rows) != 1 || second.Rows[0].ID != placeInFeed || second.NextCursor != "" {
		t.Errorf("the second page is %+v", second)
	}
	equal(t, "a cursor that is none", get("x", nil), http.StatusBadRequest)
}
