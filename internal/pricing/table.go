// Package pricing tells what a call of a language model costs. Its table is generated from Pydantic's genai-prices (MIT).
package pricing

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/plimsoll/plimsoll/internal/event"
)

//go:embed table/prices.json
var bundledJSON []byte

var bundled = sync.OnceValue(func() *Table {
	return &Table{vendors: sync.OnceValue(func() vendors { return mustRead(bundledJSON) })}
})

// Table is the price lists of many vendors. It is safe for concurrent use.
type Table struct {
	vendors    func() vendors
	identities memo[naming, *identity]
	addresses  memo[[3]string, string]
}

// Bundled returns the table that is built in. It is read when it is first asked something.
func Bundled() *Table { return bundled() }

type vendors []*vendor

type vendor struct {
	ID      string
	Address *regexp.Regexp
	Names   *matcher
	// Maker says that it makes models, so a server of one's own may well be named after it.
	Maker bool
	// Fallbacks are the vendors whose models it sells at their prices.
	Fallbacks []string
	Models    []*model
}

type model struct {
	ID           string
	Match        matcher
	Window       int64 // tokens of context, or 0
	Free         bool
	LeastSeconds int64 `json:"least_seconds"`
	// Of the Periods the last that is in force holds. Variants replace some of its rates.
	Periods, Variants []schedule

	vendor, source string
}

type schedule struct {
	From  int64     // seconds since the Unix epoch, or 0
	Daily *[2]int64 // from and until which second of the day in UTC
	When  event.Term
	Rates []rate
}

// rate is the price of a unit. Once a call's whole input is Above so many tokens, all of it costs Long.
type rate struct {
	Unit  unit `json:"name"`
	USD   event.Money
	Above int64
	Long  event.Money `json:"long_usd"`
}

func mustRead(text []byte) vendors {
	var file struct {
		Version string
		Vendors vendors
	}
	if err := json.Unmarshal(text, &file); err != nil {
		panic(fmt.Errorf("the bundled prices: %w", err))
	}
	for _, v := range file.Vendors {
		for _, m := range v.Models {
			m.vendor, m.source = v.ID, fmt.Sprintf("genai-prices %s: %s, %s", file.Version, v.ID, m.ID)
		}
	}
	return file.Vendors
}

func (all vendors) byID(id string) *vendor {
	return first(all, func(v *vendor) bool { return v.ID == id })
}

func first[T any](all []*T, is func(*T) bool) *T {
	if i := slices.IndexFunc(all, is); i >= 0 {
		return all[i]
	}
	return nil
}

func (s *schedule) inForce(nanoseconds int64) bool {
	const day = 24 * 60 * 60
	second := nanoseconds / 1e9
	if s.Daily == nil {
		return s.From == 0 || second >= s.From
	}
	from, until := s.Daily[0], s.Daily[1]
	return (second%day-from+day)%day < (until-from+day)%day
}

// matcher is a condition on a name in lower case. One of its fields is set.
type matcher struct {
	Equals, Contains string
	StartsWith       string `json:"starts_with"`
	EndsWith         string `json:"ends_with"`
	Regex            *regexp.Regexp
	Or, And          []*matcher
	Not              *matcher
}

func (m *matcher) matches(name string) bool {
	switch {
	case m == nil:
		return false
	case m.Equals != "":
		return name == m.Equals
	case m.Contains != "":
		return strings.Contains(name, m.Contains)
	case m.StartsWith != "":
		return strings.HasPrefix(name, m.StartsWith)
	case m.EndsWith != "":
		return strings.HasSuffix(name, m.EndsWith)
	case m.Regex != nil:
		return m.Regex.MatchString(name)
	case m.Not != nil:
		return !m.Not.matches(name)
	case m.And != nil:
		return !slices.ContainsFunc(m.And, func(part *matcher) bool { return !part.matches(name) })
	}
	return slices.ContainsFunc(m.Or, func(part *matcher) bool { return part.matches(name) })
}

// Far past the models and addresses of real use. Senders choose both, so a memo must not grow with them.
const (
	maxRemembered = 4096
	maxNameBytes  = 512
)

// memo remembers answers, and forgets them all when it is full.
type memo[K comparable, V any] struct {
	mu      sync.RWMutex
	answers map[K]V
}

func (m *memo[K, V]) get(key K) (V, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	answer, known := m.answers[key]
	return answer, known
}

func (m *memo[K, V]) put(key K, answer V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil || len(m.answers) >= maxRemembered {
		m.answers = map[K]V{}
	}
	m.answers[key] = answer
}

// own returns a bounded copy of a name, which may be a view of a buffer that will be reused.
func own(name string) string { return strings.Clone(name[:min(len(name), maxNameBytes)]) }
