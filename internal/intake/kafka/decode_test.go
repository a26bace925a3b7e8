package kafka

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

func TestPoisonRecordKeepsActivityOutOfLogs(t *testing.T) {
	h := intaketest.New(t, 0)
	cutOff := `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"eventName":"plimsoll.activity","body":{"stringValue":"for acme"`
	m := messages{decoder: newDecoder(&Source{Format: formatOTLP})}
	_, refusal := h.Gate.Deliver(t.Context(), &intake.Delivery{Project: 1, Fill: func(batch *intake.Batch) *intake.Refusal {
		m.add(batch, []*kgo.Record{{Value: []byte(cutOff)}})
		return nil
	}})
	if rows := h.Rows(); refusal != nil || len(rows) != 1 || rows[0].Message != withheld {
		t.Errorf("got %v, %v", rows, refusal)
	}
}
