package corpus

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	userCount = 200_000
	wordCount = 50_000
)

const commonWords = `the to and a i it is of for in my not was this that with on but have you be are at as so they we had
	very from no when would all just one if can get there will or an after been please about out again still only than
	too what order size time great good item back day well like arrived delivery quality price fit small large box
	week never wrong colour return ordered love need help received product package late broken thanks works bought
	café größe très entrega não Versand доставка 配送`

type user struct{ id, name, address string }

// vocabulary holds the values that recur across services, most frequent first.
type vocabulary struct {
	words, hosts, peers, agents []string
	users                       []user
}

func newVocabulary(r random) *vocabulary {
	v := &vocabulary{
		words: append(strings.Fields(commonWords), listOf(wordCount, func() string { return inventWord(r, 1+r.IntN(3)) })...),
		peers: listOf(400, func() string { return podAddress(r) }),
		hosts: listOf(300, func() string {
			return anyOf(r, []string{"api", "db", "cache", "hooks", "cdn", "mx"}) + "." + inventWord(r, 2) + ".example.com"
		}),
		agents: listOf(120, func() string { return userAgent(r) }),
	}
	given, family := listOf(600, func() string { return inventWord(r, 2) }), listOf(8000, func() string { return inventWord(r, 2) })
	for rank := range userCount {
		v.users = append(v.users, user{
			id:      "u" + strconv.Itoa(1_000_000+scatter(rank, 9_000_000)),
			name:    popular(r, given) + "." + anyOf(r, family),
			address: publicAddress(r),
		})
	}
	return v
}

// anyUser mixes a few heavy users, such as partners' scripts, with a crowd of occasional ones.
func (v *vocabulary) anyUser(r random) *user {
	if r.chance(0.5) {
		return &v.users[r.zipf(len(v.users))]
	}
	return &v.users[r.IntN(len(v.users))]
}

// entityID is the id of something that a request is about. A few are asked for again and again.
func entityID(r random) int { return 100_000 + scatter(r.zipf(2_000_000), 9_000_000) }

// scatter maps ranks one to one onto numbers below limit, so that popular ids are not also small ones.
func scatter(rank, limit int) int {
	const prime = 2_654_435_761
	return rank * prime % limit
}

func inventWord(r random, syllables int) string {
	onsets := []string{"t", "s", "r", "m", "l", "d", "n", "b", "v", "h", "g", "f", "w", "st", "br", "ch", "pl", "tr", "j", "z"}
	vowels := []string{"e", "a", "i", "o", "u", "ea", "ou", "ai"}
	codas := []string{"", "n", "r", "l", "s", "t", "nd", "m", "ng", "ck"}
	var word strings.Builder
	for range syllables {
		word.WriteString(anyOf(r, onsets) + popular(r, vowels) + popular(r, codas))
	}
	return word.String()
}

func publicAddress(r random) string {
	return fmt.Sprintf("%d.%d.%d.%d", 11+r.IntN(200), r.IntN(256), r.IntN(256), 1+r.IntN(254))
}

func userAgent(r random) string {
	return fmt.Sprintf(anyOf(r, []string{
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/1%d.0.%d.0 Safari/537.36",
		"Mozilla/5.0 (iPhone; CPU iPhone OS %d_%d like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148",
		"Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/1%d.%d",
		"ShopApp/%d.%d (Android 15) okhttp/4.12.0",
		"python-requests/2.%d.%d",
	}), 15+r.IntN(20), r.IntN(7))
}
