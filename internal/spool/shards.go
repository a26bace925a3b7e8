package spool

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Router knows where rows can go.
type Router interface {
	// Destinations returns how many sets of shards there are, of which each project has one.
	Destinations() int
	DestinationOf(event.ProjectID) int
	// Takers returns the shards that can take a new batch now, to be used in turn, or why there are none.
	Takers(destination int, signal event.Signal) ([]uint32, error)
}

// What a Sink's error may say of the batch's shard.
var (
	ErrShardAway = errors.New("its shard cannot take the batch now")
	ErrShardGone = errors.New("its shard is gone for good")
)

// unplaced stands for the shard of a batch that has been sent to none.
const unplaced = math.MaxUint32

// endOfRun returns the lowest project after first that goes elsewhere than those before it, or 0.
func (l *Loader) endOfRun(frames []ProjectFrame, first event.ProjectID) event.ProjectID {
	router := l.spool.config.Router
	if router == nil || router.Destinations() == 1 {
		return 0
	}
	var projects []event.ProjectID
	for _, frame := range frames {
		if frame.Project >= first {
			projects = append(projects, frame.Project)
		}
	}
	slices.Sort(projects)
	for _, project := range slices.Compact(projects) {
		if router.DestinationOf(project) != router.DestinationOf(projects[0]) {
			return project
		}
	}
	return 0
}

// chooseShard returns the next in turn for frames of one destination, or else unplaced and ErrShardAway.
func (l *Loader) chooseShard(frames []ProjectFrame) (uint32, error) {
	router := l.spool.config.Router
	if router == nil {
		return 0, nil
	}
	var project event.ProjectID
	if len(frames) > 0 {
		project = frames[0].Project
	}
	destination := router.DestinationOf(project)
	takers, err := l.takers(destination, 0)
	if err != nil {
		return unplaced, err
	}
	if l.parking.turns == nil {
		l.parking.turns = map[int]int{}
	}
	l.parking.turns[destination]++
	// Nodes begin at different shards.
	return takers[(l.parking.turns[destination]+int(l.lastID>>48))%len(takers)], nil
}

// takers leaves out a shard that has yet to finish a parked batch, since it may answer and still store nothing.
func (l *Loader) takers(destination int, except uint32) ([]uint32, error) {
	takers, err := l.spool.config.Router.Takers(destination, l.signal)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrShardAway, err)
	}
	takers = slices.DeleteFunc(takers, func(shard uint32) bool {
		return shard == except || l.spool.anyParked(func(p parkedBatch) bool { return l.owns(p) && p.shard == shard })
	})
	if len(takers) == 0 {
		return nil, fmt.Errorf("%w: each has an earlier one to finish", ErrShardAway)
	}
	return takers, nil
}

// anyOpen returns why no shard, apart from except, can take a new batch of any project.
func (l *Loader) anyOpen(except uint32) (err error) {
	if router := l.spool.config.Router; router != nil {
		for destination := router.Destinations() - 1; destination >= 0; destination-- {
			if _, err = l.takers(destination, except); err == nil {
				return nil
			}
		}
	}
	return err
}

// canGoAround reports whether later batches would get anywhere if the one for a shard were parked.
func (l *Loader) canGoAround(shard uint32) bool {
	return l.spool.config.Router != nil && l.anyOpen(shard) == nil
}
