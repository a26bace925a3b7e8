package system

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
)

// prometheus is the one on the PATH, with its defaults. It scrapes nothing, and receives remote write.
type prometheus struct{}

func (prometheus) Build(context.Context) (string, error) { return exec.LookPath(Prometheus) }

func (prometheus) Start(ctx context.Context, binary string, place Place) (Server, error) {
	api, err := newEndpoint("/api/v1/write", Format{Protocol: Metrics})
	config := place.File("prometheus.yml")
	if err := errors.Join(err, os.WriteFile(config, nil, 0o600)); err != nil {
		return nil, err
	}
	command := exec.Command(binary, "--config.file", config, "--storage.tsdb.path", place.Data(),
		"--web.listen-address", api.address, "--web.enable-remote-write-receiver")
	running, err := launch(ctx, command, place, api.answers("/-/ready"))
	return httpServer{api, running}, err
}

// Request has a range query take a step at each scrape, as Grafana does for an hour.
func (prometheus) Request(query quiz.Query, within Range) string {
	parameters := maps.Clone(query.Plimsoll.Parameters)
	from, to := within.texts()
	if query.Plimsoll.Path == quiz.InstantPath {
		parameters.Set("time", to)
	} else {
		parameters.Set("start", from)
		parameters.Set("end", to)
	}
	if query.Plimsoll.Path == quiz.RangePath {
		parameters.Set("step", corpus.ScrapeInterval.String())
	}
	return "/api/v1/" + query.Plimsoll.Path + "?" + parameters.Encode()
}

// Decode gives a record for each point, or for each value of a label.
func (prometheus) Decode(reply []byte) (records []quiz.Record, err error) {
	var values struct{ Data []string }
	if json.Unmarshal(reply, &values) == nil {
		for _, value := range values.Data {
			if !strings.HasPrefix(value, "plimsoll:") { // those are derived from events
				records = append(records, quiz.Record{quiz.SeriesField: value})
			}
		}
		return records, nil
	}
	var answer struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  *[2]any
				Values [][2]any
			}
		}
	}
	err = json.Unmarshal(reply, &answer)
	for _, series := range answer.Data.Result {
		if series.Value != nil {
			series.Values = append(series.Values, *series.Value)
		}
		for _, point := range series.Values {
			records = append(records, quiz.Record{quiz.SeriesField: fmt.Sprint(series.Metric, point[0]), quiz.ValueField: fmt.Sprint(point[1])})
		}
	}
	return records, err
}

// plimsollMetrics is Plimsoll, asked as Prometheus is.
type plimsollMetrics struct{ plimsoll }

func (plimsollMetrics) Request(query quiz.Query, within Range) string {
	return "/prometheus" + prometheus{}.Request(query, within)
}

func (plimsollMetrics) Decode(reply []byte) ([]quiz.Record, error) { return prometheus{}.Decode(reply) }
