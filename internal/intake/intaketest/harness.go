// Package intaketest runs a Gate for tests, and reads back what it spooled.
package intaketest

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// The ingest keys of a Harness.
const (
	Key      = "key_of_project_1"
	OtherKey = "key_of_project_2"
	// DSNKey is the public key of a DSN of project 1 that is named shop.
	DSNKey = "00000000000000000000000000000000"
)

// Harness stands on both sides of a Gate. Set its fields while no request is in flight.
type Harness struct {
	Gate *intake.Gate
	Mux  *http.ServeMux
	// Project is the one that Key writes to. Its retention starts as the longest there is.
	Project  control.Project
	Pipeline intake.Pipeline // of Project
	Activity *control.ActivitySettings
	SpoolErr error
	// Discard keeps the harness's own work out of a measurement.
	Discard bool

	t           testing.TB
	mu          sync.Mutex
	frames      map[event.Signal][][]byte
	unpublished int
	counts      map[string]int
	series      map[seriesHour]string // the labels that have been described
}

// New returns a Harness with an empty Mux. A readTimeout of zero is the Gate's default.
func New(t testing.TB, readTimeout time.Duration) *Harness {
	h := &Harness{t: t, Mux: http.NewServeMux(), counts: map[string]int{}, frames: map[event.Signal][][]byte{}, series: map[seriesHour]string{}}
	h.Project = control.Project{ID: 1, Retention: control.Retention{LogsDays: 36500, SpansDays: 36500, ErrorsDays: 36500, LLMDays: 36500, LLMBodiesDays: 36500, ActivityDays: 36500, MetricsDays: 36500}}
	h.Project.Limits.ActiveSeries = 1_000_000
	h.Activity = control.DefaultActivitySettings()
	h.Gate = intake.NewGate(intake.Config{Keys: keys{h}, Spool: h, Tally: h, Publish: h.publish, PipelineOf: h.pipelineOf, ReadTimeout: readTimeout})
	return h
}

// GateTo returns another Gate with the same keys and tally, that writes to a real spool.
func (h *Harness) GateTo(disk *spool.Spool) *intake.Gate {
	return intake.NewGate(intake.Config{Keys: keys{h}, Spool: disk, Tally: h})
}

// keys knows the projects 1 and 2, and Key and OtherKey for them.
type keys struct{ h *Harness }

func (k keys) IngestKey(secret string) (control.KeyID, control.Project, bool) {
	id := map[string]event.ProjectID{Key: 1, OtherKey: 2}[secret]
	project, known := k.Project(id)
	return control.KeyID(id), project, known
}

func (k keys) DSN(publicKey string) (control.DSN, control.Project, bool) {
	if publicKey != DSNKey {
		return control.DSN{}, control.Project{}, false
	}
	return control.DSN{ID: 3, Project: 1, Name: "shop", PublicKey: publicKey}, k.h.Project, true
}

func (k keys) Project(id event.ProjectID) (control.Project, bool) {
	if id == 2 {
		return control.Project{ID: 2, Retention: k.h.Project.Retention, Limits: control.Limits{ActiveSeries: k.h.Project.Limits.ActiveSeries}}, true
	}
	return k.h.Project, id == 1
}

func (k keys) ActivitySettings(event.ProjectID) *control.ActivitySettings { return k.h.Activity }

// Append keeps the entry's frames, or fails with SpoolErr.
func (h *Harness) Append(entry spool.Entry) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.SpoolErr == nil && !h.Discard {
		for _, frame := range entry.Frames {
			h.frames[frame.Signal] = append(h.frames[frame.Signal], bytes.Clone(frame.Payload))
			h.unpublished++
		}
	}
	return h.SpoolErr
}

// FailSpool sets SpoolErr while a source is running.
func (h *Harness) FailSpool(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.SpoolErr = err
}

func (h *Harness) publish(event.ProjectID, spool.Frame) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unpublished--
}

// Accepted counts under "accepted".
func (h *Harness) Accepted(p event.ProjectID, k control.KeyID, s event.Signal, records, _ int) {
	h.Refused(p, k, s, "accepted", records, "")
}

// Dropped counts under the reason.
func (h *Harness) Dropped(p event.ProjectID, k control.KeyID, s event.Signal, reason string, records int) {
	h.Refused(p, k, s, reason, records, "")
}

// DroppedContextKey counts under "context." and the name.
func (h *Harness) DroppedContextKey(p event.ProjectID, name string, events int) {
	h.Refused(p, 0, event.Activities, "context."+name, events, "")
}

func (h *Harness) pipelineOf(id event.ProjectID) intake.Pipeline {
	if id != h.Project.ID {
		return nil
	}
	return h.Pipeline
}

// Refused counts under the reason.
func (h *Harness) Refused(_ event.ProjectID, _ control.KeyID, _ event.Signal, reason string, records int, _ string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.counts[reason] += records
}

// Counts returns what WantCounts would check.
func (h *Harness) Counts() map[string]int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.counts)
}

// WantCounts checks what was tallied since it was last called.
func (h *Harness) WantCounts(want map[string]int) {
	h.t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !maps.Equal(h.counts, want) {
		h.t.Errorf("tallied %v, want %v", h.counts, want)
	}
	clear(h.counts)
}

// Post sends body to Mux with Key. headers are names and values in turn.
func (h *Harness) Post(target string, body []byte, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, target, bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+Key)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	h.Mux.ServeHTTP(reply, request)
	return reply
}

// Capture returns a file of the public captures, and skips the test where they are absent.
func Capture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../../../shared/data", name)) // from a protocol's folder
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the public capture %s is absent", name)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}
