package logs

import (
	"cmp"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	second = 1_000_000_000
	bucket = schema.BucketSeconds * second
	day    = 24 * 60 * 60 * second
)

// partition is the table's partition key.
type partition struct {
	day   int64
	class uint16
}

// run is the rows of one service in one bucket of time.
type run struct {
	partition
	project event.ProjectID
	bucket  int64
	service string
}

func (r run) compare(other run) int {
	return cmp.Or(cmp.Compare(r.day, other.day), cmp.Compare(r.class, other.class), cmp.Compare(r.project, other.project),
		cmp.Compare(r.bucket, other.bucket), cmp.Compare(r.service, other.service))
}

// row locates a record in the batch.
type row struct {
	time          int64
	frame, record int32
	failure       bool
}

// order arranges the batch's records as the table does, with ties in order of arrival, except that it
// leaves failures among their neighbours: positions must keep the order of lines that share a time.
// A row's position is its index in the result, so this order is part of the stored format.
type order struct {
	rows []row

	runs     []run
	runIndex map[run]int32
	runOfRow []int32
}

func (o *order) arrange(frames []frame) {
	sizes := o.findRuns(frames)
	sorted := make([]int32, len(o.runs))
	for i := range sorted {
		sorted[i] = int32(i)
	}
	slices.SortFunc(sorted, func(a, b int32) int { return o.runs[a].compare(o.runs[b]) })
	next, total := make([]int, len(o.runs)), 0
	for _, r := range sorted {
		next[r], total = total, total+sizes[r]
	}

	o.rows = slices.Grow(o.rows[:0], total)[:total]
	runOfRow := o.runOfRow
	for f := range frames {
		for i, record := range frames[f].Records {
			o.rows[next[runOfRow[i]]] = row{record.Time, int32(f), int32(i), record.Failure}
			next[runOfRow[i]]++
		}
		runOfRow = runOfRow[len(frames[f].Records):]
	}
	for r, end := range next {
		slices.SortFunc(o.rows[end-sizes[r]:end], func(a, b row) int {
			if a.time != b.time {
				return cmp.Compare(a.time, b.time)
			}
			return cmp.Or(cmp.Compare(a.frame, b.frame), cmp.Compare(a.record, b.record))
		})
	}
}

// findRuns notes the run of each record, and returns the size of each run.
func (o *order) findRuns(frames []frame) (sizes []int) {
	o.runs, o.runIndex, o.runOfRow = o.runs[:0], map[run]int32{}, o.runOfRow[:0]
	for f := range frames {
		frame := &frames[f]
		var (
			current run
			index   int32
		)
		for i, record := range frame.Records {
			service := frame.Origins[record.Origin].Service
			if i == 0 || record.Time/bucket != current.bucket || string(service) != current.service {
				current = run{frame.partition(record.Time), frame.project, record.Time / bucket, string(service)}
				var known bool
				if index, known = o.runIndex[current]; !known {
					index = int32(len(o.runs))
					o.runIndex[current], o.runs, sizes = index, append(o.runs, current), append(sizes, 0)
				}
			}
			o.runOfRow = append(o.runOfRow, index)
			sizes[index]++
		}
	}
	return sizes
}
