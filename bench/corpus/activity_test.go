package corpus

import (
	"encoding/json"
	"slices"
	"testing"
	"time"
)

func TestOneCustomersActivityIsWhatWasSentOfIt(t *testing.T) {
	p := Product{Seed: 1, Events: 5000, Customers: 20, End: time.Unix(1e9, 0)}
	var all []Deed
	ids := map[string]bool{}
	for hour := range ActivityHours {
		all = p.Hour(all, hour)
	}
	for _, d := range all {
		if ids[d.ID()] = true; !json.Valid(d.AppendJSON(nil)) {
			t.Fatalf("%s is not JSON", d.AppendJSON(nil))
		}
	}
	if len(all) != p.Events || len(ids) != p.Events {
		t.Errorf("there are %d events with %d ids", len(all), len(ids))
	}
	sent := slices.DeleteFunc(all, func(d Deed) bool { return d.Customer != 3 })
	if slices.SortFunc(sent, byTime); len(sent) == 0 || !slices.Equal(sent, p.Of(3)) {
		t.Errorf("%d events were sent, and others are made again", len(sent))
	}
}
