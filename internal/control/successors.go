package control

import (
	"cmp"
	"context"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// keyLines says which keys took the place of others, by rotation or as a later preset.
type keyLines struct {
	first      map[KeyID]KeyID
	successors map[KeyID][]KeyID // by the first of their line, oldest first
}

func readKeyLines(ctx context.Context, q *rows.Queries) (keyLines, error) {
	lines := keyLines{map[KeyID]KeyID{}, map[KeyID][]KeyID{}}
	stored, err := q.KeySuccessors(ctx)
	for _, row := range stored {
		key, first := KeyID(row.KeyID), KeyID(row.FirstID)
		lines.first[key], lines.successors[first] = first, append(lines.successors[first], key)
	}
	return lines, err
}

// FirstKey returns, from memory, the key that began the line of rotations that led to a key. That may be itself.
func (s *Store) FirstKey(id KeyID) KeyID { return cmp.Or(s.current.Load().lines.first[id], id) }

// KeyLine returns, from memory, a first key and all that have taken its place, oldest first.
func (s *Store) KeyLine(first KeyID) []KeyID {
	return append([]KeyID{first}, s.current.Load().lines.successors[first]...)
}
