package tiers

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// Status says where the data is, and how moving it goes.
type Status struct {
	Embedded   bool   `json:"embedded" doc:"ClickHouse is the embedded one."`
	Bucket     string `json:"bucket" doc:"Where older parts go, as s3://NAME/PREFIX; empty without tiering."`
	AfterDays  *int   `json:"after_days" doc:"The age at which a day moves. It is null without tiering, and while everything is brought back."`
	CacheBytes int64  `json:"cache_bytes" doc:"The most that the local cache of the bucket may take."`

	Local    StoredAmount `json:"local"`
	InBucket StoredAmount `json:"in_bucket"`
	Waiting  StoredAmount `json:"waiting" doc:"What is due to move, either way."`

	Tables   []TableStatus   `json:"tables" nullable:"false"`
	LastMove *time.Time      `json:"last_move" doc:"Since the server started."`
	Problems []BucketProblem `json:"problems" nullable:"false"`

	Configuration string `json:"configuration,omitempty" doc:"The XML that a ClickHouse server needs for the bucket."`
}

// StoredAmount is an amount of data, as it is compressed.
type StoredAmount struct {
	Parts int64 `json:"parts"`
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
}

// TableStatus is where one table's data is.
type TableStatus struct {
	Name     string       `json:"name"`
	Signal   string       `json:"signal"`
	Moves    bool         `json:"moves" doc:"Rollups and look-up tables stay local."`
	Local    StoredAmount `json:"local"`
	InBucket StoredAmount `json:"in_bucket"`

	InBucketUntil *time.Time `json:"in_bucket_until" doc:"The end of the newest day or month that has rows in the bucket."`
}

func (a *StoredAmount) add(p part) {
	a.Parts, a.Rows, a.Bytes = a.Parts+1, a.Rows+p.rows, a.Bytes+p.bytes
}

// Status asks one replica of each shard where its parts are.
func (t *Tiers) Status(ctx context.Context) (Status, error) {
	status := Status{Embedded: t.config.Embedded, Tables: []TableStatus{}, LastMove: t.lastMove.Load(), Problems: t.Problems()}
	if settings := t.config.Settings; settings != nil {
		status.Bucket, status.CacheBytes = settings.Location.String(), settings.CacheBytes
		if settings.After != Never {
			status.AfterDays = new(int(settings.After))
		}
		if !t.config.Embedded {
			status.Configuration = serverConfiguration(*settings)
		}
	}
	var parts []part
	shards, err := t.config.Cluster.Shards(ctx)
	for i := 0; err == nil && i < len(shards); i++ {
		var own []part
		own, err = t.parts(ctx, shards[i].Admin)
		parts = append(parts, own...)
	}
	tables := map[string]*TableStatus{}
	for _, table := range schema.Tables() {
		moves := slices.ContainsFunc(movables(), func(m movable) bool { return m.table == table })
		tables[table.Name] = &TableStatus{Name: table.Name, Signal: table.Signal.String(), Moves: moves}
	}
	for _, p := range parts {
		table := tables[p.table]
		if table == nil {
			continue
		}
		if p.misplaced {
			status.Waiting.add(p)
		}
		if !p.inBucket {
			status.Local.add(p)
			table.Local.add(p)
			continue
		}
		status.InBucket.add(p)
		table.InBucket.add(p)
		if table.Moves && (table.InBucketUntil == nil || p.end.After(*table.InBucketUntil)) {
			table.InBucketUntil = &p.end
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		status.Tables = append(status.Tables, *tables[name])
	}
	return status, err
}
