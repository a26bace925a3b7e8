package app

import (
	"reflect"

	"github.com/plimsoll/plimsoll/internal/intake/kafka"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// wireKafka checks the sources. It connects to nothing yet.
func (s *server) wireKafka(config Config, spooled *spool.Spool) (err error) {
	c := kafka.Config{Sources: config.Kafka, Gate: s.gate, Spool: spooled, Projects: s.store, Jobs: s.jobs, AwaitEverywhere: s.spools.AwaitLoaded}
	if !reflect.ValueOf(config.KafkaSource).IsZero() {
		c.Sources = append(c.Sources, config.KafkaSource)
	}
	if len(c.Sources) > 0 {
		if c.Node, err = s.folder.randomText("kafka-member"); err != nil {
			return err
		}
	}
	if s.kafka, err = kafka.New(c); err == nil {
		s.kafka.Register(s.api, s.metrics)
	}
	return err
}
