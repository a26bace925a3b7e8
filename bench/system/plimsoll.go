package system

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
)

// plimsoll is `plimsoll serve` with its defaults, used through its public API.
type plimsoll struct {
	program
	format Format
}

type plimsollServer struct {
	httpServer
	ingestKey, token string
}

func (s plimsollServer) String() string {
	return "PLIMSOLL_URL=" + s.endpoint.String() + " PLIMSOLL_TOKEN=" + s.token + " PLIMSOLL_INGEST_KEY=" + s.ingestKey
}

func (p plimsoll) Start(ctx context.Context, binary string, place Place) (Server, error) {
	return p.startWith(ctx, binary, place)
}

func (p plimsoll) startWith(ctx context.Context, binary string, place Place, flags ...string) (Server, error) {
	paths := map[string]string{
		OTLP: "/v1/logs", Bulk: "/elasticsearch/_bulk", JSONLines: "/ingest/logs", Spans: "/v1/traces", Calls: "/v1/traces", Errors: "/api/1/envelope/",
		Activity: "/ingest/activity", Metrics: "/prometheus/api/v1/write",
	}
	api, endpointErr := newEndpoint(paths[p.format.Protocol], p.format)
	grpcAddress, addressErr := freeAddress()
	ingestKey, keyErr := keptSecret(place.File("ingest-key"))
	token, tokenErr := keptSecret(place.File("admin-token"))
	if err := errors.Join(endpointErr, addressErr, keyErr, tokenErr); err != nil {
		return nil, err
	}
	if p.format.Protocol == Errors {
		api.sendHeader.Set("X-Sentry-Auth", "Sentry sentry_key="+ingestKey+", sentry_version=7, sentry_client=sentry.python/2.48.0")
	} else {
		api.sendHeader.Set("Authorization", "Bearer "+ingestKey)
	}
	api.readHeader.Set("Authorization", "Bearer "+token)
	command := exec.Command(binary, "serve", "--data", place.Data(), "--listen", api.address, "--grpc-listen", grpcAddress)
	if p.format.Protocol == LLM { // where the stand-in for a provider listens
		command.Args = append(command.Args, "--outbound-allow", "127.0.0.1")
	}
	if p.format.Protocol == Activity { // or the backlog would take as much disk as the tables
		command.Args = append(command.Args, "--spool-size", "1GiB")
	}
	if p.format.Uncached {
		command.Args = append(command.Args, "--metrics-memory", "1KiB")
	}
	command.Args = append(command.Args, flags...)
	command.Env = append(os.Environ(), "PLIMSOLL_INGEST_KEY="+ingestKey, "PLIMSOLL_ADMIN_TOKEN="+token)
	running, err := launch(ctx, command, place, api.answers("/readyz"))
	return plimsollServer{httpServer{api, running}, ingestKey, token}, err
}

// keptSecret returns the same random secret at each start on the same data.
func keptSecret(path string) (string, error) {
	kept, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		kept = []byte(rand.Text())
		err = os.WriteFile(path, kept, 0o600)
	}
	return string(kept), err
}

func (plimsoll) Request(query quiz.Query, within Range) string {
	path, parameters := "/api/v1/projects/1/"+query.Plimsoll.Path, maps.Clone(query.Plimsoll.Parameters)
	if parameters == nil {
		return path
	}
	from, to := within.texts()
	parameters.Set("from", from)
	parameters.Set("to", to)
	return path + "?" + parameters.Encode()
}

func (p plimsoll) Decode(reply []byte) ([]quiz.Record, error) {
	if bytes.HasPrefix(reply, []byte(`{"time":`)) { // one call
		reply = slices.Concat([]byte(`{"rows":[`), reply, []byte("]}"))
	}
	decoder := json.NewDecoder(bytes.NewReader(reply))
	if p.format.Protocol == Calls { // money has more digits than a float
		decoder.UseNumber()
	}
	var page struct{ Rows, Spans, Calls []map[string]any }
	if err := decoder.Decode(&page); err != nil {
		return nil, err
	}
	renames := map[string]string{
		"service": corpus.ServiceKey, "environment": "deployment.environment.name",
		"count": quiz.ValueField, "p95(duration_ms)": quiz.ValueField,
	}
	var records []quiz.Record
	for _, row := range slices.Concat(page.Rows, page.Spans, page.Calls) {
		records = append(records, quiz.NewRecord(row, renames))
	}
	return records, nil
}
