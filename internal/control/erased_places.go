package control

import (
	"context"
	"errors"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

const placesInPage = 4096

// Places is a set of Kafka's records, each known by the Topic and Place of an event.Source.
type Places map[placePage]*[placesInPage / 8]byte

type placePage struct{ topic, number uint64 }

// Add puts a record in the set.
func (p Places) Add(topic, place uint64) {
	page := placePage{topic, place / placesInPage}
	if p[page] == nil {
		p[page] = new([placesInPage / 8]byte)
	}
	p[page][place%placesInPage/8] |= 1 << (place % 8)
}

// Has reports whether a record is in the set.
func (p Places) Has(topic, place uint64) bool {
	bits := p[placePage{topic, place / placesInPage}]
	return bits != nil && bits[place%placesInPage/8]&(1<<(place%8)) != 0
}

// AddErasedPlaces remembers for good that a project's logs of some records were erased.
func (s *Store) AddErasedPlaces(ctx context.Context, project event.ProjectID, places Places) error {
	if len(places) == 0 {
		return nil
	}
	return s.write(ctx, func(q *rows.Queries) error {
		for page, added := range places {
			bits, err := readErasedPage(ctx, q, project, page)
			if err != nil {
				return err
			}
			for i := range bits {
				bits[i] |= added[i]
			}
			if err := q.SaveErasedPage(ctx, rows.SaveErasedPageParams{ProjectID: int64(project), Topic: int64(page.topic), Page: int64(page.number), Bits: bits[:]}); err != nil {
				return err
			}
		}
		return nil
	})
}

// ErasedPlaces returns a set that has all of asked that were erased, and none that was not.
func (s *Store) ErasedPlaces(ctx context.Context, project event.ProjectID, asked Places) (erased Places, err error) {
	erased = Places{}
	for page := range asked {
		if erased[page], err = readErasedPage(ctx, s.read, project, page); err != nil {
			return nil, err
		}
	}
	return erased, nil
}

func readErasedPage(ctx context.Context, q *rows.Queries, project event.ProjectID, page placePage) (*[placesInPage / 8]byte, error) {
	var bits [placesInPage / 8]byte
	stored, err := found(q.ErasedPage(ctx, rows.ErasedPageParams{ProjectID: int64(project), Topic: int64(page.topic), Page: int64(page.number)}))
	if copy(bits[:], stored); errors.Is(err, ErrNotFound) {
		err = nil
	}
	return &bits, err
}
