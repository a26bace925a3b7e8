package e2e

import (
	"bytes"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// damager is a broker's listener that changes a word in its replies, until it is mended.
type damager struct {
	net.Listener
	mended  atomic.Bool
	damaged atomic.Int64
}

type damagedConn struct {
	net.Conn
	by *damager
}

func (d *damager) Accept() (net.Conn, error) {
	conn, err := d.Listener.Accept()
	return damagedConn{conn, d}, err
}

func (c damagedConn) Write(reply []byte) (int, error) {
	if !c.by.mended.Load() && bytes.Contains(reply, []byte("fragile")) {
		c.by.damaged.Add(1)
		reply = bytes.ReplaceAll(reply, []byte("fragile"), []byte("damaged"))
	}
	return c.Conn.Write(reply)
}

// fragileTopic has the batches "before", "fragile" and "after" in the first of two partitions.
func fragileTopic(t *testing.T) (d *damager, k *harness.Kafka, topic string) {
	d = &damager{}
	k = harness.FakeKafka(t, []kgo.Opt{kgo.ProducerBatchCompression(kgo.NoCompression())}, kfake.NumBrokers(1),
		kfake.ListenFn(func(network, address string) (_ net.Listener, err error) {
			d.Listener, err = net.Listen(network, address)
			return d, err
		}))
	topic = k.NewTopic(2)
	for _, line := range []string{"before", "fragile", "after"} {
		k.Produce(harness.Records(topic, 1, line)...)
	}
	return d, k, topic
}

func TestKafkaWaitsAtAWrongChecksum(t *testing.T) {
	t.Parallel()
	d, k, topic := fragileTopic(t)
	start := time.Now()
	app := suite.Start(t, harness.Options{Args: k.Args(topic, "--kafka-format", "text")})
	waitState(t, app.Project, "failing", "partition 0: encoded crc")
	k.Produce(&kgo.Record{Topic: topic, Partition: 1, Value: []byte("beside")})
	k.WaitCommitted(topic, 2)
	app.WaitRows(2)
	waitState(t, app.Project, "failing", "partition 0: encoded crc")
	if fetches, seconds := d.damaged.Load(), time.Since(start).Seconds(); float64(fetches) > 5+2*seconds {
		t.Errorf("the batch was fetched %d times in %.1f seconds", fetches, seconds)
	}

	d.mended.Store(true)
	k.WaitCommitted(topic, 4)
	app.WaitRows(4)
	equal(t, "the batch's row", app.Count("q=fragile"), 1)
}

func TestKafkaReplayEndsAtAWrongChecksum(t *testing.T) {
	t.Parallel()
	d, k, topic := fragileTopic(t)
	d.mended.Store(true)
	k.Produce(&kgo.Record{Topic: topic, Partition: 1, Value: []byte("beside")})
	app := suite.Start(t, harness.Options{Args: k.Args(topic, "--kafka-format", "text")})
	k.WaitCommitted(topic, 4)
	app.Set("/pipeline", fields{"version": 0, "steps": []fields{{"do": "mask", "pattern": "^."}}})

	d.mended.Store(false)
	failed := app.CLI("replay", topic, "--from", "now-1h")
	equal(t, "the exit status", failed.Wait(t), 1)
	contains(t, "the verb's error", failed.Stderr.String(), "2 records", "partition 0 cannot be read from offset 1: encoded crc")
	equal(t, "the rows", slices.Sorted(slices.Values(app.Messages())), []string{"[REDACTED]efore", "[REDACTED]eside", "after", "fragile"})

	d.mended.Store(true)
	contains(t, "the next replay's report", app.CLI("replay", topic, "--from", "now-1h").Succeed(t), "4 records")
}
