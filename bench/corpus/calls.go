package corpus

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"time"
)

// The size of the application that makes LLM calls.
const (
	promptCount       = 300
	customerCount     = 2_000
	talkerCount       = 200_000
	openConversations = 500
	// BodyShare of the calls have their messages recorded.
	BodyShare = 0.05
	// A later request reports repeatShare of the calls again. It has the parent of the call's span, which ends
	// after it, or for lateChildShare of them a child whose export was delayed.
	repeatShare, lateChildShare = 0.002, 0.01
)

// Words that are put into messages. Each has a letter that the invented language lacks.
const (
	CommonWord = "quote"
	RareWord   = "zeppelin"
)

// model has its maker's list prices, in dollars for a trillion tokens. One without them is hosted by its user.
type model struct {
	provider, name           string
	input, cacheRead, output int64
}

func models() []model {
	return []model{
		{"openai", "gpt-4o-mini-2024-07-18", 150_000, 75_000, 600_000},
		{"anthropic", "claude-sonnet-4-5-20250929", 3_000_000, 300_000, 15_000_000},
		{"openai", "gpt-5-mini-2025-08-07", 250_000, 25_000, 2_000_000},
		{"gcp.gemini", "gemini-2.5-flash", 300_000, 30_000, 2_500_000},
		{"anthropic", "claude-haiku-4-5-20251001", 1_000_000, 100_000, 5_000_000},
		{"openai", "gpt-5-2025-08-07", 1_250_000, 125_000, 10_000_000},
		{"openai", "gpt-4.1-2025-04-14", 2_000_000, 500_000, 8_000_000},
		{"openai", "gpt-4.1-mini-2025-04-14", 400_000, 100_000, 1_600_000},
		{"openai", "gpt-4o-2024-08-06", 2_500_000, 1_250_000, 10_000_000},
		{"gcp.gemini", "gemini-2.5-pro", 1_250_000, 125_000, 10_000_000},
		{"anthropic", "claude-opus-4-1-20250805", 15_000_000, 1_500_000, 75_000_000},
		{provider: "vllm", name: "shop-ranker-7b"},
	}
}

// Call is one call of a language model.
type Call struct {
	TraceID  [16]byte
	SpanID   [8]byte
	Time     int64 // Unix nanoseconds
	Duration time.Duration
	// FirstToken is 0 unless it was streamed.
	FirstToken time.Duration

	Provider, Model, ResponseID                   string
	Prompt, Version, User, Customer, Conversation string
	// Opens says that it is the first of its conversation.
	Opens bool
	// A call that Failed has no usage.
	Failed                   bool
	Input, CacheRead, Output int64
	Priced                   bool
	Cost                     int64 // in trillionths of a dollar

	// Word is CommonWord, RareWord or neither.
	Word    string
	HasBody bool

	lateChild                     bool
	source                        int
	instructions, asked, answered string // within JSON strings
}

type prompt struct {
	name, instructions string
	service            int
	models             []model // the usual one first
	input, output      float64 // median tokens
	releases           int     // in the week
}

type talker struct{ user, customer, conversation string }

type application struct {
	random
	config  Config
	prompts []prompt
	users   []talker
	talking [openConversations]talker
	prose   string
}

var callingServices = [...]string{"assistant", "search", "support", "catalog", "reviews", "moderation", "marketing", "checkout"}

func newApplication(config Config) *application {
	writer := NewPrompts(config.Seed)
	prose, _ := json.Marshal(writer.text(min(1<<16+config.Rows*4, 64<<20))) // a string never fails
	a := &application{random: writer.random, config: config, prose: string(prose[1 : len(prose)-1])}
	a.prompts = listOf(promptCount, func() prompt {
		return prompt{
			name: anyOf(a.random, writer.words) + "-" + anyOf(a.random, writer.words), instructions: a.passage(600), service: a.zipf(len(callingServices)),
			models: listOf(3, func() model { return popular(a.random, models()) }),
			input:  a.logNormal(1200, 1), output: a.logNormal(200, 0.8), releases: a.zipf(8),
		}
	})
	a.prompts[1].name = "" // some calls name none
	customers := listOf(customerCount, func() string { return "cus_" + a.hex(7) })
	a.users = listOf(talkerCount, func() talker { return talker{user: a.uuid(), customer: popular(a.random, customers)} })
	return a
}

// passage returns whole words of about size bytes.
func (a *application) passage(size int) string {
	text := a.prose[a.IntN(len(a.prose)-size):][:size]
	return text[strings.IndexByte(text, ' '):strings.LastIndexByte(text, ' ')]
}

func (a *application) call(made int) Call {
	p := &a.prompts[a.zipf(promptCount)]
	m := p.models[max(0, a.IntN(20)-17)]
	c := Call{Time: a.config.Start().Add(a.config.offsetAt(made)).UnixNano(), Provider: m.provider, Model: m.name, Prompt: p.name, source: 2 * p.service}
	a.fill(c.TraceID[:])
	a.fill(c.SpanID[:])
	if a.chance(0.02) {
		c.source++ // staging
	}
	if version := 1 + p.releases*made/a.config.Rows; p.name != "" {
		c.Version = fmt.Sprint(version + a.IntN(10)/9) // the next one is tried on a tenth
	}
	a.chooseTalker(&c)
	if c.Failed = a.chance(0.015); c.Failed {
		c.Duration = time.Duration(a.logNormal(300e3, 1.5)) * time.Microsecond % LongestTrace
	} else {
		a.answer(&c, p, m)
	}
	if c.HasBody = a.chance(BodyShare); c.HasBody {
		if a.chance(0.1) {
			c.Word = CommonWord
		} else if a.chance(0.0002) {
			c.Word = RareWord
		}
		c.instructions, c.asked, c.answered = p.instructions, a.passage(200+a.IntN(1400)), a.passage(100+a.IntN(800))
	}
	return c
}

// chooseTalker puts two calls in five into conversations, of six calls on average.
func (a *application) chooseTalker(c *Call) {
	t := a.users[(a.zipf(talkerCount)+a.IntN(200))%talkerCount] // no one user is a tenth of the traffic
	if a.chance(0.4) {
		open := &a.talking[a.IntN(openConversations)]
		if c.Opens = open.user == "" || a.chance(1.0/6); c.Opens {
			*open = talker{t.user, t.customer, a.uuid()}
		}
		t = *open
	}
	c.User, c.Customer, c.Conversation = t.user, t.customer, t.conversation
}

func (a *application) answer(c *Call, p *prompt, m model) {
	const belowLongContext = 150_000
	c.ResponseID = "resp_" + a.hex(12)
	c.Input, c.Output = 1+min(int64(a.logNormal(p.input, 0.6)), belowLongContext), 1+int64(a.logNormal(p.output, 0.7))
	if c.Input > 1024 && a.chance(0.6) {
		c.CacheRead = c.Input * 3 / 4 / 128 * 128
		c.Input -= c.CacheRead
	}
	wait := time.Duration(1+a.logNormal(450e3, 0.5)) * time.Microsecond
	if c.Duration = min(wait+time.Duration(c.Output)*12*time.Millisecond, LongestTrace); a.chance(0.5) {
		c.FirstToken = wait
	}
	c.Priced, c.Cost = m.input > 0, c.Input*m.input+c.CacheRead*m.cacheRead+c.Output*m.output
}

// Calls yields ExportTraceServiceRequests of GenAI spans, which the caller may keep, in constant memory. It shows each call to visit first.
func Calls(config Config, visit func(*Call)) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		// By then the first report has usually been loaded.
		const repeatDelay = 50
		var (
			a       = newApplication(config)
			request = newCallRequest()
			repeats [repeatDelay][]Call
		)
		for made, number := 0, 0; made < config.Rows; number++ {
			due := &repeats[number%repeatDelay]
			for i := range *due {
				request.addRepeat(&(*due)[i])
			}
			*due = (*due)[:0]
			for end := min(made+RequestRows, config.Rows); made < end; made++ {
				c := a.call(made)
				visit(&c)
				if !c.Failed && !c.HasBody && a.chance(repeatShare) {
					c.lateChild = a.chance(lateChildShare)
					*due = append(*due, c)
				}
				request.add(&c)
			}
			if !yield(request.take()) {
				return
			}
		}
	}
}
