package explore

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/query"
)

// tail streams the rows that match a selection as server-sent events.
type tail[Row query.Record] struct {
	signal       Signal[Row]
	selection    Selection
	subscription *subscription
	stillAllowed func() bool // false once the caller's access has shrunk or ended
}

func (t tail[Row]) stream(ctx context.Context, w http.ResponseWriter, closed <-chan struct{}) {
	if relay := t.subscription.relay; relay != nil {
		<-relay.connected
	}
	api.BeginEvents(w)
	connection, heartbeat := http.NewResponseController(w), time.Tick(api.HeartbeatInterval)
	send := func(format string, arguments ...any) error {
		_, err := fmt.Fprintf(api.Impatient{ResponseWriter: w}, format+"\n\n", arguments...)
		return err
	}
	for err := send(": connected"); err == nil && connection.Flush() == nil; {
		select {
		case <-t.subscription.arrived:
		case <-heartbeat:
			err = send(": heartbeat")
		case <-ctx.Done():
			return
		case <-closed:
			return
		}
		if !t.stillAllowed() {
			return
		}
		err = cmp.Or(err, t.sendArrived(send))
	}
}

func (t tail[Row]) sendArrived(send func(format string, arguments ...any) error) (err error) {
	taken := t.subscription.take()
	sendRow := func(row Row) bool {
		if t.signal.Foresee != nil {
			t.signal.Foresee(t.selection.Scope, row)
		}
		if service, _ := row.Own("service"); !t.selection.Scope.Allows(service) || !query.Match(t.selection.Search, row) {
			return true
		}
		var data []byte
		if data, err = json.Marshal(row); err == nil {
			err = send("event: row\ndata: %s", data)
		}
		return err == nil
	}
	for _, frame := range taken.Frames {
		if unreadable := t.signal.FrameRows(frame, sendRow); unreadable != nil || err != nil {
			return cmp.Or(err, unreadable)
		}
	}
	switch {
	case taken.Unreachable > 0:
		return send("event: skipped\ndata: {\"requests\":%d,\"nodes\":%d}", taken.Skipped, taken.Unreachable)
	case taken.Skipped > 0:
		return send("event: skipped\ndata: {\"requests\":%d}", taken.Skipped)
	}
	return nil
}
