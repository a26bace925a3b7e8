package corpus

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Prompts makes requests for OpenAI's chat API. No two are alike.
type Prompts struct {
	random random
	words  []string
}

// NewPrompts invents a language whose words are as unevenly used as those of English.
func NewPrompts(seed uint64) *Prompts {
	r := newRandom(seed)
	return &Prompts{r, listOf(20_000, func() string { return r.text("eeettaaooiinnsshhrrdlcumwfgypbvk", 2+r.IntN(8)) })}
}

// Request returns a conversation of about size bytes.
func (p *Prompts) Request(model string, size int, stream bool) []byte {
	request := []byte(`{"messages":[`)
	for turn := 0; len(request) < size; turn++ {
		content, _ := json.Marshal(p.text(min(200+p.random.IntN(4000), size-len(request)))) // a string never fails
		request = fmt.Appendf(request, `{"role":%q,"content":%s},`, [...]string{"user", "assistant"}[turn%2], content)
	}
	return fmt.Appendf(request[:len(request)-1], `],"model":%q,"max_tokens":1024,"stream":%t}`, model, stream)
}

// text has the numbers, quotes and lines that slow down readers of JSON and seekers of secrets.
func (p *Prompts) text(size int) string {
	var text strings.Builder
	for text.Len() < size {
		switch word := popular(p.random, p.words); p.random.IntN(60) {
		case 0:
			fmt.Fprintf(&text, "%q ", word)
		case 1:
			fmt.Fprintf(&text, "%s: %d ", word, p.random.IntN(10_000))
		case 2:
			text.WriteString(word + ".\n")
		case 3, 4, 5, 6:
			text.WriteString(word + ", ")
		default:
			text.WriteString(word + " ")
		}
	}
	return text.String()
}
