// Package kafka reads logs from Kafka's topics into the spool exactly once, and replays windows of them.
package kafka

import (
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// requestTimeout bounds a question to the brokers, with its retries.
const requestTimeout = 5 * time.Second

// Config is the sources, and what reading them depends on.
type Config struct {
	Sources []Source
	// Node is the same at every start of this server, and differs from every other server's.
	Node     string
	Gate     *intake.Gate
	Spool    *spool.Spool
	Projects interface {
		Project(event.ProjectID) (control.Project, bool)
		ErasedPlaces(ctx context.Context, project event.ProjectID, asked control.Places) (control.Places, error)
	}
	Jobs *jobs.Runner
	// AwaitEverywhere, if set, is Spool.AwaitLoaded for the spools of all nodes.
	AwaitEverywhere func(context.Context, event.Signal) error
}

// Consumers reads every topic of every source.
type Consumers struct {
	topics   []*topic
	starting sync.Mutex // lets one request at a time start a replay
}

// topic has clients of its own, so that pausing it holds up no other.
type topic struct {
	*Config
	source  *Source
	name    string
	project event.ProjectID
	options []kgo.Opt
	decoder *decoder
	log     *slog.Logger
	health  health

	cluster       atomic.Pointer[string] // its id, once a broker has answered
	requested     chan struct{}          // wakes the replays
	replayTrouble atomic.Pointer[string]
}

// New checks the sources. It connects to nothing.
func New(config Config) (*Consumers, error) {
	c := &Consumers{}
	config.Jobs.Register(replacing)
	for i, source := range config.Sources {
		if err := c.add(&config, &source); err != nil {
			return nil, fmt.Errorf("cannot use Kafka source %d: %w", i+1, err)
		}
	}
	return c, nil
}

// Feeds reports whether some topic is read into a project.
func (c *Consumers) Feeds(project event.ProjectID) bool {
	return slices.ContainsFunc(c.topics, func(t *topic) bool { return t.project == project })
}

func (c *Consumers) add(config *Config, source *Source) error {
	if err := source.complete(); err != nil {
		return err
	}
	options, err := source.options()
	if err != nil {
		return err
	}
	for _, text := range source.Topics {
		t := &topic{Config: config, source: source, options: slices.Clip(options), decoder: newDecoder(source), requested: make(chan struct{}, 1)}
		if t.name, t.project, err = parseTopic(text); err != nil {
			return err
		}
		if slices.ContainsFunc(c.topics, t.sameAs) {
			return fmt.Errorf("the group %s already reads %s; to read a topic twice, use another group", source.Group, t.name)
		}
		t.log = slog.With("topic", t.name, "group", source.Group, "project", t.project)
		t.health.log = t.log
		c.topics = append(c.topics, t)
	}
	return nil
}

func (t *topic) sameAs(other *topic) bool {
	shared := func(broker string) bool { return slices.Contains(other.source.Brokers, broker) }
	return t.name == other.name && t.source.Group == other.source.Group && slices.ContainsFunc(t.source.Brokers, shared)
}

// Run reads until ctx ends. It retries every failure.
func (c *Consumers) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, t := range c.topics {
		running.Go(func() { t.consume(ctx) })
		running.Go(func() { t.runReplays(ctx) })
	}
	running.Wait()
}

// markName needs the cluster to be known. Its id, unlike its brokers' addresses, never changes.
func (t *topic) markName(what any) string {
	return fmt.Sprintf("kafka/%s/%s/%s/%v", *t.cluster.Load(), t.source.Group, t.name, what)
}

// describe returns the number that stands for the topic's id, which is 0 before Kafka 2.8.
func (t *topic) describe(ctx context.Context, client *kgo.Client) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	metadata, err := kadm.NewClient(client).Metadata(ctx, t.name)
	if err != nil {
		return 0, fmt.Errorf("no broker answers: %w", err)
	}
	if t.cluster.CompareAndSwap(nil, &metadata.Cluster) {
		t.wakeReplays() // one may have been cut short
	}
	detail, found := metadata.Topics[t.name]
	if !found {
		return 0, kerr.UnknownTopicOrPartition
	}
	return binary.LittleEndian.Uint64(detail.ID[:]) ^ binary.LittleEndian.Uint64(detail.ID[8:]), detail.Err
}

// offsets is an offset for each partition.
type offsets map[int32]int64

// list runs one of kadm's lists of offsets.
func (t *topic) list(ctx context.Context, list func(context.Context, ...string) (kadm.ListedOffsets, error)) (offsets, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	listed, err := list(ctx, t.name)
	if err == nil {
		err = listed.Error()
	}
	if err != nil {
		return nil, fmt.Errorf("list the offsets: %w", err)
	}
	found := offsets{}
	listed.Each(func(o kadm.ListedOffset) { found[o.Partition] = o.Offset })
	return found, nil
}
