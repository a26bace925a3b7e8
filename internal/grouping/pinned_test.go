package grouping

import (
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

// These fingerprints are stored in people's issues. If this file fails, undo the change and make it in a new version.

func underVersion1(fault *event.Fault) []byte {
	fingerprint := groupBy(new(versions())[:1], "shop", fault).Fingerprint
	return fingerprint[:]
}

func TestVersion1IsPinned(t *testing.T) {
	pinned := func(want string, fault *event.Fault) {
		t.Helper()
		if got := hex.EncodeToString(underVersion1(fault)); got != want {
			t.Errorf("got %s for %s", got, used(fault))
		}
	}
	pinned("9c86756f0fffcdfaf7ce32468e9d74a4", &event.Fault{Template: "no cart for %s"})
	pinned("98694e8b27a8cb3b3627f08c87621c76", &event.Fault{Message: "x", Fingerprint: []string{"{{ default }}", "eu"}})
	pinned("fba885b8d5868abc69d0282d73916f26", thrown("node", "Error: no invoice 17", "onClick|app.js > pay|app.js"))
	pinned("70dc42e9e5cefb8b0ffd53ba6fe2f1ac", chain("python", raise("KeyError: 'a'", "load|app.py"), raise("Failed: no order", "handle|app.py")))
	pinned("40088734f41169b10319ea62a19f2619", chain("csharp", raise("A: x", "Add||Shop.Cart"), raise("B: y", "Pay||Shop.Cart"), raise("System.AggregateException: two", "")))
}

// Faults made at random from the pieces that rules look for pin what no example shows, package opaque included.
func TestVersion1IsPinnedForRandomFaults(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices string) string {
		all := strings.Split(choices, "~")
		return all[random.IntN(len(all))]
	}
	text := func() string {
		var b strings.Builder
		for range random.IntN(7) {
			b.WriteString(pick(`cart~Add~ ~ ~.~/~\~-~_~:~::~$~$$~<~>~(~)~[~]~{~'~"~@~#~%s~, ~=~7~2026~0x1f~func1~v2~Jan~ is ~.js~.com~http://~` +
				"node_modules/~vendor/~site-packages/~gems/~java.~System.~net/~lambda$~{closure}~block in ~\n~é"))
			if random.IntN(4) == 0 {
				alphabet := pick("abcdef~abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ~ABCDEFGHIJ_2")
				for range random.IntN(20) {
					b.WriteByte(alphabet[random.IntN(len(alphabet))])
				}
			}
		}
		return b.String()
	}
	digest := sha256.New()
	for range 10_000 {
		fault := event.Fault{Platform: pick("go~python~java~node~javascript~csharp~php~ruby~native~elixir"), Message: text(), Template: text()}
		for range random.IntN(4) {
			e := event.Exception{Type: pick("TypeError~ExceptionGroup~RecursionError~a.B~" + text()), Value: text(), Synthetic: random.IntN(9) == 0}
			for range random.IntN(6) {
				e.Frames = append(e.Frames, event.StackFrame{
					Function: pick("pay~" + text()), Module: text(), Filename: pick("a.js~" + text()), Column: random.IntN(400), InApp: event.Belonging(random.IntN(3)),
				})
			}
			fault.Exceptions = append(fault.Exceptions, e)
		}
		digest.Write(underVersion1(&fault))
	}
	if got := hex.EncodeToString(digest.Sum(nil)[:16]); got != "80f7ce403984e6216a4d25174de38d95" {
		t.Errorf("got %s", got)
	}
}
