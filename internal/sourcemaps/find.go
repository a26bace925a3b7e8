package sourcemaps

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// search is all that decides which script a frame is of.
type search struct {
	changes       uint64
	project       event.ProjectID
	release, dist string
	path, debugID string
}

func (s search) size() int { return len(s.release) + len(s.dist) + len(s.path) + len(s.debugID) }

// clone lets go of the event that the strings may be parts of.
func (s search) clone() search {
	s.release, s.dist, s.path, s.debugID = strings.Clone(s.release), strings.Clone(s.dist), strings.Clone(s.path), strings.Clone(s.debugID)
	return s
}

// finding is the outcome of a search. It is zero if there is no map.
type finding = buildKey

type buildKey struct {
	project         event.ProjectID
	code, sourceMap string // digests
}

// distsOf lists the dists that a release has uploads for.
func (m *Maps) distsOf(ctx context.Context, s search) ([]string, error) {
	if s.release == "" || !isLabel(s.release, maxReleaseBytes) {
		return nil, nil
	}
	return m.dists.get(s.clone(), func() ([]string, int, error) {
		dists, err := m.store.SourceDists(ctx, s.project, s.release)
		return dists, s.size() + len(dists)*maxDistBytes, err
	})
}

// find looks by debug id, and then by URL if the search has a release.
func (m *Maps) find(ctx context.Context, s search) (finding, error) {
	return m.searches.get(s.clone(), func() (finding, int, error) {
		script, err := control.SourceScript{}, control.ErrNotFound
		if s.debugID != "" {
			script, err = m.store.SourceScriptByDebugID(ctx, s.project, s.debugID)
		}
		for _, address := range spellings(s.path) {
			if s.release != "" && errors.Is(err, control.ErrNotFound) {
				script, err = m.store.SourceScriptByURL(ctx, s.project, s.release, s.dist, address)
			}
		}
		// Another id at the same URL is another build, whose map would give wrong lines.
		if errors.Is(err, control.ErrNotFound) || err == nil && s.debugID != "" && script.DebugID != "" && script.DebugID != s.debugID {
			return finding{}, s.size(), nil
		}
		return finding{s.project, script.Code, script.Map}, s.size() + len(script.Code) + len(script.Map), err
	})
}

// spellings lists the URLs under which a frame's file may have been uploaded, the most exact first.
func spellings(path string) []string {
	if !isLabel(path, maxURLBytes) {
		return nil
	}
	all := []string{path, withoutQuery(path)}
	if address, err := url.Parse(path); err == nil && strings.HasPrefix(address.Path, "/") {
		all = append(all, "~"+address.RequestURI(), "~"+address.EscapedPath(), "~"+address.Path)
	} else {
		all = append(all, "~/"+strings.TrimPrefix(strings.ReplaceAll(path, `\`, "/"), "/"))
	}
	// Unescaping may give bytes that no upload has, and that PostgreSQL would refuse at every attempt.
	return slices.DeleteFunc(slices.Compact(all), func(address string) bool { return !isLabel(address, maxURLBytes) })
}

func withoutQuery(address string) string {
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		return address[:end]
	}
	return address
}

// build is a script and its map, parsed. It is not changed once it is made.
type build struct {
	*sourceMap
	functions []function
	hasCode   bool
	broken    error // why there is nothing else
}

// load returns nil if the files have been deleted since they were found.
func (m *Maps) load(ctx context.Context, key buildKey) (*build, error) {
	loaded, err := m.builds.get(key, func() (*build, int, error) {
		var stored [2][]byte
		for i, digest := range []string{key.sourceMap, key.code} {
			var err error
			if digest != "" {
				stored[i], err = m.store.SourceFile(ctx, key.project, digest)
			}
			if err != nil {
				return nil, 0, err
			}
		}
		parsed, err := parseStored(stored[0], stored[1])
		if err != nil {
			return &build{broken: errors.New(err.Error())}, 0, nil // its cause may hold the file
		}
		return parsed, parsed.bytes, nil
	})
	if errors.Is(err, control.ErrNotFound) {
		return nil, nil
	}
	return loaded, err
}

func parseStored(sourceMap, code []byte) (*build, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxFileBytes))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	if sourceMap, err = decoder.DecodeAll(sourceMap, nil); err == nil {
		code, err = decoder.DecodeAll(code, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("its stored copy is damaged: %w", err)
	}
	return parseBuild(sourceMap, code)
}

func parseBuild(text, code []byte) (*build, error) {
	parsed, err := parseMap(text)
	if err != nil {
		return nil, err
	}
	b := &build{sourceMap: parsed}
	if len(code) > 0 {
		b.functions, b.hasCode = scanFunctions(code, parsed)
	}
	return b, nil
}
