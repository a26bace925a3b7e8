package grouping

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

func normalised(text string) string { return string(appendNormalised(nil, text)) }

// messages calls becomes with each message and what is left of it.
func messages(becomes func(text, want string)) {
	for _, text := range []string{
		"", "disk full", "can't read the users' file, it's gone", "ERR_HTTP2_STREAM_CANCEL", "Cart::add() and/or NullPointerException",
		"May I decode a bad cafe", "self.cart.items has no len()", "XMLHttpRequest getElementsByTagName", "key=value, a - b", "磁盘已满",
	} {
		becomes(text, text)
	}
	becomes("no invoice 17.", "no invoice <*>.")
	becomes("off by -1.5e-7 after 1m30s (12%)", "off by <*> after <*> (<*>%)")
	becomes("ids [1, 2, 3] and [4]", "ids [<*>] and [<*>]")
	becomes("order 6f1c2a9e-77b0-4c55-9d0e-0a1b2c3d4e5f of user12, cus_NffrFeUfNVxHib failed", "order <*> of <*> failed")
	becomes("commit deadbeefdeadbeef at <Cart object at 0x7f3a>", "commit <*> at <Cart object at <*>>")
	becomes("pod cart-7d9f8b-xkqzp wrote report_17.pdf", "pod <*> wrote <*>")
	becomes("dial tcp 10.0.0.7:5432: refused", "dial tcp <*>: refused")
	becomes("dial tcp [::1]:5432: refused", "dial tcp <*>: refused")
	becomes("dial tcp db:5432: refused", "dial tcp <*>: refused")
	becomes("from fe80::abcd:ef by aa:bb:cc:dd:ee:0f to ::1", "from <*> by <*> to <*>")
	becomes("ENOTFOUND api.shop.example for otter@shop.fr", "ENOTFOUND <*> for <*>")
	becomes("GET https://shop.example/users/otter?a=b: gone (see /srv/releases/blue/a.log)", "GET <*>: gone (see <*>)")
	becomes(`open C:\Users\otter\a.txt: denied`, "open <*>: denied")
	becomes(`key 'it's' or "a \" b" or b'x' or 'c:\\' is “y”, «z»`, "key <*> or <*> or <*> or <*> is <*>")
	becomes("undefined method `add' for `x`", "undefined method <*> for <*>")
	becomes(`unexpected "a long text that was cu...`, "unexpected <*>")
	becomes("expired Mon, 02 Jan 2026 15:04:05 GMT or March 3, 2026 4:05 PM", "expired <*> or <*>")
	becomes("card [REDACTED] and token dGhpcy9pcyth/Gxvbmc= refused", "card <*> and token <*> refused")
	becomes("用户123不存在", "用户<*>不存在")
	becomes("\x1b[1;31mfailed\x1b[0m \t badly\r\nDETAIL: otter", "failed badly")
	becomes("\nInvalid invocation:\n\n\nUnique constraint failed\nat otter", "Invalid invocation: Unique constraint failed")
}

func TestValuesBecomePlaceholders(t *testing.T) {
	messages(func(text, want string) {
		if got := normalised(text); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	})
}

func TestRandomValuesLeaveOneMessage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	bytes := func(count int) []byte {
		b := make([]byte, count)
		for i := range b {
			b[i] = byte(random.Uint32())
		}
		return b
	}
	for range 2000 {
		at := time.Unix(random.Int64N(2e9), random.Int64N(1e9)).UTC()
		for _, value := range []string{
			fmt.Sprint(random.Int64() >> random.IntN(63)), fmt.Sprint(random.NormFloat64() * 1e-3), time.Duration(random.Int64N(1e13)).String(),
			fmt.Sprintf("%x-%x-4%.3s-%x-%x", bytes(4), bytes(2), fmt.Sprintf("%x", bytes(2)), bytes(2), bytes(6)),
			fmt.Sprintf("%x", bytes(8)), fmt.Sprintf("%X", bytes(20)), fmt.Sprintf("%#x", bytes(4)), fmt.Sprintf("%q", bytes(12)),
			fmt.Sprintf("[2001:db8::%x]:443", bytes(2)), base64.StdEncoding.EncodeToString(bytes(32)),
			at.Format(time.RFC3339Nano), at.Format(time.RFC1123), at.Format(time.UnixDate), at.String(),
		} {
			if got := normalised("no " + value + " here"); got != "no <*> here" {
				t.Fatalf("%s leaves %s", value, got)
			}
		}
	}
}

func TestTheLengthOfAValueDoesNotMoveTheCut(t *testing.T) {
	tail := strings.Repeat(" and so on", 100)
	short, long := normalised("no 'a'"+tail), normalised("no '"+strings.Repeat("a", 5000)+"'"+tail)
	if short != long || len(short) != maxNormalised {
		t.Errorf("%s\n%s", short, long)
	}
}

func TestVariablesThatAMinifierNamedDoNotCount(t *testing.T) {
	fail := func(message string) string { return used(thrown("javascript", "TypeError: "+message, "")) }
	for message, want := range map[string]string{
		"t.items.map is not a function": "map is not a function", "(0 , r.pay) is not a function": "pay is not a function",
		"e is not iterable": "<*> is not iterable", "n(...).then is not a function": "then is not a function", "the cart is empty": "the cart is empty",
	} {
		if got := fail(message); got != "TypeError; "+want {
			t.Errorf("%s leaves %s", message, got)
		}
	}
}

func TestBrowsersWordOneFaultInManyWays(t *testing.T) {
	var kinds []*event.Fault
	for _, wordings := range [][]string{
		{"TypeError: Cannot read properties of null (reading 'sku')", "TypeError: Cannot read property 'sku' of null", "TypeError: t.cart is null",
			`TypeError: can't access property "sku", e is null`, "TypeError: null is not an object (evaluating 't.sku')"},
		{"TypeError: t.map is not a function", "TypeError: e.map is not a function. (In 'e.map(n)', 'e.map' is undefined)"},
		{"TypeError: t.filter is not a function"},
		{"ReferenceError: wishlist is not defined", "ReferenceError: Can't find variable: wishlist"},
	} {
		var faults []*event.Fault
		for _, heading := range wordings {
			faults = append(faults, thrown("javascript", heading, "pay|app.js"))
		}
		together(t, faults...)
		kinds = append(kinds, faults[0])
	}
	apart(t, kinds...)
}
