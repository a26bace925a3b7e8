package query

import (
	"slices"
	"strings"
)

// The objects of a row, as Record lists them.
const (
	inAttributes = iota
	inResource
	inScope
	objectCount
)

// alternative is a key in one object of a row.
type alternative struct {
	object int
	key    string
}

// alternatives returns where else a field is looked for, in a row that has nothing of its name. A prefix such
// as attributes. reaches what another field hides, and either name of a renamed pair finds the other.
func alternatives(field string, renamed [][2]string) (found []alternative) {
	for object, prefix := range [objectCount]string{"attributes.", "resource.", "scope."} {
		if key, prefixed := strings.CutPrefix(field, prefix); prefixed {
			found = append(found, alternative{object, key})
		}
	}
	for _, pair := range renamed {
		if side := slices.Index(pair[:], field); side >= 0 {
			found = append(found, alternative{inAttributes, pair[1-side]})
		}
	}
	return found
}
