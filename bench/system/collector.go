package system

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/internal/engine"
)

//go:embed collector.yaml
var collectorConfig []byte

const collectorAccount = "otel"

// collector is the OpenTelemetry Collector's ClickHouse exporter, writing to the engine that Plimsoll embeds.
type collector struct {
	program
	format Format
}

type collectorServer struct {
	httpServer
	engine hosted
	reader *ch.Client
}

func (c collector) Start(ctx context.Context, binary string, place Place) (Server, error) {
	hosted, err := host(ctx, place.Data(), []engine.Account{{
		Name: collectorAccount, Grants: []string{"ALL ON *.*"},
		Settings: map[string]string{"date_time_output_format": "iso", "use_query_condition_cache": "0"},
	}})
	if err != nil {
		return nil, err
	}
	server := &collectorServer{engine: hosted}
	if err := server.connect(ctx, binary, place, c.format); err != nil {
		return nil, errors.Join(err, hosted.stop())
	}
	return server, nil
}

// connect starts the collector, and the connection for queries.
func (s *collectorServer) connect(ctx context.Context, binary string, place Place, format Format) error {
	address, err := s.engine.Address(ctx)
	if err != nil {
		return err
	}
	if s.endpoint, err = newEndpoint("/v1/"+format.signal(), format); err != nil {
		return err
	}
	password := s.engine.Password(collectorAccount)
	config := place.File("collector.yaml")
	if err := os.WriteFile(config, bytes.ReplaceAll(collectorConfig, []byte("SIGNAL"), []byte(format.signal())), 0o600); err != nil {
		return err
	}
	command := exec.Command(binary, "--config", config)
	command.Env = append(os.Environ(), "LISTEN="+s.address, "CLICKHOUSE="+address, "ACCOUNT="+collectorAccount, "PASSWORD="+password)
	if s.process, err = launch(ctx, command, place, func(ctx context.Context) error {
		empty, _ := format.Encode(nil)
		return s.Send(ctx, empty)
	}); err != nil {
		return err
	}
	if s.reader, err = ch.Dial(ctx, ch.Options{Address: address, User: collectorAccount, Password: password}); err != nil {
		return errors.Join(err, s.process.Stop())
	}
	return nil
}

func (s *collectorServer) PIDs() []int { return append(s.process.PIDs(), s.engine.PID()) }

func (s *collectorServer) Stop() error {
	return errors.Join(s.reader.Close(), s.process.Stop(), s.engine.stop())
}

func (s *collectorServer) Fetch(ctx context.Context, sql string) ([]byte, error) {
	var reply []byte
	var lines proto.ColStr
	err := s.reader.Do(ctx, ch.Query{
		Body:   sql,
		Result: proto.Results{{Name: "line", Data: &lines}},
		OnResult: func(context.Context, proto.Block) error {
			reply = append(reply, lines.Buf...)
			return nil
		},
	})
	return reply, err
}

// Request asks for JSON lines, so that the time includes writing them, as it does for the others.
func (c collector) Request(query quiz.Query, within Range) string {
	table := "logs AS (SELECT *, `__otel_materialized_k8s.pod.name` FROM otel.otel_logs"
	if c.format.Protocol == Spans {
		table = "spans AS (SELECT * FROM otel.otel_traces"
	}
	return fmt.Sprintf("WITH %s WHERE Timestamp >= %d AND Timestamp < %d) SELECT formatRow('JSONEachRow', *) AS line FROM (%s)",
		table, within.From.Unix(), within.To.Unix(), query.SQL)
}

func (collector) Decode(reply []byte) ([]quiz.Record, error) { return decodeJSONLines(reply, nil) }
