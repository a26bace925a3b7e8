package usage

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// Disk is the size of a stopped system's files, in bytes.
type Disk struct {
	Data int64
	// Replaced is in parts that a merge has replaced. VictoriaLogs deletes those at once and ClickHouse
	// some minutes later, so they are left out of Data.
	Replaced int64
}

// MeasureDisk adds up the files in a data folder, but for the ballast, which only reserves free space.
func MeasureDisk(dir string) (Disk, error) {
	var disk Disk
	replaced := map[string]bool{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == filepath.Join(dir, "ballast") {
			return err
		}
		within := replaced[filepath.Dir(path)]
		if entry.IsDir() {
			replaced[path] = replaced[path] || within
			return markReplacedParts(path, replaced)
		}
		info, err := entry.Info()
		switch {
		case err != nil:
		case within:
			disk.Replaced += info.Size()
		default:
			disk.Data += info.Size()
		}
		return err
	})
	return disk, err
}

// part is a ClickHouse part, whose folder's name gives the range of inserts in it and how often they were merged.
type part struct {
	name, partition    string
	first, last, level int
}

func (p part) replaces(other part) bool {
	return p.partition == other.partition && p.first <= other.first && p.last >= other.last && p.level > other.level
}

func markReplacedParts(table string, replaced map[string]bool) error {
	entries, err := os.ReadDir(table)
	if err != nil {
		return err
	}
	partName := regexp.MustCompile(`^([^_]+)_(\d{1,9})_(\d{1,9})_(\d{1,9})$`)
	var parts []part
	for _, entry := range entries {
		if fields := partName.FindStringSubmatch(entry.Name()); fields != nil {
			first, _ := strconv.Atoi(fields[2])
			last, _ := strconv.Atoi(fields[3])
			level, _ := strconv.Atoi(fields[4])
			parts = append(parts, part{entry.Name(), fields[1], first, last, level})
		}
	}
	for _, old := range parts {
		replaced[filepath.Join(table, old.name)] = slices.ContainsFunc(parts, func(p part) bool { return p.replaces(old) })
	}
	return nil
}
