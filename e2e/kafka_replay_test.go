package e2e

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func askReplay(p *harness.Project, topic, from, to string) harness.Reply {
	return p.Call(http.MethodPost, "/kafka/replay", harness.JSON(fields{"topic": topic, "from": from, "to": to}))
}

func startReplay(t *testing.T, p *harness.Project, topic, from, to string) {
	t.Helper()
	waitState(t, p, "consuming", "")
	if reply := askReplay(p, topic, from, to); reply.Status != http.StatusAccepted {
		t.Fatalf("the replay was answered with %d: %s", reply.Status, reply.Body)
	}
}

func waitReplayed(t *testing.T, p *harness.Project) kafkaTopic {
	t.Helper()
	return waitTopic(t, p, "the replay's end", func(s kafkaTopic) bool { return s.Replay.State == "done" })
}

// timed returns numbered lines whose Kafka timestamps are as at says.
func timed(topic string, partitions, count int, at func(n int) time.Time) []*kgo.Record {
	records := harness.Records(topic, partitions, numbered(0, count)...)
	for n, record := range records {
		record.Timestamp = at(n)
	}
	return records
}

// byService counts twice, since the projection answers the first and the rows the second.
func byService(t *testing.T, p *harness.Project) map[any]int {
	t.Helper()
	count := func(search string) map[any]int {
		counts := map[any]int{}
		for _, bucket := range p.Stats("by=service", "q="+search) {
			counts[bucket.Group["service"]] = bucket.Values["count"]
		}
		return counts
	}
	counts := count("")
	equal(t, "the projection's counts, against the rows'", counts, count("line"))
	return counts
}

func TestKafkaReplayReplacesItsWindow(t *testing.T) {
	t.Parallel()
	k, server := harness.NewKafka(t), harness.HostClickHouse(t, harness.NewAccounts())
	topic, other := k.NewTopic(2), k.NewTopic(2)
	base := time.Now().Add(-2 * time.Hour).Truncate(time.Second)
	second := func(n int) time.Time { return base.Add(time.Duration(n) * time.Second) }
	at := func(n int) time.Time { return second(cmp.Or(map[int]int{150: 299, 298: 150}[n], n)) } // two are out of order
	k.Produce(slices.Concat(timed(topic, 2, 300, at), timed(other, 2, 300, at))...)

	// The first rows are read wrongly, as text, and are still in the spool when the replay begins.
	server.Proxy.Cut()
	start := func(data string, settings ...string) *harness.App {
		return suite.Start(t, harness.Options{Data: data, Args: server.Args(k.Args(topic+","+other, settings...)...)})
	}
	app := start("", "--kafka-format", "text", "--kafka-service", "old")
	k.WaitCommitted(topic, 300)
	k.WaitCommitted(other, 300)
	app.Send(harness.JSON(fields{"time": stamp(second(120)), "service": "http", "message": "line"}))
	app.Stop()
	token := app.Token
	app = start(app.Data(), "--kafka-service", "new")
	p := app.As(token)
	askReplay(p, "absent", "now-1h", "now").Problem(http.StatusNotFound, "no_such_topic")
	askReplay(p, topic, "now", "now-1h").Problem(http.StatusUnprocessableEntity, "invalid_request")
	startReplay(t, p, topic, stamp(second(100)), stamp(second(200)))
	askReplay(p, topic, "now-1h", "now").Problem(http.StatusConflict, "replay_running")
	waitTopic(t, p, "the window to be read", func(s kafkaTopic) bool { return s.Replay.State == "replacing" })
	app.Kill()
	app.Restart()
	server.Proxy.Mend()

	check := func(records int, partial bool) {
		t.Helper()
		done := waitReplayed(t, p).Replay
		equal(t, "the replay", []any{done.Records, done.Partial}, []any{records, partial})
		equal(t, "the rows", byService(t, p), map[any]int{"old": 500, "new": 100, "http": 1})
		equal(t, "the new rows", only(t, p.Stats("q=service:new (n:>=100 n:<200 -n:150 OR n:298)", "agg=distinct(n)")).Values["distinct(n)"], 100)
	}
	check(100, false)
	contains(t, "the verb's report", p.CLI("replay", topic, "--from", stamp(second(100)), "--to", stamp(second(200))).Succeed(t), "100 records")
	check(100, false)

	lost, err := k.Admin.DeleteRecords(t.Context(), kadm.OffsetsList{{Topic: topic, Partition: 0, At: 60}, {Topic: topic, Partition: 1, At: 150}}.Offsets())
	harness.Check(t, err)
	harness.Check(t, lost.Error())
	startReplay(t, p, topic, stamp(second(100)), stamp(second(200)))
	check(40, true)
	contains(t, "the audit log", p.Do(harness.Request{Method: http.MethodGet, Path: "/api/v1/audit", Secret: p.Token}).Body, "kafka_replay.start", topic)

	// A deletion that fails holds the replay up until its job is retried.
	server.SQL("SYSTEM STOP MERGES logs")
	startReplay(t, p, topic, stamp(second(100)), stamp(second(200)))
	harness.Wait(t, "the mutation", func() bool { return len(server.SQL("KILL MUTATION WHERE NOT is_done")) > 0 })
	waitTopic(t, p, "the job to fail", func(s kafkaTopic) bool { return strings.Contains(s.Replay.Cause, "job 4 has failed") })
	server.SQL("SYSTEM START MERGES logs")
	contains(t, "the retry", p.CLI("jobs", "retry", "4").Succeed(t), "Job 4 is done.")
	check(40, true)
}

func TestKafkaReplayIsKilledHalfWay(t *testing.T) {
	t.Parallel()
	k := harness.NewKafka(t)
	topic := k.NewTopic(1)
	const records = 12_000 // with a gap after every other one, more than one delete covers
	inside := time.Now().Add(-2 * time.Hour)
	k.Produce(timed(topic, 1, records, func(n int) time.Time { return inside.Add(time.Duration(n%2) * time.Hour) })...)
	app := suite.Start(t, harness.Options{Args: k.Args(topic)})
	k.WaitCommitted(topic, records)
	app.Set("/limits", fields{"ingest_bytes_per_second": 20_000})
	startReplay(t, app.Project, topic, "now-3h", "now-90m")
	half := waitTopic(t, app.Project, "some progress", func(s kafkaTopic) bool { return s.Replay.Records > 0 })
	equal(t, "the state at the kill", half.Replay.State, "reading")
	app.Kill()
	app.Restart()
	app.Set("/limits", fields{"ingest_bytes_per_second": 0})
	equal(t, "records that were replayed", waitReplayed(t, app.Project).Replay.Records, records/2)
	waitNumbered(t, app.Project, records)
}

func TestKafkaReplayUsesTodaysPipeline(t *testing.T) {
	t.Parallel()
	k := harness.NewKafka(t)
	topic := k.NewTopic(2)
	k.Produce(harness.Records(topic, 2, numbered(0, 1000)...)...)
	app := suite.Start(t, harness.Options{Args: k.Args(topic, "--kafka-format", "text")})
	k.WaitCommitted(topic, 1000)
	app.Set("/pipeline", fields{"version": 0, "steps": []fields{{"do": "parse", "format": "json"}, {"do": "sample", "percent": 50}}})
	var runs [2][]string
	for i := range runs {
		startReplay(t, app.Project, topic, "now-1h", "now")
		waitReplayed(t, app.Project)
		runs[i] = slices.Sorted(slices.Values(app.Messages()))
	}
	equal(t, "the second replay's rows", runs[1], runs[0])
	if kept := len(runs[0]); kept < 400 || kept > 600 || app.Count("q=n:*") != kept {
		t.Errorf("%d rows are left, and %d of them are parsed; want about half, and all", kept, app.Count("q=n:*"))
	}
}
