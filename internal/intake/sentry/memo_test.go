package sentry_test

import (
	"fmt"
	"strings"
	"testing"
)

// Each event has a text where it is harmless, and then the same text where it is not. It is sent twice, since a
// secret must not be remembered as harmless either.
func TestRememberedTextIsStillMasked(t *testing.T) {
	h := start(t)
	for _, c := range []struct{ sent, want string }{
		{`"extra":{"a":"hunter2","password":"hunter2"}`, `"extra":{"a":"hunter2","password":"[REDACTED]"}`},
		{`"extra":{"a":"hunter2 \"and\" a good deal more","password":"hunter2 \"and\" a good deal more"}`, `"extra":{"a":"hunter2 \"and\" a good deal more","password":"[REDACTED]"}`},
		{`"extra":{"a":"password","password":"x"}`, `"extra":{"a":"password","password":"[REDACTED]"}`},
		{`"extra":{"a":"pwd=","b":"pwd=hunter2"}`, `"extra":{"a":"pwd=","b":"pwd=[REDACTED]"}`},
		{`"extra":{"a":"p\u0077d=hunter2","b":"\tpwd=hunter2"}`, `"extra":{"a":"pwd=[REDACTED]","b":"\tpwd=[REDACTED]"}`},
		{`"extra":{"pwd=hunter2":1,"a long name with pwd=hunter2":2}`, `"extra":{"pwd=[REDACTED]":1,"a long name with pwd=[REDACTED]":2}`},
		{`"extra":{"the_database_password":"a1","password":NaN}`, `"extra":{"the_database_password":"[REDACTED]","password":"[REDACTED]"}`},
		{`"stacktrace":{"context_line":"login(password=given)"},"extra":{"a":"login(password=given)"}`, `"stacktrace":{"context_line":"login(password=given)"},"extra":{"a":"login(password=[REDACTED])"}`},
		{`"stacktrace":{"pre_context":["a","password = 'hunter2'"]}`, `"stacktrace":{"pre_context":["a","password = '[REDACTED]'"]}`},
		{`"modules":{"a":"1.0","b":"https://me:hunter2@example.com/b"}`, `"modules":{"a":"1.0","b":"https://me:[REDACTED]@example.com/b"}`},
	} {
		for range 2 {
			const rest = `,"platform":"python"}`
			if got := string(h.event("{" + c.sent + rest).Details); got != "{"+c.want+rest {
				t.Errorf("stored %s, want %s", got, c.want)
			}
		}
	}
}

func TestNamesThatShareAPlaceKeepTheirRules(t *testing.T) {
	const pairs = 10_000 // more names than there are places
	var extra strings.Builder
	for i := range pairs {
		fmt.Fprintf(&extra, `"a%d_note":"hunter2","a%d_password":"hunter2",`, i, i)
	}
	h := start(t)
	for range 2 {
		details := string(h.event(`{"extra":{` + extra.String() + `"z":1}}`).Details)
		if kept, masked := strings.Count(details, `_note":"hunter2"`), strings.Count(details, `_password":"[REDACTED]"`); kept != pairs || masked != pairs {
			t.Errorf("kept %d and masked %d of %d each", kept, masked, pairs)
		}
	}
}
