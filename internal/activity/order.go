package activity

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
)

const day = 24 * time.Hour

// byCustomer orders rows by customer, environment and time.
func byCustomer(batch *load.Batch, rows []load.Row) {
	groups := map[string]*[]load.Row{}
	var key []byte
	for _, row := range rows {
		f := &batch.Frames[row.Frame]
		record := f.Records[row.Record]
		_, customer, _ := f.ActivityKey(record)
		// Each byte of the customer is raised above the separator. UTF-8 has no 0xff to overflow.
		key = key[:0]
		for _, c := range customer {
			key = append(key, c+1)
		}
		key = append(append(key, 0), f.Origins[record.Origin].Environment...)
		group := groups[string(key)]
		if group == nil {
			group = new([]load.Row)
			groups[string(key)] = group
		}
		*group = append(*group, row)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		slices.SortFunc(*groups[key], load.CompareTimes)
		rows = rows[copy(rows, *groups[key]):]
	}
}

// sameViewer reports whether one token shows both events.
func sameViewer(a, b *event.StoredActivity) bool {
	return a.Project == b.Project && bytes.Equal(a.Customer, b.Customer) && a.Environment == b.Environment
}

// leading returns how many positions at the start are alike to the first.
func leading(positions []int32, alike func(first, other int32) bool) int {
	end := slices.IndexFunc(positions, func(other int32) bool { return !alike(positions[0], other) })
	return cmp.Or(max(end, 0), len(positions))
}
