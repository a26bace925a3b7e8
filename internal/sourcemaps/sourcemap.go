package sourcemaps

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/go-faster/jx"
)

// position is a place in a file. Both numbers are from 0, and columns count UTF-16 units.
type position struct{ line, column int32 }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.line, other.line), cmp.Compare(p.column, other.column))
}

// segment says where a stretch of the built file came from.
type segment struct {
	built, original position
	source, name    int32 // -1 for none
	// minified is the short name that the built file has here in the place of name.
	minified [4]byte
}

// sourceMap is a map of ECMA-426, with its sections flattened.
type sourceMap struct {
	segments []segment // in the order of the built file
	sources  []source
	names    []string
	bytes    int // that it takes, with its functions
}

// charge counts memory before it is taken.
func (m *sourceMap) charge(bytes int) error {
	if m.bytes += bytes; m.bytes > cacheBytes-entryBytes {
		return fmt.Errorf("it needs more than %d MiB of memory", cacheBytes>>20)
	}
	return nil
}

// at returns the index of the segment that covers a position, or -1.
func (m *sourceMap) at(p position) int {
	i, exact := slices.BinarySearchFunc(m.segments, p, func(s segment, p position) int { return s.built.compare(p) })
	if !exact {
		i--
	}
	if i < 0 || m.segments[i].built.line != p.line || m.segments[i].source < 0 {
		return -1
	}
	return i
}

// startingAt returns the segment that begins at a position, or nil.
func (m *sourceMap) startingAt(p position) *segment {
	if i := m.at(p); i >= 0 && m.segments[i].built == p {
		return &m.segments[i]
	}
	return nil
}

func parseMap(text []byte) (*sourceMap, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if bytes.HasPrefix(text, []byte(")]}")) { // the format's guard against being run as a script
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	m := &sourceMap{}
	if err := m.add(text, position{}, false); err != nil {
		return nil, err
	}
	if len(m.segments) == 0 {
		return nil, errors.New("it has no mappings")
	}
	byPlace := func(a, b segment) int { return a.built.compare(b.built) }
	if !slices.IsSortedFunc(m.segments, byPlace) {
		slices.SortStableFunc(m.segments, byPlace)
	}
	return m, nil
}

// document has the members of a map's JSON, whose order is free. Those that are absent or null are empty.
type document struct{ mappings, sourceRoot, sources, contents, names, ignored, sections jx.Raw }

func readDocument(text []byte) (doc document, err error) {
	members := map[string]*jx.Raw{
		"mappings": &doc.mappings, "sourceRoot": &doc.sourceRoot, "sources": &doc.sources, "sourcesContent": &doc.contents,
		"names": &doc.names, "ignoreList": &doc.ignored, "x_google_ignoreList": &doc.ignored, "sections": &doc.sections,
	}
	err = jx.DecodeBytes(text).ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		member := members[string(key)]
		if member == nil || d.Next() == jx.Null {
			return d.Skip()
		}
		*member, err = d.Raw()
		return err
	})
	if err != nil {
		return doc, fmt.Errorf("it is not a JSON object: %w", err)
	}
	return doc, nil
}

func (m *sourceMap) add(text []byte, offset position, isSection bool) error {
	doc, err := readDocument(text)
	switch {
	case err != nil:
		return err
	case doc.sections != nil && isSection:
		return errors.New("a section has sections of its own")
	case doc.sections != nil:
		return each(doc.sections, m.addSection)
	}
	firstSource, firstName := len(m.sources), len(m.names)
	if err := m.addSources(doc); err != nil {
		return fmt.Errorf("sources: %w", err)
	}
	err = each(doc.names, func(d *jx.Decoder) error {
		name, err := optionalString(d)
		m.names = append(m.names, name)
		return cmp.Or(err, m.charge(len(name)+2*int(unsafe.Sizeof(name))))
	})
	if err != nil {
		return fmt.Errorf("names: %w", err)
	}
	return m.addMappings(stringOf(doc.mappings), offset, firstSource, firstName)
}

func (m *sourceMap) addSection(d *jx.Decoder) error {
	var offset position
	var inner jx.Raw
	err := d.Obj(func(d *jx.Decoder, key string) (err error) {
		switch key {
		case "map":
			inner, err = d.Raw()
			return err
		case "offset":
			return d.Obj(func(d *jx.Decoder, key string) (err error) {
				if key == "line" {
					offset.line, err = d.Int32()
				} else {
					offset.column, err = d.Int32()
				}
				return err
			})
		}
		return d.Skip()
	})
	if err != nil || inner == nil { // a section with a URL is not followed
		return err
	}
	return m.add(inner, offset, true)
}

func (m *sourceMap) addSources(doc document) error {
	first, root := len(m.sources), stringOf(doc.sourceRoot)
	err := each(doc.sources, func(d *jx.Decoder) error {
		name, err := optionalString(d)
		if err := cmp.Or(err, m.charge(len(root)+len(name)+2*int(unsafe.Sizeof(source{})))); err != nil {
			return err
		}
		m.sources = append(m.sources, newSource(root, name))
		return nil
	})
	if err != nil {
		return err
	}
	added, next := m.sources[first:], 0
	err = each(doc.contents, func(d *jx.Decoder) error {
		if next++; next > len(added) {
			return d.Skip()
		}
		text, err := optionalString(d)
		if err := cmp.Or(err, m.charge(len(text)+4*strings.Count(text, "\n"))); err != nil {
			return err
		}
		added[next-1].setText(text)
		return nil
	})
	if err != nil {
		return err
	}
	return each(doc.ignored, func(d *jx.Decoder) error {
		i, err := d.Int()
		if err == nil && i >= 0 && i < len(added) {
			added[i].vendor = true
		}
		return err
	})
}

func each(list jx.Raw, visit func(*jx.Decoder) error) error {
	if list == nil {
		return nil
	}
	return jx.DecodeBytes(list).Arr(visit)
}

// optionalString reads any other value as the empty string.
func optionalString(d *jx.Decoder) (string, error) {
	if d.Next() != jx.String {
		return "", d.Skip()
	}
	return d.Str()
}

// stringOf returns the empty string for JSON that is none.
func stringOf(value jx.Raw) string {
	text, _ := jx.DecodeBytes(value).Str()
	return text
}
