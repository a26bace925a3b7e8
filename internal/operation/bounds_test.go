package operation

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// word returns a different word for each number, which no rule takes for an id.
func word(number int) string {
	var text []byte
	for ; number > 0 || len(text) < 4; number /= 60 {
		text = append(text, "gklmnprstvwz"[number%12], "aeiou"[number/12%5])
	}
	return string(text)
}

func get(path string, status int) *event.Span {
	return span(server, "GET", "http.method=GET", "url.path="+path, fmt.Sprint("http.status_code=", status))
}

// flood names count spans, and returns how often each operation came.
func flood(n *Namer, count int, next func(i int) *event.Span) map[string]int {
	seen := map[string]int{}
	for i := range count {
		seen[operationOf(n, next(i))]++
	}
	return seen
}

func expect(t *testing.T, n *Namer, s *event.Span, want string) {
	t.Helper()
	if got := operationOf(n, s); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSegmentWithManyValuesBecomesAnID(t *testing.T) {
	n := NewNamer()
	popular := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.01, 20, 50_000)
	seen := flood(n, 50_000, func(i int) *event.Span {
		if i%10 == 0 {
			return get("/users/me/orders", 200)
		}
		return get("/users/"+word(int(popular.Uint64()))+"/orders", 200)
	})
	if len(seen) > maxValues+10 || seen["GET /users/{id}/orders"] < 42_000 || seen["GET /users/me/orders"] != 5000 {
		t.Errorf("%d operations: %v", len(seen), seen)
	}
	expect(t, n, get("/users/alice/cards", 200), "GET /users/{id}/cards")
	expect(t, n, get("/users/nobody/orders", 404), "GET /users/{id}/orders")
	expect(t, n, get("/teams/red", 200), "GET /teams/red")
	if got := n.Name(2, []byte("shop"), get("/users/alice", 200)).Operation; string(got) != "GET /users/alice" {
		t.Errorf("another project got %s", got)
	}
}

func TestScannersTeachNothing(t *testing.T) {
	n := NewNamer()
	seen := flood(n, 20_000, func(i int) *event.Span { return get("/"+word(i%4000)+".php", 404) })
	if len(seen) != maxMissing+1 || seen["GET (not found)"] != 20_000-5*maxMissing {
		t.Errorf("%d operations: %v", len(seen), seen)
	}
	expect(t, n, get("/orders/7", 200), "GET /orders/{id}")
	expect(t, n, get("/orders/8", 404), "GET /orders/{id}")
}

func TestRouteAppearsAmongJunkThatIsAnswered(t *testing.T) {
	n := NewNamer()
	flood(n, 5, func(int) *event.Span { return get("/about", 200) })
	seen := flood(n, 20_000, func(i int) *event.Span {
		if i > 10_000 && i%10 == 0 {
			return get("/checkout", 200)
		}
		return get("/"+word(i)+"/"+word(i+7), 200)
	})
	if len(seen) > 2*maxValues+5 || seen["GET /checkout"] < 970 {
		t.Errorf("%d operations, %d of /checkout", len(seen), seen["GET /checkout"])
	}
	expect(t, n, get("/about", 200), "GET /about")
}

func TestNamesThatDifferInOneWord(t *testing.T) {
	collapses := func(want string, kind event.SpanKind, attribute string) {
		t.Helper()
		n := NewNamer()
		next := func(i int) *event.Span {
			text := strings.ReplaceAll(attribute, "%", word(i%1000))
			return span(kind, text, text)
		}
		if seen := flood(n, 5000, next); len(seen) != maxValues+1 || seen[want] != 5000-maxValues {
			t.Errorf("%d operations, %d of %s", len(seen), seen[want], want)
		}
	}
	collapses("SELECT orders_{id}.a FROM orders_{id} WHERE b = ?", client, "db.statement=SELECT orders_%.a FROM orders_% WHERE b = 1")
	collapses(`UPDATE "{id}"."orders" SET a = ?`, client, `db.statement=UPDATE "%"."orders" SET a = 1`)
	collapses("publish replies.{id}", producer, "messaging.destination=replies.%")
	collapses("sync account {id}", server, "sync account %")

	n, peers := NewNamer(), map[string]int{}
	for i := range 5000 {
		peers[string(n.Name(1, nil, span(client, "x", "server.address="+word(i)+".shop.example")).Peer)]++
		peers[string(n.Name(1, nil, span(client, "x", "server.address="+word(i)+".example")).Peer)]++
	}
	if len(peers) > maxPeers || peers["{id}.shop.example"] < 4800 || peers[other] < 4500 {
		t.Errorf("%d peers: %v", len(peers), peers)
	}
}

func TestJunkLeavesRoom(t *testing.T) {
	n, now := NewNamer(), time.Now()
	n.memory.now = func() time.Time { return now }
	statement := func(column string) *event.Span { return span(client, "x", "db.statement=SELECT "+column+" FROM t") }
	repeat := func(count int, column string) int {
		return flood(n, count, func(int) *event.Span { return statement(column) })["SELECT "+column+" FROM t"]
	}
	if seen := flood(n, 20_000, func(i int) *event.Span { return statement(word(i)) }); len(seen) != maxOperations/2+1 || seen["SELECT (other)"] == 0 {
		t.Errorf("junk that comes once made %d operations", len(seen))
	}
	if named := repeat(5, "first"); named != 5-proof+1 {
		t.Errorf("after junk that comes once, %d of 5 were named", named)
	}
	flood(n, 20_000, func(i int) *event.Span { return statement(word(20_000 + i/4)) })
	if named := repeat(50, "second"); named < 50-2*standOut {
		t.Errorf("after junk that recurs, %d of 50 were named", named)
	}
	if seen := flood(n, 40_000, func(i int) *event.Span { return statement(word(40_000 + i/20)) }); len(seen) > maxOperations/4 {
		t.Errorf("persistent junk made %d more operations", len(seen))
	}
	if repeat(50, "third") > 0 {
		t.Error("a full vocabulary took another name")
	}
	repeat(100, "first")
	now = now.Add(reviewEvery)
	if repeat(5, "third") == 0 || repeat(1, "first") == 0 {
		t.Error("an hour later there is no room, or a name in use was dropped")
	}
}

func TestDeclaredRoutesAreBoundedToo(t *testing.T) {
	n := NewNamer()
	seen := flood(n, 5000, func(i int) *event.Span { return span(server, "", "http.method=GET", fmt.Sprint("http.route=/r/", i)) })
	if want := maxOperations * 9 / 10; len(seen) != want+1 || seen["GET (other)"] != 5000-want {
		t.Errorf("%d operations", len(seen))
	}
}

func TestMemoryIsBounded(t *testing.T) {
	n := NewNamer()
	flood(n, 2*maxValues, func(i int) *event.Span { return get("/users/"+word(i), 200) })
	deep := get("/a/b/c/d/e/f", 200)
	for i := range 100_000 {
		n.Name(2, []byte(word(i)), deep)
		if i%20_000 == 19_999 {
			var stats runtime.MemStats
			runtime.GC()
			if runtime.ReadMemStats(&stats); stats.HeapAlloc > maxMemory*3/2 {
				t.Fatalf("%d MB after %d services", stats.HeapAlloc>>20, i)
			}
		}
	}
	expect(t, n, get("/users/alice", 200), "GET /users/{id}")
}

func TestStatementOfIDsWithNoGapsTakesLinearTime(t *testing.T) {
	statement := span(client, "x", "db.statement=SELECT "+strings.Repeat("01234567-89ab-cdef-0123-456789abcdef-", 1<<20/37))
	start := time.Now()
	operationOf(NewNamer(), statement)
	if took := time.Since(start); took > 2*time.Second {
		t.Errorf("a megabyte took %s", took)
	}
}

func TestANewNamerIsSmall(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	expect(t, NewNamer(), get("/users", 200), "GET /users")
	runtime.ReadMemStats(&after)
	if size := after.TotalAlloc - before.TotalAlloc; size > 128<<10 {
		t.Errorf("it took %d bytes", size)
	}
}
