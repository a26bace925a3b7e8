package corpus

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"time"
)

// random adds the distributions and id formats of logs to a seeded source.
type random struct{ *rand.Rand }

func newRandom(seed uint64) random { return random{rand.New(rand.NewPCG(seed, 0))} }

func (r random) chance(probability float64) bool { return r.Float64() < probability }

// zipf returns a rank below n, with a probability close to 1/(rank+1.5).
func (r random) zipf(n int) int {
	return min(n-1, int(math.Pow(float64(n+1), r.Float64()))-1)
}

func (r random) logNormal(median, sigma float64) float64 {
	return median * math.Exp(sigma*r.NormFloat64())
}

func (r random) within(limit time.Duration) time.Duration {
	return time.Duration(r.Int64N(int64(limit)))
}

func (r random) fill(id []byte) {
	for i := range id {
		id[i] = byte(r.Uint32())
	}
}

func (r random) hex(bytes int) string {
	id := make([]byte, bytes)
	r.fill(id)
	return hex.EncodeToString(id)
}

func (r random) uuid() string {
	id := r.hex(16)
	return id[:8] + "-" + id[8:12] + "-4" + id[13:16] + "-" + r.text("89ab", 1) + id[17:20] + "-" + id[20:]
}

func (r random) text(alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

func anyOf[T any](r random, items []T) T { return items[r.IntN(len(items))] }

// popular picks early items far more often than late ones.
func popular[T any](r random, items []T) T { return items[r.zipf(len(items))] }

// someOf returns up to n different items in random order.
func someOf[T any](r random, items []T, n int) []T {
	var chosen []T
	for _, i := range r.Perm(len(items))[:min(n, len(items))] {
		chosen = append(chosen, items[i])
	}
	return chosen
}

func listOf[T any](n int, item func() T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item()
	}
	return items
}
