package corpus

import (
	"bytes"
	"crypto/sha256"
	"regexp"
	"strings"
	"testing"
	"time"

	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	"google.golang.org/protobuf/proto"
)

func testConfig(seed uint64, rows int) Config {
	return Config{Seed: seed, Rows: rows, End: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
}

func TestSeedDecidesTheBytes(t *testing.T) {
	digest := func(seed uint64) []byte {
		hash := sha256.New()
		for request := range Requests(testConfig(seed, 5000)) {
			hash.Write(request.OTLP())
		}
		return hash.Sum(nil)
	}
	first := digest(1)
	if !bytes.Equal(first, digest(1)) {
		t.Error("one seed gave two corpora")
	}
	if bytes.Equal(first, digest(2)) {
		t.Error("two seeds gave one corpus")
	}
}

func TestShape(t *testing.T) {
	config := testConfig(1, 100_000)
	counts, pods, services := map[string]float64{}, map[*Pod]bool{}, map[string]bool{}
	count := func(name string, holds bool) {
		if holds {
			counts[name]++
		}
	}
	prose := regexp.MustCompile(`^(\pL+[,.!?]? ){7,}\pL+[,.!?]?$`)
	for request := range Requests(config) {
		counts["bytes"] += float64(len(request.OTLP()))
		for _, row := range request {
			pods[row.Pod], services[row.Pod.Service] = true, true
			count("rows", true)
			count("errors", row.Level == Error)
			count("traced", row.TraceID != [16]byte{})
			count("stacks", strings.Contains(row.Message, "\n"))
			count("prose", prose.MatchString(row.Message))
			counts["attributes"] += float64(len(row.Attributes))
			if row.Time < config.Start().UnixNano() || row.Time >= config.End.UnixNano() {
				t.Fatalf("out of range: %+v", row)
			}
			if len(row.Pod.Resource) != 14 || len(row.Attributes) < 2 || len(row.Attributes) > 9 {
				t.Fatalf("wrong number of attributes: %+v", row)
			}
		}
	}
	between := func(name string, got, low, high float64) {
		t.Logf("%s: %.4g", name, got)
		if got < low || got > high {
			t.Errorf("%s is %.4g, want %g to %g", name, got, low, high)
		}
	}
	rows := float64(config.Rows)
	between("rows", counts["rows"], rows, rows)
	between("services", float64(len(services)), 40, 40)
	between("pods", float64(len(pods)), 300, 600)
	between("OTLP bytes a row", counts["bytes"]/rows, 320, 390)
	between("attributes a row", counts["attributes"]/rows, 5, 8)
	between("share of errors", counts["errors"]/rows, 0.015, 0.03)
	between("share in a trace", counts["traced"]/rows, 0.5, 0.8)
	between("share with a stack trace", counts["stacks"]/rows, 0.002, 0.01)
	between("share of free text", counts["prose"]/rows, 0.03, 0.05)
}

func TestOTLPIsReadByTheOfficialTypes(t *testing.T) {
	for request := range Requests(testConfig(1, 2000)) {
		var logs logspb.LogsData
		if err := proto.Unmarshal(request.OTLP(), &logs); err != nil {
			t.Fatal(err)
		}
		rest := request
		for _, resource := range logs.ResourceLogs {
			service := resource.Resource.Attributes[0].Value.GetStringValue()
			for _, got := range resource.ScopeLogs[0].LogRecords {
				want := rest[0]
				rest = rest[1:]
				if service != want.Pod.Service || got.TimeUnixNano != uint64(want.Time) || got.Body.GetStringValue() != want.Message ||
					got.SeverityNumber.String() != "SEVERITY_NUMBER_"+string(want.Level) || len(got.Attributes) != len(want.Attributes) {
					t.Fatalf("decoded %v of %s, want %+v", got, service, want)
				}
			}
		}
		if len(rest) > 0 {
			t.Fatalf("%d rows are missing", len(rest))
		}
	}
}
