package load

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Order arranges records by partition, project and bucket of time, and then as a table does. A row's position
// is its index in the result and must be the same at every attempt, so an Order is part of the stored format.
type Order struct {
	Bucket time.Duration
	// ByService keeps the services of a bucket apart.
	ByService bool
	// Sort orders rows that the rest leaves together. It is given them in order of arrival, and of position from call to call.
	Sort func(*Batch, []Row)
}

// CompareTimes orders rows by time, with ties in order of arrival.
func CompareTimes(a, b Row) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	return cmp.Or(cmp.Compare(a.Frame, b.Frame), cmp.Compare(a.Record, b.Record))
}

// partition is the partition key of an event table.
type partition struct {
	day   int64
	class uint16
}

func (f *Frame) partition(nanos int64) partition {
	return partition{nanos / int64(24*time.Hour), f.Class}
}

// run is the rows that an Order leaves to its Sort.
type run struct {
	partition
	project event.ProjectID
	start   int64 // of its bucket
	service string
}

func (r run) compare(other run) int {
	return cmp.Or(cmp.Compare(r.day, other.day), cmp.Compare(r.class, other.class), cmp.Compare(r.project, other.project),
		cmp.Compare(r.start, other.start), cmp.Compare(r.service, other.service))
}

// ResendWindow is how far apart the times of two copies of a record are taken to be at most. Senders give up sooner.
const ResendWindow = 15 * time.Minute

// Near returns a condition on the sort key that holds for all rows within margin of the batch's, and for few others.
// bucket is the key's expression for the start of the Order's.
// With coarser units, it also holds for the rollups of the rows in those.
func (b *Batch) Near(parameters *clickhouse.Parameters, bucket string, margin time.Duration, coarser ...time.Duration) string {
	var projects, starts []int64
	width := int64(b.runs.width)
	reach := (int64(margin) + width - 1) / width * width
	for _, r := range b.runs.all {
		projects = append(projects, int64(r.project))
		for start := max(0, r.start-reach); start <= r.start+reach; start += width {
			starts = append(starts, start/int64(time.Second))
		}
		for _, unit := range coarser {
			starts = append(starts, time.Unix(0, r.start).Truncate(unit).Unix())
		}
	}
	slices.Sort(projects)
	slices.Sort(starts)
	return fmt.Sprintf("project IN %s AND %s IN %s", parameters.Ints(slices.Compact(projects)), bucket, parameters.Seconds(slices.Compact(starts)))
}

type runs struct {
	width time.Duration // of a bucket
	all   []run
	sizes []int
	ofRow []int32
}

func (b *Batch) arrange(order Order) {
	runs := &b.runs
	runs.find(b.Frames, order)
	sorted := make([]int32, len(runs.all))
	for i := range sorted {
		sorted[i] = int32(i)
	}
	slices.SortFunc(sorted, func(a, b int32) int { return runs.all[a].compare(runs.all[b]) })
	next, total := make([]int, len(runs.all)), 0
	for _, r := range sorted {
		next[r], total = total, total+runs.sizes[r]
	}

	b.Rows = slices.Grow(b.Rows[:0], total)[:total]
	runOfRow := runs.ofRow
	for f := range b.Frames {
		for i, record := range b.Frames[f].Records {
			b.Rows[next[runOfRow[i]]] = Row{record.Time, int32(f), int32(i), record.Failure}
			next[runOfRow[i]]++
		}
		runOfRow = runOfRow[len(b.Frames[f].Records):]
	}
	for _, r := range sorted {
		order.Sort(b, b.Rows[next[r]-runs.sizes[r]:next[r]])
	}
}

// find notes the run of each record, and the size of each run.
func (r *runs) find(frames []Frame, order Order) {
	r.width, r.all, r.sizes, r.ofRow = order.Bucket, r.all[:0], r.sizes[:0], r.ofRow[:0]
	indexes, width := map[run]int32{}, int64(order.Bucket)
	for f := range frames {
		frame := &frames[f]
		var (
			current run
			index   int32
			service []byte
		)
		for i, record := range frame.Records {
			if order.ByService {
				service = frame.Origins[record.Origin].Service
			}
			if i == 0 || uint64(record.Time-current.start) >= uint64(width) || string(service) != current.service {
				current = run{frame.partition(record.Time), frame.Project, record.Time / width * width, string(service)}
				var known bool
				if index, known = indexes[current]; !known {
					index = int32(len(r.all))
					indexes[current], r.all, r.sizes = index, append(r.all, current), append(r.sizes, 0)
				}
			}
			r.ofRow = append(r.ofRow, index)
			r.sizes[index]++
		}
	}
}
