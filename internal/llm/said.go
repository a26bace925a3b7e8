package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/dialect"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// maxReadBodyBytes bounds one read. It holds four of the largest bodies.
const maxReadBodyBytes = 32 << 20

// The values of Said.Bodies.
const (
	bodiesShown  = "shown"
	bodiesHidden = "hidden"
	bodiesAbsent = "absent"
)

// Said is what was said in a call or a span, or why that is not shown.
type Said struct {
	Bodies string    `json:"bodies" enum:"shown,hidden,absent" doc:"They are hidden from viewers, and absent if they have expired or were not recorded."`
	Body   *CallBody `json:"body,omitempty"`
}

// CallBody is a request and its response, after redaction.
type CallBody struct {
	Dialect      string               `json:"dialect"`
	Request      string               `json:"request"`
	Response     string               `json:"response" doc:"A stream is put together as if it had not been streamed."`
	Cut          bool                 `json:"cut" doc:"It was too long to keep whole."`
	Conversation dialect.Conversation `json:"conversation"`
}

// saidIn puts the parts of a body together.
func saidIn(parts []event.Body) Said {
	if len(parts) == 0 {
		return Said{Bodies: bodiesAbsent}
	}
	var requests, responses [][]byte
	body := CallBody{Dialect: parts[0].Dialect}
	for _, part := range parts {
		if body.Cut = body.Cut || part.Cut; len(part.Request) > 0 {
			requests = append(requests, part.Request)
		}
		if len(part.Response) > 0 {
			responses = append(responses, part.Response)
		}
	}
	request, response := joinParts(body.Dialect, requests), joinParts(body.Dialect, responses)
	body.Request, body.Response, body.Conversation = string(request), string(response), dialect.Read(body.Dialect, request, response)
	return Said{bodiesShown, &body}
}

// joinParts concatenates the messages of parts. In the providers' dialects each part is whole, and the last is the newest.
func joinParts(name string, parts [][]byte) []byte {
	if len(parts) == 0 {
		return nil
	}
	if len(parts) == 1 || name != dialect.Messages {
		return parts[len(parts)-1]
	}
	var messages []json.RawMessage
	joined := map[string]any{}
	for _, part := range parts {
		var (
			members map[string]json.RawMessage
			more    []json.RawMessage
		)
		_ = json.Unmarshal(part, &members) // the intake wrote it
		_ = json.Unmarshal(members["messages"], &more)
		messages = append(messages, more...)
		for name, value := range members {
			joined[name] = value
		}
	}
	if messages != nil {
		joined["messages"] = messages
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(joined) // every value has been parsed
	return bytes.TrimSpace(text.Bytes())
}

// readParts returns the parts of some bodies by their id, in order. If they are too many bytes, the last that it returns is marked as cut.
func (s Store) readParts(ctx context.Context, scope query.Scope, ids []string) (parts map[string][]event.Body, whole bool, err error) {
	size := 0
	all, err := explore.Read(ctx, s.Explorer, scope, func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
		size = 0
		return b.Statement("bodies", fmt.Sprintf("SELECT id, time, digest, dialect, request, response, cut %s ORDER BY time, batch, position LIMIT 1 BY id, time, digest",
			b.FromBodies(b.IDIn(schema.CallID, ids))))
	}, func(row clickhouse.Row) (event.Body, error) {
		part := event.Body{Call: [16]byte(row.Text(0)), Dialect: string(row.Text(3)), Request: bytes.Clone(row.Text(4)), Response: bytes.Clone(row.Text(5)), Cut: row.Int(6) != 0}
		if size += row.Bytes(); size > maxReadBodyBytes {
			part.Cut = true
			return part, explore.ErrEnough
		}
		return part, nil
	})
	parts = map[string][]event.Body{}
	for _, part := range all {
		id := event.HexID(part.Call[:])
		parts[id] = append(parts[id], part)
	}
	if errors.Is(err, explore.ErrEnough) {
		return parts, false, nil
	}
	return parts, true, err
}

// eachSaid visits what was said in some calls, which are in order of time, until visit returns false.
func (s Store) eachSaid(ctx context.Context, scope query.Scope, rows []*CallRow, visit func(*CallRow, Said) bool) error {
	const mostTogether = 100
	for together := mostTogether; len(rows) > 0; {
		some := rows[:min(together, len(rows))]
		parts, whole, err := s.partsOf(ctx, scope, some)
		if err != nil {
			return err
		}
		if !whole && len(some) > 1 {
			together = (len(some) + 3) / 4
			continue
		}
		for _, r := range some {
			said := Said{Bodies: bodiesHidden}
			if scope.AllowsBodies(r.Service) {
				said = saidIn(parts[r.ID])
			}
			if !visit(r, said) {
				return nil
			}
		}
		rows = rows[len(some):]
	}
	return nil
}

// partsOf is readParts for calls. One that has no body of its own gets that of another report of it.
func (s Store) partsOf(ctx context.Context, scope query.Scope, rows []*CallRow) (parts map[string][]event.Body, whole bool, err error) {
	if rows = slices.DeleteFunc(slices.Clone(rows), func(r *CallRow) bool { return !scope.AllowsBodies(r.Service) }); len(rows) == 0 {
		return nil, true, nil
	}
	var ids []string
	for _, r := range rows {
		ids = append(ids, r.ID)
	}
	last := slices.MaxFunc(rows, func(a, b *CallRow) int { return a.end().Compare(b.end()) })
	scope = scope.Since(rows[0].Time).Before(last.end())
	if parts, whole, err = s.readParts(ctx, scope, ids); err != nil || !whole {
		return parts, whole, err
	}
	echoes, err := s.echoesOf(ctx, scope, slices.DeleteFunc(rows, func(r *CallRow) bool { return parts[r.ID] != nil }))
	if len(echoes) == 0 {
		return parts, true, err
	}
	all := slices.Concat(slices.Collect(maps.Values(echoes))...)
	ids = ids[:0]
	for _, e := range all {
		ids = append(ids, e.id)
	}
	echoed, whole, err := s.readParts(ctx, scope, ids)
	for _, e := range all {
		if parts[e.twin] == nil {
			parts[e.twin] = echoed[e.id]
		}
	}
	return parts, whole, err
}
