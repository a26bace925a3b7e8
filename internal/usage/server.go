package usage

import (
	"cmp"
	"context"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// ServerUsage is what all projects have stored. Its lists begin with the largest.
type ServerUsage struct {
	Bytes       int64          `json:"bytes" doc:"Of all active parts, as ClickHouse counts them."`
	S3Bytes     int64          `json:"s3_bytes" doc:"Those of bytes that are in S3."`
	Projects    []ProjectShare `json:"projects" nullable:"false"`
	Tables      []TableUsage   `json:"tables" nullable:"false"`
	Approximate []string       `json:"approximate" nullable:"false" doc:"The figures of projects that are estimates."`
}

// Share is some of the server's rows and bytes.
type Share struct {
	Rows    int64 `json:"rows"`
	Bytes   int64 `json:"bytes"`
	S3Bytes int64 `json:"s3_bytes"`
}

func (c charge) share() Share { return Share{whole(c.rows), whole(c.bytes), whole(c.remoteBytes)} }

// ProjectShare is what one project takes.
type ProjectShare struct {
	Project      uint32 `json:"project"`
	Name         string `json:"name"`
	Organisation int64  `json:"organisation"`
	Share
	Signals []SignalShare `json:"signals" nullable:"false"`
}

// SignalShare is what one signal of a project takes.
type SignalShare struct {
	Signal string `json:"signal"`
	Share
}

// TableUsage is ClickHouse's own figures of a table.
type TableUsage struct {
	Table string `json:"table"`
	Share
	Parts             int64    `json:"parts"`
	UncompressedBytes int64    `json:"uncompressed_bytes" doc:"Of its columns, in which a dictionary has each text once."`
	Ratio             *float64 `json:"ratio" doc:"uncompressed_bytes over bytes."`
}

func (m *Meter) ofServer(ctx context.Context) (ServerUsage, error) {
	ledgers, partitions, err := m.ledgers(ctx, holdings, 0)
	if err != nil {
		return ServerUsage{}, err
	}
	projects, err := m.store.Projects(ctx)
	if err != nil {
		return ServerUsage{}, err
	}
	sums := make([]map[event.ProjectID]charge, len(ledgers))
	for i, l := range ledgers {
		sums[i] = map[event.ProjectID]charge{}
		for c, amount := range l.charges {
			sums[i][c.project] = sums[i][c.project].plus(amount)
		}
	}
	u := ServerUsage{Projects: []ProjectShare{}, Tables: tablesOf(partitions), Approximate: approximate(ledgers)}
	for _, project := range projects {
		total, signals := charge{}, []SignalShare{}
		for i, l := range ledgers {
			if own := sums[i][project.ID]; own.rows > 0 {
				total, signals = total.plus(own), append(signals, SignalShare{l.Name, own.share()})
			}
		}
		slices.SortStableFunc(signals, func(a, b SignalShare) int { return cmp.Compare(b.Bytes, a.Bytes) })
		u.Projects = append(u.Projects, ProjectShare{uint32(project.ID), project.Name, int64(project.Organisation), total.share(), signals})
	}
	slices.SortStableFunc(u.Projects, func(a, b ProjectShare) int { return cmp.Compare(b.Bytes, a.Bytes) })
	for _, table := range u.Tables {
		u.Bytes, u.S3Bytes = u.Bytes+table.Bytes, u.S3Bytes+table.S3Bytes
	}
	return u, nil
}

func tablesOf(partitions []partition) []TableUsage {
	tables := []TableUsage{}
	for _, p := range partitions {
		i := slices.IndexFunc(tables, func(t TableUsage) bool { return t.Table == p.table })
		if i < 0 {
			i, tables = len(tables), append(tables, TableUsage{Table: p.table})
		}
		t := &tables[i]
		t.Share = Share{t.Rows + p.rows, t.Bytes + p.bytes, t.S3Bytes + p.remoteBytes}
		t.Parts, t.UncompressedBytes = t.Parts+p.parts, t.UncompressedBytes+p.uncompressedBytes
		t.Ratio = ratio(float64(t.UncompressedBytes), float64(t.Bytes))
	}
	slices.SortFunc(tables, func(a, b TableUsage) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Table, b.Table)) })
	return tables
}
