package dialect

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// maxFact is past any real name, error or member of usage.
const maxFact = 64 << 10

// facts are what a reply has said so far about its call.
type facts struct {
	model, id, finishReason string
	terms                   []event.Term
	background              bool

	cause                   value // the provider's error
	errorType, errorMessage string

	usage   node // the latest of each member: counts in streams are running totals
	settled bool // usage covers all the output so far
	ended   bool

	sawContent bool
	output     weight

	choices, finishedChoices  int64
	webSearches, fileSearches int64
	queries                   map[string]bool // Gemini's searches
	extra                     []event.Portion
}

// remember sets a fact if it is stated. Chunks repeat facts, so it allocates only for a new one.
func remember(fact *string, stated value) {
	if content := stated.bytes(); len(content) > 0 && len(content) <= maxFact && *fact != string(content) {
		*fact = string(content)
	}
}

// said notes a piece of the answer.
func (f *facts) said(text value) {
	if !text.isEmpty() {
		f.sawContent, f.settled = true, false
		f.output += weigh(text.content())
	}
}

// content returns a string's content, and anything else as it was written.
func (v value) content() []byte {
	if v.isString() {
		return v.bytes()
	}
	return v
}

func (f *facts) report(usage value) {
	for key, member := range usage.members() {
		if member.exists() && len(key)+len(member) <= maxFact {
			f.usage.put(string(key), member)
			f.settled = f.settled || bytes.Contains(key, []byte("oken"))
		}
	}
}

// choice notes one of the answers in a chunk. The reply has ended once each has a reason to.
func (f *facts) choice(index, finishReason value) {
	f.choices = max(f.choices, index.count()+1)
	if len(finishReason.escaped()) > 0 {
		if f.finishedChoices++; index.count() == 0 || f.finishReason == "" {
			remember(&f.finishReason, finishReason)
		}
	}
	f.ended = f.finishedChoices >= f.choices
}

// fail notes an error: an object in any provider's shape, or only a message.
func (f *facts) fail(cause value) {
	if cause.isEmpty() || string(cause) == "false" {
		return
	}
	if len(cause) <= maxFact {
		f.cause = bytes.Clone(cause)
	}
	f.errorType, f.errorMessage = "error", ""
	code := cause.get("code")
	if code.count() > 0 {
		f.errorType, code = "http_"+string(code.content()), nil
	}
	for _, name := range [...]value{cause.get("type"), cause.get("status"), code} { // the most exact is last
		if !name.is("error") {
			remember(&f.errorType, name)
		}
	}
	message := cause.get("message", "detail").or(cause).content()
	f.errorMessage = string(message[:min(len(message), maxFact)])
}

// splitInput returns the tokens of a total that includes those of the cache.
func splitInput(total, cacheRead, cacheWrite int64) event.Tokens {
	return event.Tokens{Input: max(total-cacheRead-cacheWrite, 0), CacheRead: cacheRead, CacheWrite: cacheWrite}
}

func setReasoning(t *event.Tokens, stated value) {
	t.Reasoning, t.HasReasoning = min(stated.count(), t.Output), stated.exists()
}

// addDetail adds to a count of the price table's, and keeps the details sorted.
func addDetail(t *event.Tokens, name string, count int64) {
	if count <= 0 {
		return
	}
	i, found := slices.BinarySearchFunc(t.Details, name, func(c event.Count, name string) int { return cmp.Compare(c.Name, name) })
	if !found {
		t.Details = slices.Insert(t.Details, i, event.Count{Name: name})
	}
	t.Details[i].Count += count
}

// addMedia adds a count if it is of a medium that has rates of its own. The * in unit stands for the medium.
func addMedia(t *event.Tokens, unit, medium string, count int64) {
	if medium == "audio" || medium == "image" || medium == "video" {
		addDetail(t, strings.Replace(unit, "*", medium, 1), count)
	}
}
