package promapi

import (
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// grid cuts a range of time into the fewest cells from which a counter can be told at some instants.
// The range begins and ends exactly. Within it, cells are whole units, so that rollups can answer.
type grid struct {
	instants []int64 // in milliseconds and in order, like bounds
	bounds   []int64 // one more than there are cells
	unit     time.Duration
}

// newGrid takes at least one instant. Before hourly, only whole hours are known.
func newGrid(instants []int64, hourly int64) grid {
	slices.Sort(instants)
	g := grid{instants: slices.Compact(instants)}
	first, last := g.instants[0], g.instants[len(g.instants)-1]
	finest := time.Minute.Milliseconds()
	if first < hourly {
		finest = time.Hour.Milliseconds()
		if first = roundDown(first, finest); roundDown(last, finest) < hourly {
			last = roundUp(last, finest)
		}
	}
	g.bounds = []int64{first}
	for _, instant := range g.instants {
		for _, bound := range [...]int64{roundDown(instant, finest), roundUp(instant, finest)} {
			if instant != first && instant != last && bound > g.bounds[len(g.bounds)-1] && bound < last {
				g.bounds = append(g.bounds, bound)
			}
		}
	}
	for _, unit := range schema.Resolutions {
		if !slices.ContainsFunc(g.bounds[1:], func(bound int64) bool { return bound%unit.Milliseconds() != 0 }) {
			g.unit = unit
		}
	}
	g.bounds = append(g.bounds, last)
	return g
}

func roundDown(t, unit int64) int64 { return t / unit * unit }
func roundUp(t, unit int64) int64   { return roundDown(t+unit-1, unit) }

func (g grid) from() time.Time { return time.UnixMilli(g.bounds[0]) }
func (g grid) to() time.Time   { return time.UnixMilli(g.bounds[g.cells()]) }
func (g grid) cells() int      { return len(g.bounds) - 1 }

// innerSeconds returns the bounds between cells.
func (g grid) innerSeconds() []int64 {
	seconds := make([]int64, g.cells()-1)
	for i := range seconds {
		seconds[i] = g.bounds[i+1] / 1000
	}
	return seconds
}

// isSparse reports whether there are far fewer cells than units.
func (g grid) isSparse() bool { return int(g.to().Sub(g.from())/g.unit) > g.cells()*3/2 }

// cellOf takes a second before the range for one of the first cell.
func (g grid) cellOf(second int64) int {
	cell, _ := slices.BinarySearch(g.bounds[1:g.cells()], second*1000+1)
	return cell
}

// accumulate turns what was counted in each cell into the counter at each instant. A cell's count is spread evenly over it.
func (g grid) accumulate(counted []float64) []float64 {
	values := make([]float64, len(g.instants))
	var cell int
	var before float64
	for i, instant := range g.instants {
		for ; cell < g.cells() && g.bounds[cell+1] <= instant; cell++ {
			before += counted[cell]
		}
		if values[i] = before; cell < g.cells() && counted[cell] != 0 {
			values[i] += counted[cell] * (float64(instant-g.bounds[cell]) / float64(g.bounds[cell+1]-g.bounds[cell]))
		}
	}
	return values
}
