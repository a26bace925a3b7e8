// Package limits holds rates, and counts of what is under way, to limits for a whole installation.
//
// Each node decides from memory, as if the whole limit were its own, and tells the others what it has used. So uneven
// traffic needs no dividing of a limit, and a node that hears nothing goes on alone.
package limits

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/plimsoll/plimsoll/internal/event"
)

// A rate that is forgotten has its burst again, which it would after a quiet while anyway.
const maxRates = 50_000

// Key names what is limited.
type Key struct {
	Project event.ProjectID
	Name    string
	// Limit is for a rate that can be set, which starts afresh when it is.
	Limit int64
}

// Meter measures one kind of use. It is safe for concurrent use.
type Meter struct {
	mu sync.Mutex
	// A use costs the time that its rate takes to earn it, so nodes can add uses up without knowing the rate.
	paidOff   *simplelru.LRU[Key, time.Time]
	slots     map[Key]*slots
	listeners map[*listener]struct{}
}

// NewMeter returns a meter that counts for this node alone until it is shared.
func NewMeter() *Meter {
	paidOff, _ := simplelru.NewLRU[Key, time.Time](maxRates, nil) // fails only for a size below 1
	return &Meter{paidOff: paidOff, slots: map[Key]*slots{}, listeners: map[*listener]struct{}{}}
}

// Spend adds a cost to a rate's debt, unless that is above credit already. Then it returns how long it will be.
func (m *Meter) Spend(key Key, now time.Time, cost, credit time.Duration) (wait time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if debt := m.debtLocked(key, now); debt > credit {
		return debt - credit
	}
	m.spendLocked(key, now, cost)
	return 0
}

// Owe adds a cost to a rate's debt whatever that is, and returns what it was.
func (m *Meter) Owe(key Key, now time.Time, cost time.Duration) (debt time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	debt = m.debtLocked(key, now)
	m.spendLocked(key, now, cost)
	return debt
}

func (m *Meter) debtLocked(key Key, now time.Time) time.Duration {
	if paidOff, _ := m.paidOff.Get(key); paidOff.After(now) {
		return paidOff.Sub(now)
	}
	return 0
}

func (m *Meter) chargeLocked(key Key, now time.Time, cost time.Duration) {
	m.paidOff.Add(key, now.Add(m.debtLocked(key, now)).Add(cost))
}

func (m *Meter) spendLocked(key Key, now time.Time, cost time.Duration) {
	if cost == 0 {
		return
	}
	m.chargeLocked(key, now, cost)
	m.noteLocked(key, cost)
}
