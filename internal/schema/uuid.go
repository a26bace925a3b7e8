package schema

const (
	uuidBytes = 36
	hexDigits = "0123456789abcdef"
	notHex    = 0xff
)

// uuidOffsets gives, for each byte of a UUID column, where its two digits are in the text.
// ClickHouse keeps each half as a little-endian number.
var uuidOffsets = [16]uint8{16, 14, 11, 9, 6, 4, 2, 0, 34, 32, 30, 28, 26, 24, 21, 19}

var hexValues = func() (values [256]uint8) {
	for c := range values {
		values[c] = notHex
	}
	for value, c := range hexDigits {
		values[c] = uint8(value)
	}
	return values
}()

// isUUID accepts only the spelling that ClickHouse gives back.
func isUUID(text []byte) bool {
	if len(text) != uuidBytes || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return false
	}
	var seen uint8
	for _, at := range uuidOffsets {
		seen |= hexValues[text[at]] | hexValues[text[at+1]]
	}
	return seen != notHex
}

// PackUUID returns the stored form of a value of the class UUIDSlot.
func PackUUID(text []byte) (packed [16]byte) {
	for i, at := range uuidOffsets {
		packed[i] = hexValues[text[at]]<<4 | hexValues[text[at+1]]
	}
	return packed
}
