package sourcemaps

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"
)

// The numbers of a segment, each of which is written as a difference from the last.
const (
	builtColumn = iota
	sourceIndex
	originalLine
	originalColumn
	nameIndex
	segmentFields
)

// addMappings decodes the segments of one section, whose sources and names are the last to have been added.
func (m *sourceMap) addMappings(mappings string, offset position, firstSource, firstName int) error {
	most := strings.Count(mappings, ",") + strings.Count(mappings, ";") + 1
	if err := m.charge(most * int(unsafe.Sizeof(segment{}))); err != nil {
		return err
	}
	m.segments = slices.Grow(m.segments, most)
	fields := [segmentFields]int{builtColumn: int(offset.column), sourceIndex: firstSource, nameIndex: firstName}
	line := offset.line
	for group := range strings.SplitSeq(mappings, ";") {
		for encoded := range strings.SplitSeq(group, ",") {
			if encoded == "" {
				continue
			}
			count, err := advance(&fields, encoded)
			if err != nil {
				return fmt.Errorf("the mappings of line %d are damaged: %w", line+1, err)
			}
			s := segment{built: position{line, int32(fields[builtColumn])}, source: -1, name: -1}
			if count > originalColumn && fields[sourceIndex] >= firstSource && fields[sourceIndex] < len(m.sources) {
				s.source, s.original = int32(fields[sourceIndex]), position{int32(fields[originalLine]), int32(fields[originalColumn])}
			}
			if count > nameIndex && fields[nameIndex] >= firstName && fields[nameIndex] < len(m.names) {
				s.name = int32(fields[nameIndex])
			}
			if min(s.original.line, s.original.column) < 0 { // some tools write -1 for code of their own
				s.source = -1
			}
			m.segments = append(m.segments, s)
		}
		line, fields[builtColumn] = line+1, 0
	}
	return nil
}

// advance adds a segment's base-64 variable-length numbers to fields, and returns how many it has.
func advance(fields *[segmentFields]int, encoded string) (count int, err error) {
	const digits, more, digitBits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 32, 5
	value, shift := 0, 0
	for i := range len(encoded) {
		digit := strings.IndexByte(digits, encoded[i])
		if digit < 0 || shift > 32 || count == segmentFields {
			return 0, fmt.Errorf("%.20q is not a segment", encoded)
		}
		value, shift = value|digit&^more<<shift, shift+digitBits
		if digit&more != 0 {
			continue
		}
		fields[count] += value >> 1 * (1 - value&1*2) // the lowest bit is the sign
		if fields[count] >= math.MaxInt32 || fields[count] <= math.MinInt32 {
			return 0, errors.New("a number is too large")
		}
		value, shift, count = 0, 0, count+1
	}
	if shift != 0 || count == 2 || count == 3 {
		return 0, fmt.Errorf("%.20q is cut short", encoded)
	}
	return count, nil
}
