package llm_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/llm"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// sighting is a call as the proxy or one instrumentation reports it.
type sighting struct {
	event.Call
	scope string
}

// story is what a project sends, and what really happened.
type story struct {
	name         string
	sent         []sighting
	calls, cents int64
}

// frame gives the story of a number ids and models of its own, so that many can share a project. Its customer is the number.
func (s sighting) frame(number int) spool.ProjectFrame {
	s.Customer = fmt.Sprintf("%6d", number)
	copy(s.ID[:], s.Customer)
	if s.TraceID != [16]byte{} {
		copy(s.TraceID[:], s.Customer)
	}
	for _, name := range []*string{&s.Model, &s.RequestModel, &s.ResponseID} {
		if *name != "" {
			*name = s.Customer + *name
		}
	}
	return frameWith(event.ProjectID(1+number%16), func(w *event.FrameWriter) {
		w.SetOrigin(&event.Origin{Service: []byte("shop"), Scope: fmt.Appendf(nil, "\n\"otel.scope.name\":%q\n", s.scope)})
		w.AppendCall(&s.Call, nil)
	})
}

func TestCountingOnce(t *testing.T) {
	t.Parallel()
	s := newTables(t)
	for name, test := range map[string]func(*tables){
		"stories in every order": storiesInEveryOrder, "random stories": randomStories, "real exports": realExports,
		"a crowd": crowdOfLikeCalls, "the proxy alone": proxyAlone,
	} {
		t.Run(name, func(t *testing.T) {
			s.t = t
			s.Exec(t, "TRUNCATE TABLE llm_calls")
			test(s)
		})
	}
}

// midnight puts stories in two partitions, which take an insert each.
func midnight() time.Time { return time.Now().Truncate(24 * time.Hour).Add(-24 * time.Hour) }

var errCrash = errors.New("crash")

// crashing counts statements, and loses the answer to one.
type crashing struct {
	load.Writer
	at, made int
}

func (c *crashing) after(err error) error {
	if c.made++; err == nil && c.made == c.at {
		return errCrash
	}
	return err
}

func (c *crashing) Insert(ctx context.Context, batch uint64, block *clickhouse.Block) error {
	return c.after(c.Writer.Insert(ctx, batch, block))
}

func (c *crashing) Run(ctx context.Context, table *schema.Table, batch uint64, s clickhouse.Statement, visit func(clickhouse.Row) error) error {
	return c.after(c.Writer.Run(ctx, table, batch, s, visit))
}

// loadThroughCrashes starts a batch again after each of its statements in turn, and once more when it is whole.
func (s *tables) loadThroughCrashes(frames []spool.ProjectFrame) {
	batch := s.next(frames...)
	for step := 1; ; step++ {
		_, err := llm.NewSink(&crashing{Writer: s.Writer, at: step}, s.catalog, centAToken{}).Load(s.t.Context(), batch)
		if batch.Resumed = true; !errors.Is(err, errCrash) {
			break
		}
	}
	s.load(llm.NewSink(s.Writer, s.catalog, centAToken{}), batch)
}

// wantStories checks the story numbered i+1 against stories[i]: its totals, and that each proxied call counts.
func (s *tables) wantStories(stories []story) {
	s.t.Helper()
	got := strings.Split(s.Text(s.t, `SELECT arrayStringConcat(arraySort(groupArray(line)), '\n') FROM (
		SELECT concat(customer, ' ', count(), ' ', toInt64(ifNull(sum(cost_usd), 0) * 100), ' ', countIf(source = 'proxy')) AS line
		FROM counted_llm_calls GROUP BY customer)`), "\n")
	if len(got) != len(stories) {
		s.t.Fatalf("%d of %d stories have calls", len(got), len(stories))
	}
	wrong := 0
	for i, story := range stories {
		byProxy := map[[16]byte]bool{}
		for _, sent := range story.sent {
			if sent.Witness == event.ByProxy {
				byProxy[sent.ID] = true
			}
		}
		if want := fmt.Sprintf("%6d %d %d %d", i+1, story.calls, story.cents, len(byProxy)); got[i] != want {
			if wrong++; wrong <= 3 {
				s.t.Errorf("%s: number, calls, cents and proxied calls are %s, want %s\n%s", story.name, got[i], want, s.rowsOf(i+1))
			}
		}
	}
	if wrong > 0 {
		s.t.Errorf("%d of %d stories are wrong", wrong, len(stories))
	}
	s.want("SELECT count() - uniqExact(project, id, standing = 2) + countIf(standing != 0 AND cost_usd != 0) FROM llm_calls", "0")
}

func (s *tables) rowsOf(number int) string {
	return s.Text(s.t, fmt.Sprintf(`SELECT arrayStringConcat(arraySort(groupArray(toString((time, duration_ms, 'batch', batch %% 100, 'standing', standing,
		right(hex(id), 4), right(hex(twin), 4), 'witness', witness, extract(scope, ':"(.*)"'), right(hex(trace_id), 2), right(hex(span_id), 2), right(hex(parent_span_id), 2),
		response_id, status, input_tokens, cache_read_tokens, output_tokens)))), '\n') FROM llm_calls WHERE startsWith(id, '%6d')`, number))
}

func randomStories(s *tables) {
	const count, rounds = 1000, 4
	random := rand.New(rand.NewPCG(7, 11))
	stories, batches := make([]story, count), make([][]spool.ProjectFrame, rounds)
	for i := range stories {
		stories[i] = tell(random)
		used := 1 + random.IntN(rounds)
		for _, sent := range stories[i].sent {
			for range 1 + random.IntN(5)/4 { // some are sent again
				round := random.IntN(used)
				batches[round] = append(batches[round], sent.frame(i+1))
			}
		}
	}
	for _, frames := range batches {
		random.Shuffle(len(frames), func(i, j int) { frames[i], frames[j] = frames[j], frames[i] })
		s.loadThroughCrashes(frames)
	}
	s.wantStories(stories)
}

// teller makes up calls, and then the reports that a program would send of them.
type teller struct {
	*rand.Rand
	story
	at   time.Time
	last uint64 // of the ids and counts of tokens
	// How the program is set up.
	trace                                     uint64
	proxy, passesTrace, sdk, wrapper, skipped bool
	responseIDs                               int // none, one for each call, or one for all
	skew                                      time.Duration
}

func (t *teller) maybe() bool  { return t.IntN(2) == 0 }
func (t *teller) next() uint64 { t.last++; return t.last }

func tell(random *rand.Rand) story {
	t := teller{Rand: random, at: midnight().Add(-time.Duration(random.IntN(20_000)) * time.Millisecond)}
	t.proxy, t.passesTrace, t.wrapper, t.skipped, t.responseIDs = t.maybe(), t.maybe(), t.maybe(), t.maybe(), t.IntN(3)
	t.sdk, t.skew = !t.proxy || t.maybe(), time.Duration(t.IntN(400)-200)*time.Millisecond
	t.name = fmt.Sprintf("proxy %t, its trace %t, SDK %t, wrapper %t, a span between %t, ids %d", t.proxy, t.passesTrace, t.sdk, t.wrapper, t.skipped, t.responseIDs)
	for range 1 + t.IntN(2) {
		t.trace = t.next()
		root := t.next()
		for range 1 + t.IntN(2) {
			t.step(root, 0)
		}
	}
	return t.story
}

// step is an agent, or some calls at once. It returns their tokens.
func (t *teller) step(parent uint64, depth int) (sum event.Tokens) {
	defer func() { t.at = t.at.Add(time.Duration(5+t.IntN(3000)) * time.Millisecond) }()
	if depth < 2 && t.IntN(3) == 0 && (t.sdk || t.wrapper || t.passesTrace) {
		return t.agent(parent, depth)
	}
	call := proxied(t.at, 0, int64(100*t.next()), int64(t.next()))
	call.Duration, call.CacheRead = int64(time.Duration(600+t.IntN(5000))*time.Millisecond), int64(t.IntN(2)*1024)
	hidesID := map[string]bool{"framework": t.IntN(3) == 0, "sdk": t.IntN(3) == 0} // as some do for streams
	for range 1 + t.IntN(5)/3*(1+t.IntN(2)) {                                      // with the same tokens
		t.call(call, parent, hidesID)
		sum.Input, sum.Output = sum.Input+call.Input+call.CacheRead, sum.Output+call.Output
		call.Time += int64(t.IntN(3)) * int64(time.Millisecond)
	}
	t.at = time.Unix(0, call.Time+call.Duration)
	return sum
}

func (t *teller) agent(parent uint64, depth int) (sum event.Tokens) {
	start, span := t.at, t.next()
	t.at = t.at.Add(50 * time.Millisecond)
	for range t.IntN(3) {
		within := span
		if t.maybe() {
			within = t.next()
		}
		part := t.step(within, depth+1)
		sum.Input, sum.Output = sum.Input+part.Input, sum.Output+part.Output
	}
	if t.at = t.at.Add(50 * time.Millisecond); sum.Output == 0 { // nothing else reports its calls
		sum = event.Tokens{Input: int64(100 * t.next()), Output: int64(t.next())}
		t.calls, t.cents = t.calls+1, t.cents+sum.Output
	}
	agent := spanned(proxied(start, 0, sum.Input, sum.Output), t.trace, span, parent)
	agent.Witness, agent.Duration = event.ByEnclosingSpan, int64(t.at.Sub(start))
	t.sent = append(t.sent, sighting{agent, "framework"})
	return sum
}

func (t *teller) call(call event.Call, parent uint64, hidesID map[string]bool) {
	t.calls, t.cents = t.calls+1, t.cents+call.Output
	call.ResponseID = []string{"", fmt.Sprint("response-", t.next()), "replayed"}[t.responseIDs]
	report := func(scope string) {
		seen, span := call, t.next()
		if hidesID[scope] {
			seen.ResponseID = ""
		}
		if t.IntN(4) == 0 {
			seen.Input, seen.CacheRead = seen.Input+seen.CacheRead, 0
		}
		t.sent = append(t.sent, sighting{spanned(seen, t.trace, span, parent), scope})
		call.Time, call.Duration, parent = call.Time+int64(time.Millisecond), call.Duration-int64(3*time.Millisecond), span
		if t.skipped {
			parent = t.next()
		}
	}
	if t.wrapper {
		report("framework")
	}
	if t.sdk {
		report("sdk")
	}
	if t.proxy {
		call.ID = proxied(t.at, t.next(), 0, 0).ID
		if call.Time += int64(t.skew); t.passesTrace {
			within := spanned(call, t.trace, parent, 0)
			call.TraceID, call.SpanID = within.TraceID, within.SpanID
		}
		t.sent = append(t.sent, sighting{Call: call})
	}
}

// crowdOfLikeCalls is a load test against a server that replays one reply, with every second call also in a span.
func crowdOfLikeCalls(s *tables) {
	const count = 3000
	var byProxy, bySpan []event.Call
	for i := range uint64(count) {
		call := proxied(midnight().Add(time.Duration(i)*time.Millisecond), i, 10, 1)
		call.ResponseID = "replayed"
		if byProxy = append(byProxy, call); i%2 == 0 {
			call.Time -= int64(300 * time.Millisecond)
			bySpan = append(bySpan, spanned(call, i+1, 1, 0))
		}
	}
	s.loadCalls(callFrame(1, byProxy...), callFrame(2, bySpan...), callFrame(3, slices.Concat(byProxy, bySpan)...), callFrame(4, bySpan...))
	s.loadCalls(callFrame(1, bySpan[:count/4]...), callFrame(2, byProxy[:count/2]...))
	s.loadCalls(callFrame(1, bySpan[count/4:]...), callFrame(2, byProxy[count/2:]...))
	s.want("SELECT arraySort(groupArray((project, calls))) FROM (SELECT project, count() AS calls FROM counted_llm_calls GROUP BY project)",
		"[(1,3000),(2,3000),(3,3000),(4,1500)]")
}

func proxyAlone(s *tables) {
	s.loadCalls(callFrame(1, proxied(midnight(), 1, 10, 1)), callFrame(2, spanned(proxied(midnight(), 0, 10, 1), 1, 1, 0)))
	counting := &crashing{Writer: s.Writer}
	s.load(llm.NewSink(counting, s.catalog, centAToken{}), s.next(callFrame(1, proxied(midnight(), 2, 10, 1))))
	if counting.made != 3 {
		s.t.Errorf("%d statements, want a look for resends, one for any span, and the insert", counting.made)
	}
}
