package logs_test

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/logs"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// record is a log as plain Go values: string, int64, float64, bool, or rawJSON for the rest.
type record struct {
	time                 time.Time
	service, level       string
	message              string
	trace                [16]byte
	attributes, resource map[string]any
}

type rawJSON string

func valueOf(v any) event.Value {
	switch v := v.(type) {
	case string:
		return event.StringValue([]byte(v))
	case int64:
		return event.IntValue(v)
	case float64:
		return event.FloatValue(v)
	case bool:
		return event.BoolValue(v)
	}
	return event.JSONValue([]byte(v.(rawJSON)))
}

func attributesOf(values map[string]any) (list []event.Attribute) {
	for key, value := range values {
		list = append(list, event.Attribute{Key: []byte(key), Value: valueOf(value)})
	}
	slices.SortFunc(list, func(a, b event.Attribute) int { return bytes.Compare(a.Key, b.Key) })
	return list
}

func frameOf(records ...record) []byte {
	var w event.FrameWriter
	w.Reset(30)
	for _, r := range records {
		w.SetOrigin(&event.Origin{Service: []byte(r.service), Resource: event.AppendObject(nil, attributesOf(r.resource))})
		log := event.Log{Time: r.time.UnixNano(), Level: []byte(r.level), Message: []byte(r.message), TraceID: r.trace, Attributes: attributesOf(r.attributes)}
		var keys []event.KeyID
		for _, a := range log.Attributes {
			keys = append(keys, w.Key(a.Key))
		}
		w.AppendLog(&log, keys)
	}
	return w.Bytes()
}

// store is the log table, with a sink and an explorer as one node has them.
type store struct {
	*clickhousetest.Server
	*explore.Explorer[*logs.Log]
	sink *logs.Sink
	t    testing.TB
	last uint64
}

func newStore(t testing.TB) *store { return nodeOn(t, clickhousetest.Start(t), false) }

func nodeOn(t testing.TB, server *clickhousetest.Server, shared bool) *store {
	catalog := attributes.NewCatalog(server.Writer, event.Logs, shared)
	explorer := &explore.Explorer[*logs.Log]{Signal: logs.Signal(catalog), Reader: server.Reader}
	return &store{Server: server, Explorer: explorer, sink: logs.NewSink(server.Writer, catalog), t: t, last: uint64(time.Now().UnixNano())}
}

func (s *store) load(project event.ProjectID, records ...record) {
	s.t.Helper()
	s.last++
	batch := spool.Batch{ID: s.last, Frames: []spool.ProjectFrame{{Project: project, Payload: frameOf(records...)}}}
	if rejections, err := s.sink.Load(s.t.Context(), batch); err != nil || rejections != nil {
		s.t.Fatal(err, rejections)
	}
}

func wholeScope(project event.ProjectID) query.Scope {
	return query.NewScope(project, nil, 30*24*time.Hour, time.Now())
}

func selecting(search string) explore.Selection {
	return explore.Selection{Scope: wholeScope(1), Search: must(query.Parse(search))}
}

// pages follows the cursors to the end.
func (s *store) pages(selection explore.Selection, request explore.PageRequest) (rows []*logs.Log, err error) {
	for {
		page, err := s.Rows(s.t.Context(), selection, request)
		if rows = append(rows, page.Rows...); err != nil || page.NextCursor == nil {
			return rows, err
		}
		request.Cursor = *page.NextCursor
	}
}

func (s *store) messages(search string) (messages []string) {
	for _, row := range must(s.pages(selecting(search), explore.PageRequest{Sort: "time", Limit: 1000})) {
		messages = append(messages, row.Message)
	}
	return messages
}
