package engine

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// unmapLoadedPages lets go of the pages that starting Go and linking the library have touched, most of
// which the engine never needs again. Any that it does need come back from their file.
func unmapLoadedPages() {
	mappings, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(mappings)) {
		var (
			start, end, offset uintptr
			access             string
		)
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &access, &offset)
		// Code and a file's first segment are never written to. Later read-only ones hold relocations.
		unchanged := access == "r-xp" || access == "r--p" && offset == 0
		if err == nil && unchanged && strings.Contains(line, " /") {
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED)
		}
	}
}
