// Package usage measures the CPU time and memory of processes, from Linux's /proc, and the size of data folders.
package usage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// Tree is some processes and their descendants at one moment. Measuring it fails once one has ended,
// so a crash and restart cannot pass for a cheap run.
type Tree []procfs.Proc

// NewTree finds the descendants of the given processes.
func NewTree(roots []int) (Tree, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	children := map[int][]int{}
	for _, process := range all {
		if stat, err := process.Stat(); err == nil { // others' processes come and go
			children[stat.PPID] = append(children[stat.PPID], stat.PID)
		}
	}
	var tree Tree
	for pids := slices.Clone(roots); len(pids) > 0; pids = append(pids[1:], children[pids[0]]...) {
		process, err := procfs.NewProc(pids[0])
		if err != nil {
			return nil, err
		}
		tree = append(tree, process)
	}
	return tree, nil
}

// CPUSeconds returns the user and system time spent so far.
func (t Tree) CPUSeconds() (float64, error) {
	var total float64
	for _, process := range t {
		stat, err := process.Stat()
		if err != nil {
			return 0, fmt.Errorf("process %d has ended: %w", process.PID, err)
		}
		total += stat.CPUTime()
	}
	return total, nil
}

// Memory is in bytes. Resident (RSS) includes mapped files, such as the engine's code; Anonymous does not.
type Memory struct{ Resident, Anonymous uint64 }

// Memory returns the sum over the processes.
func (t Tree) Memory() (Memory, error) {
	var total Memory
	for _, process := range t {
		status, err := process.NewStatus()
		if err != nil {
			return Memory{}, fmt.Errorf("process %d has ended: %w", process.PID, err)
		}
		total.Resident += status.VmRSS
		total.Anonymous += status.RssAnon
	}
	return total, nil
}

// PeakMemory samples the memory until ctx ends, and returns the most that it saw.
func (t Tree) PeakMemory(ctx context.Context) (Memory, error) {
	var peak Memory
	for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
		now, err := t.Memory()
		if err != nil {
			return Memory{}, err
		}
		peak = Memory{max(peak.Resident, now.Resident), max(peak.Anonymous, now.Anonymous)}
	}
	return peak, nil
}
