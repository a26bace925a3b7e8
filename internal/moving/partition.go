package moving

import (
	"context"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

const (
	// ofProjects leaves out the probes, which any start on the server has written there too.
	ofProjects = "project != 0"
	// A server's own defaults must not turn a limit into a short result.
	whole = "timeout_overflow_mode = 'throw', read_overflow_mode = 'throw', result_overflow_mode = 'throw', group_by_overflow_mode = 'throw', distinct_overflow_mode = 'throw'"
	// merged shows rollups and samples as they will be once ClickHouse has merged them all, which either side may do at any time.
	merged = "final = 1, split_parts_ranges_into_intersecting_and_non_intersecting_final = 0, " + whole
)

// partition is the unit that arrives whole.
type partition struct{ table, id string }

func (p partition) String() string { return fmt.Sprintf("partition %s of %s", p.id, p.table) }

// digest stands for every value of some rows, whatever their order.
type digest struct{ rows, checksum int64 }

func (d digest) String() string {
	return fmt.Sprintf("%d rows with the checksum %016x", d.rows, uint64(d.checksum))
}

func (p partition) selecting(name, columns, table string) clickhouse.Statement {
	s := clickhouse.Statement{Name: name}
	s.SQL = fmt.Sprintf("SELECT %s FROM %s WHERE _partition_id = %s AND %s SETTINGS %s", columns, table, s.Parameters.Text(p.id), ofProjects, merged)
	return s
}

// digestIn hashes rows in a format that is the same in every version of ClickHouse.
func (p partition) digestIn(ctx context.Context, admin *clickhouse.Admin, table string) (d digest, err error) {
	err = admin.Query(ctx, p.selecting("move-check", "count(), sum(cityHash64(formatRow('RowBinary', *)))", table), func(row clickhouse.Row) error {
		d = digest{row.Int(0), row.Int(1)}
		return nil
	})
	return d, err
}

// stagingOf names the table in which a partition gathers, so that an interrupted copy leaves nothing in the real one.
func stagingOf(table string) string { return table + "_arriving" }

// createStaging gives it the table's settings, which decide how its parts are laid out and that they are fsynced.
// It merges no rows, and is on this replica alone.
func createStaging(ctx context.Context, to *clickhouse.Admin, table string) error {
	look, create := clickhouse.Statement{Name: "move"}, clickhouse.Statement{Name: "move"}
	look.SQL = "SELECT extract(engine_full, ' SETTINGS .*') FROM system.tables WHERE database = currentDatabase() AND name = " + look.Parameters.Text(table)
	if err := to.Query(ctx, look, func(row clickhouse.Row) error {
		create.SQL = fmt.Sprintf("CREATE TABLE %s AS %s ENGINE = MergeTree%s", stagingOf(table), table, row.Text(0))
		return nil
	}); err != nil {
		return err
	}
	return to.Exec(ctx, create)
}

// dropStaging also waits for any statement that a killed move has left working on it.
func dropStaging(ctx context.Context, to *clickhouse.Admin, table string) error {
	return to.Exec(ctx, clickhouse.Statement{Name: "move", SQL: fmt.Sprintf("DROP TABLE IF EXISTS %s SYNC SETTINGS max_table_size_to_drop = 0", stagingOf(table))})
}

// transfer returns what the partition has on both sides.
func (p partition) transfer(ctx context.Context, from, to *clickhouse.Admin) (digest, error) {
	want, err := p.digestIn(ctx, from, p.table)
	if err != nil {
		return want, err
	}
	got, err := p.digestIn(ctx, to, p.table)
	switch {
	case err != nil || got == want:
		return want, err
	case got.rows == 0:
		err = p.copy(ctx, from, to)
	default:
		err = p.finishAttaching(ctx, to, want)
	}
	if err == nil {
		got, err = p.digestIn(ctx, to, p.table)
	}
	if err == nil && got != want {
		err = fmt.Errorf("the server has %s, and should have %s; see that no other Plimsoll uses it, drop its database and start again", got, want)
	}
	if err != nil {
		return want, err
	}
	return want, dropStaging(ctx, to, p.table)
}

func (p partition) copy(ctx context.Context, from, to *clickhouse.Admin) error {
	if err := dropStaging(ctx, to, p.table); err != nil {
		return err
	}
	if got, err := p.digestIn(ctx, to, p.table); err != nil || got.rows > 0 { // attached by a move that was killed
		return err
	}
	staging := stagingOf(p.table)
	if err := createStaging(ctx, to, p.table); err != nil {
		return err
	}
	if err := from.Send(ctx, p.selecting("move-send", "*", p.table), to, staging); err != nil {
		return err
	}
	return p.fromStaging(ctx, to, "ATTACH")
}

// finishAttaching is for a server that stopped with some of the parts attached, which the whole staged copy proves.
func (p partition) finishAttaching(ctx context.Context, to *clickhouse.Admin, want digest) error {
	staged, err := p.digestIn(ctx, to, stagingOf(p.table))
	if err != nil && !clickhouse.Hidden(err) {
		return err
	}
	if staged != want {
		return errNotEmpty
	}
	return p.fromStaging(ctx, to, "REPLACE")
}

func (p partition) fromStaging(ctx context.Context, to *clickhouse.Admin, verb string) error {
	s := clickhouse.Statement{Name: "move-attach"}
	s.SQL = fmt.Sprintf("ALTER TABLE %s %s PARTITION ID %s FROM %s", p.table, verb, s.Parameters.Text(p.id), stagingOf(p.table))
	return to.Exec(ctx, s)
}
