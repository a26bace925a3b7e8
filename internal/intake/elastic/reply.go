package elastic

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// writeItems answers with an item for each action. Fluent Bit and Vector search the reply for
// "errors":false,"items":[ and "errors":true as text, so its order and spacing are fixed.
// Elastic's Java client fails on an item without an index; as for a data stream, that is the one behind the name that was sent.
func writeItems(w http.ResponseWriter, took time.Duration, verbs []verb, refusals []intake.RecordRefusal) {
	const pieceBytes = 32 << 10
	// A pipeline that joins lines may refuse one after those that follow it.
	slices.SortStableFunc(refusals, func(a, b intake.RecordRefusal) int { return a.Position - b.Position })
	refusals = slices.CompactFunc(refusals, func(a, b intake.RecordRefusal) bool { return a.Position == b.Position })
	reply := fmt.Appendf(make([]byte, 0, min(64+48*len(verbs), pieceBytes+1024)), `{"took":%d,"errors":%t,"items":[`, took.Milliseconds(), len(refusals) > 0)
	for i, v := range verbs {
		if i > 0 {
			reply = append(reply, ',')
		}
		reply = append(append(reply, `{"`...), v.String()...)
		if len(refusals) > 0 && refusals[0].Position == i+1 {
			reply = append(reply, `":{"_index":"logs","status":400,"error":{`...)
			reply = append(appendCause(reply, refusals[0].Reason, refusals[0].Detail), "}}}"...)
			refusals = refusals[1:]
		} else {
			reply = append(reply, `":{"_index":"logs","status":201}}`...)
		}
		if len(reply) >= pieceBytes {
			write(w, reply)
			reply = reply[:0]
		}
	}
	write(w, append(reply, "]}"...))
}

// writeError refuses a whole request in Elasticsearch's form.
func writeError(w http.ResponseWriter, refusal *intake.Refusal) {
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="plimsoll"`) // Java's clients send a password only when asked
	}
	w.WriteHeader(refusal.Status)
	cause := appendCause(nil, refusal.Reason, refusal.Detail)
	write(w, fmt.Appendf(nil, `{"error":{"root_cause":[{%s}],%[1]s},"status":%d}`, cause, refusal.Status))
}

func appendCause(dst []byte, reason, detail string) []byte {
	dst = event.AppendJSONString(append(dst, `"type":`...), reason)
	return event.AppendJSONString(append(dst, `,"reason":`...), detail)
}

func write(w http.ResponseWriter, text []byte) {
	_, _ = w.Write(text) // fails only when the caller has left
}
