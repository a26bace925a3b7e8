package backup

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A backup renews its file in runningDir this often. One that has not for abandonedAfter is taken for dead.
const (
	renewEvery     = 10 * time.Minute
	abandonedAfter = time.Hour
)

// An id is the time of the order, and the number of the job.
const idTime, idSyntax = "20060102-150405", `\d{8}-\d{6}-\d+`

var (
	idPattern = regexp.MustCompile(`^` + idSyntax + `$`)
	// Nothing is ever deleted that Plimsoll would not have named so.
	ownFiles = regexp.MustCompile(`^(` + strings.Join([]string{
		partsDir + `\w+/[\w-]+-[0-9a-f]{32}\.tar\.zst(` + partialSyntax + `)?`,
		backupsDir + idSyntax + `/(folder\.tar|parts\.json)\.zst(` + partialSyntax + `)?`,
		copiesDir + idSyntax + `-\w+/.*`,
		runningDir + idSyntax + `(` + partialSyntax + `)?`,
		manifestsDir + idSyntax + `\.json` + partialSyntax,
	}, "|") + `)$`)
)

// announce keeps other servers' pruning away from the destination until stop.
func announce(ctx context.Context, at shelf, id string) (stop func(), err error) {
	renew := func() error { return at.put(ctx, runningDir+id, strings.NewReader(id+"\n")) }
	if err := renew(); err != nil {
		return nil, err
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(renewEvery); ; {
			select {
			case <-tick:
				_ = renew() // the backup checks at its end that it has lost nothing
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
		defer cancel()
		_ = at.remove(ctx, runningDir+id) // or else it is abandoned in time
	}, nil
}

// prune deletes all backups but own and the newest, up to keep in all, or none if that is 0. It then deletes the files
// that no backup needs. An interruption leaves every remaining backup whole.
func prune(ctx context.Context, at shelf, own string, keep int) error {
	// Files are listed before manifests, so that those of a backup which ends in between are seen to be needed.
	present, err := listAll(ctx, at)
	if err != nil {
		return err
	}
	manifests, err := readManifests(ctx, at)
	if err != nil {
		return err
	}
	var kept []manifest
	others := 0
	for _, m := range manifests {
		if m.ID != own && keep > 0 && others >= keep-1 {
			if err := at.remove(ctx, manifestName(m.ID)); err != nil {
				return err
			}
			continue
		}
		if kept = append(kept, m); m.ID != own && m.Damage == "" {
			others++
		}
	}
	for name, found := range present {
		if strings.HasPrefix(name, runningDir) && name != runningDir+own && time.Since(found.modified) < abandonedAfter {
			return nil // it may build on any file; the next backup deletes them
		}
	}
	return sweep(ctx, at, present, kept, runningDir+own)
}

func sweep(ctx context.Context, at shelf, present listing, kept []manifest, spared ...string) error {
	for _, m := range kept {
		if m.Damage != "" {
			return fmt.Errorf("what %s needs is unknown, since %s", m.ID, m.Damage)
		}
		parts, err := m.readParts(ctx, at)
		if err != nil {
			return fmt.Errorf("what %s needs is unknown, since %w", m.ID, err)
		}
		for _, f := range m.files(parts) {
			delete(present, f.Name)
		}
		for _, c := range m.Copies {
			spared = append(spared, c.Dir)
		}
	}
	var unneeded []string
	for name := range present {
		if ownFiles.MatchString(name) && !slices.ContainsFunc(spared, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			unneeded = append(unneeded, name)
		}
	}
	return at.remove(ctx, unneeded...)
}
