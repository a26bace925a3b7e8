package e2e

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// holdersOf returns the names of the files that have a word in any letter case, as they are or decompressed.
// Unlike a query, it also sees dictionaries, indexes and the parts that are no longer in use.
func holdersOf(t *testing.T, word string, files map[string]string) (names []string) {
	t.Helper()
	unzstd, _ := zstd.NewReader(nil)
	defer unzstd.Close()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, "ballast") && strings.Contains(strings.ToLower(files[name]+decompressed(unzstd, []byte(files[name]))), word) {
			names = append(names, name)
		}
	}
	return names
}

// decompressed reads ClickHouse's blocks: a checksum, the method, the two sizes and the data. Other methods are for numbers.
func decompressed(unzstd *zstd.Decoder, file []byte) string {
	const checksum, header, withLZ4, withZSTD = 16, 9, 0x82, 0x90
	var whole []byte
	for len(file) > checksum+header {
		file = file[checksum:]
		size, plain := int(binary.LittleEndian.Uint32(file[1:])), int(binary.LittleEndian.Uint32(file[5:]))
		if size < header || size > len(file) || plain > 64<<20 {
			break
		}
		switch data := file[header:size]; file[0] {
		case withLZ4:
			block := make([]byte, plain)
			_, _ = lz4.UncompressBlock(data, block) // it fails for a file that only looks like one of ClickHouse's
			whole = append(whole, block...)
		case withZSTD:
			block, _ := unzstd.DecodeAll(data, nil)
			whole = append(whole, block...)
		}
		file = file[size:]
	}
	return string(whole)
}
