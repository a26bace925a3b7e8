package corpus

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestErrorsAreRepeatableAndOfTheStatedSize(t *testing.T) {
	config := Config{Seed: 1, Rows: 100, End: time.Unix(1_750_000_000, 0), Faults: Faults{Issues: 30}}
	events := slices.Collect(Errors(config))
	if !reflect.DeepEqual(events, slices.Collect(Errors(config))) {
		t.Error("the same seed gave other events")
	}
	issues, size, zipped := map[string]bool{}, 0, 0
	for _, e := range events {
		lines := bytes.Split(e.Envelope, []byte("\n"))
		if !json.Valid(lines[2]) || !bytes.Contains(lines[1], fmt.Appendf(nil, `"length":%d}`, len(lines[2]))) {
			t.Fatalf("%.300s is no envelope", e.Envelope)
		}
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write(e.Envelope) // a buffer takes everything
		_ = writer.Close()
		issues[e.Issue], size, zipped = true, size+len(e.Envelope), zipped+packed.Len()
	}
	if mean := size / len(events); len(issues) != 30 || mean < 50_000 || mean > 54_000 || size > 8*zipped {
		t.Errorf("got %d issues, and events of %d bytes that gzip to %d", len(issues), mean, zipped/len(events))
	}
}
