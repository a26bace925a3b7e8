package erasure

import (
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

func selecting(t *testing.T, search string, ordered time.Time) selection {
	t.Helper()
	s, err := newSelection(control.Erasure{Kind: control.SearchErasure, Subject: &search, Ordered: ordered})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestALateJobSparesWhatHasComeSinceItsOrder(t *testing.T) {
	ordered := time.Now().Add(-48 * time.Hour)
	s := selecting(t, "service:checkout", ordered)
	for after, want := range map[time.Duration]bool{-400 * day: true, 10 * time.Minute: true, 11 * time.Minute: false, day: false} {
		if got := s.holds(ordered.Add(after).UnixNano()); got != want {
			t.Errorf("an event of %v after the order is erased: %v", after, got)
		}
	}
}

func TestOnlyAWordQuotesAValue(t *testing.T) {
	quoted := gone(wanted(selecting(t, "user:ann OR *elda* OR name:田中 OR id:7 -keep:norah", time.Now()).search)).quotedIn()
	for text, want := range map[string]bool{
		"Ann": true, "cart_ann.total": true, "Griseldas": true, "田中さん": true, "Cannot read": false, "channel": false, "7": false, "norah": false,
	} {
		if got := quoted(text); got != want {
			t.Errorf("%q quotes an erased value: %v", text, got)
		}
	}
}
