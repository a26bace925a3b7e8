package projects_test

import (
	"fmt"
	"testing"

	"github.com/plimsoll/plimsoll/internal/control"
)

const activitySettings = first + "/activity/settings"

func TestActivitySettingsAreTidiedAndKeepWhatIsLeftOut(t *testing.T) {
	f := newFixture(t)
	f.expect(admin, "GET "+activitySettings, 200, `"name":"table_missing"`)
	for _, c := range [][2]string{
		{`{"context_keys":["table"," order.id","table"]}`, `"context_keys":["order.id","table"]`},
		{`{"embed_origins":["HTTPS://App.Example.com:443/","http://[::1]:8080"]}`, `"embed_origins":["http://[::1]:8080","https://app.example.com"]`},
		{`{"brand":{"name":"Acme"}}`, `"context_keys":["order.id","table"]`},
		{`{"brand":{"color":"F0a"}}`, `"brand":{"name":"Acme","color":"#ff00aa"}`},
		{`{"categories":[{"name":"Late","sentence":"s","next_step":"n","fault":"customer"}]}`, `[{"name":"late","sentence":"s","next_step":"n","fault":"customer"},{"name":"unknown"`},
		{`{"context_keys":[]}`, `"context_keys":[]`},
	} {
		f.expect(admin, "PUT "+activitySettings+" "+c[0], 200, c[1])
		f.expect(admin, "GET "+activitySettings, 200, c[1])
	}
	f.expect(admin, "GET "+second+"/activity/settings", 200, `"embed_origins":[]`)
}

func TestBadActivitySettingsChangeNothing(t *testing.T) {
	f := newFixture(t)
	before := f.expect(admin, "GET "+activitySettings, 200, `"context_keys":[]`)
	const late = `{"name":"late","sentence":"s","next_step":"n","fault":"customer"}`
	for change, cause := range map[string]string{
		`{"context_keys":["order.*"]}`:                              "no wildcards",
		`{"context_keys":["a"],"embed_origins":["*"]}`:              "not an origin",
		`{"embed_origins":["https://a.example/page"]}`:              "not an origin",
		`{"embed_origins":["https://a.example;script-src"]}`:        "not an origin",
		`{"brand":{"color":"red;x"}}`:                               "hexadecimal",
		`{"brand":{"logo":"javascript:alert(1)"}}`:                  "https URL",
		`{"stage_labels":{"queue":""}}`:                             "label of a stage",
		`{"categories":[` + late + `,` + late + `]}`:                "listed twice",
		`{"categories":[{"name":"late","sentence":"s","fault":1}]}`: "next_step",
	} {
		f.expect(admin, "PUT "+activitySettings+" "+change, 422, cause)
	}
	_, member := f.create(first+"/tokens", `{"name":"m","role":"member"}`)
	f.expect(member, "PUT "+activitySettings+` {"context_keys":["a"]}`, 403, "")
	f.expect(member, "GET "+activitySettings, 200, before)
}

func TestDroppedKeysAreListedUntilAllowed(t *testing.T) {
	f := newFixture(t)
	f.tally.DroppedContextKey(1, "host", 2)
	f.tally.DroppedContextKey(1, "table", 900)
	f.expect(admin, "GET "+first+"/activity/dropped-keys", 200, `{"rows":[{"name":"table","events":900,`)
	f.expect(admin, "GET "+second+"/activity/dropped-keys", 200, `{"rows":[]}`)
	f.expect(admin, "GET "+first+"/intake", 200, `"rows":[]`)

	f.expect(admin, "PUT "+activitySettings+` {"context_keys":["table"]}`, 200, "table")
	f.expect(admin, "GET "+first+"/activity/dropped-keys", 200, `{"rows":[{"name":"host","events":2,`)
	for i := range control.MaxDroppedKeys + 10 {
		f.tally.DroppedContextKey(1, fmt.Sprint("user", i), 1)
	}
	f.expect(admin, "GET "+first+"/activity/dropped-keys", 200, `{"rows":[{"name":"","events":12,`)
}
