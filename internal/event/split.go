package event

import "encoding/binary"

// Keep encodes the frame again with only the records that keep accepts, and counts them.
func (f *Frame) Keep(keep func(Record) bool) (encoded []byte, records int) {
	var number [binary.MaxVarintLen64]byte
	copied := 0
	for _, record := range f.Records {
		if keep(record) {
			records++
			continue
		}
		const kindBytes, timeBytes, lengthBytes = 1, 8, 4
		start := int(record.offset) - timeBytes - binary.PutUvarint(number[:], uint64(record.Origin)) - kindBytes
		encoded = append(encoded, f.encoded[copied:start]...)
		copied = int(record.offset) + lengthBytes + len(f.body(record).rest)
	}
	return append(encoded, f.encoded[copied:]...), records
}
