package projects_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/projects"
)

const admin, first, second = "admin", "/projects/1", "/projects/2"

// fixture is a server with two projects.
type fixture struct {
	*testing.T
	server *api.Server
	store  *control.Store
	tally  *control.Tally
}

func newFixture(t *testing.T) fixture {
	store, err := control.Open(t.Context(), storetest.Location(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	if _, err := store.Bootstrap(t.Context(), "", admin); err != nil {
		t.Fatal(err)
	}
	f := fixture{t, api.New(store, "test"), store, control.NewTally(store, nil)}
	projects.Register(f.server, store, f.tally)
	f.expect(admin, `POST /projects {"name":"globex"}`, 201, `"id":2`)
	return f
}

// call sends "METHOD PATH BODY".
func (f fixture) call(token, request string) (int, string) {
	parts := append(strings.SplitN(request, " ", 3), "")
	r := httptest.NewRequest(parts[0], "/api/v1"+parts[1], strings.NewReader(parts[2]))
	r.Header.Set("Authorization", "Bearer "+token)
	w := httptest.NewRecorder()
	f.server.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func (f fixture) expect(token, request string, status int, part string) string {
	f.Helper()
	got, body := f.call(token, request)
	if got != status || !strings.Contains(body, part) {
		f.Errorf("%s: got %d %s, want %d with %s", request, got, body, status, part)
	}
	return body
}

// create returns the new key's or token's path and secret.
func (f fixture) create(list, body string) (path, secret string) {
	f.Helper()
	var created struct {
		ID         int
		Key, Token string
	}
	if err := json.Unmarshal([]byte(f.expect(admin, "POST "+list+" "+body, 201, `"id"`)), &created); err != nil {
		f.Fatal(err)
	}
	return fmt.Sprintf("%s/%d", list, created.ID), created.Key + created.Token
}

func TestProjects(t *testing.T) {
	f := newFixture(t)
	f.expect(admin, `PATCH /projects/2 {"name":"<Globex & Co>"}`, 200, `"name":"<Globex & Co>"`)
	f.expect(admin, `GET /projects/2`, 200, `"name":"<Globex & Co>"`)
	f.expect(admin, `GET /projects`, 200, `},{"id":2,`)
	f.expect(admin, `POST /projects {"name":" "}`, 422, "name must not be empty")
	f.expect(admin, `POST /projects {}`, 422, "name")
	f.expect(admin, `GET /projects/3`, 404, "no_such_project")
}

func TestKeysAreShownOnceAndRevocable(t *testing.T) {
	f := newFixture(t)
	f.expect(admin, "GET "+second+"/keys", 200, `{"rows":[]}`)
	path, secret := f.create(second+"/keys", `{"name":"web"}`)
	if _, project, found := f.store.IngestKey(secret); !found || project.ID != 2 {
		t.Errorf("the new key writes to project %d, found %t", project.ID, found)
	}
	if list := f.expect(admin, "GET "+second+"/keys", 200, `"name":"web"`); strings.Contains(list, secret) {
		t.Errorf("the list shows the secret: %s", list)
	}
	f.expect(admin, "DELETE "+path, 204, "")
	f.expect(admin, "DELETE "+path, 404, "not_found")
	if _, _, found := f.store.IngestKey(secret); found {
		t.Error("the revoked key still works")
	}
}

func TestOnlyAnAdminLetsAKeySpend(t *testing.T) {
	const spends, doesNot = `"spends_llm_credentials":true`, `"spends_llm_credentials":false`
	f := newFixture(t)
	f.expect(admin, "GET "+first+"/keys", 200, spends)
	_, member := f.create(second+"/tokens", `{"name":"m","role":"member"}`)
	f.expect(member, "POST "+second+`/keys {"name":"web",`+spends+"}", 403, "only an admin")
	f.expect(member, "POST "+second+`/keys {"name":"web"}`, 201, doesNot)

	path, _ := f.create(second+"/keys", `{"name":"bot"}`)
	f.expect(member, "PATCH "+path+" {"+spends+"}", 403, "admin")
	f.expect(admin, "PATCH "+strings.Replace(path, second, first, 1)+" {"+spends+"}", 404, "not_found")
	f.expect(admin, "PATCH "+path+" {"+spends+"}", 200, spends)
	f.expect(admin, "POST "+path+`/rotate {"grace_hours":1}`, 201, spends)
	f.expect(admin, "PATCH "+path+" {"+doesNot+"}", 200, doesNot)
	if entries, _ := f.store.AuditLog(t.Context(), 1, 0, 1); entries[0].Action != "key.change" || !strings.Contains(entries[0].Detail, "may not spend") {
		t.Errorf("the audit log has %+v", entries)
	}
}

func TestDSNsArePublicAndRevocable(t *testing.T) {
	f := newFixture(t)
	f.server.Site.PublicURL = &url.URL{Scheme: "https", Host: "plimsoll.example"}
	path, _ := f.create(second+"/dsns", `{"name":"web"}`)
	list := f.expect(admin, "GET "+second+"/dsns", 200, `"name":"web"`)
	match := regexp.MustCompile(`"dsn":"https://([0-9a-f]{32})@plimsoll.example/2"`).FindStringSubmatch(list)
	if match == nil {
		t.Fatalf("the list is %s", list)
	}
	dsn, project, found := f.store.DSN(match[1])
	if _, _, isIngestKey := f.store.IngestKey(match[1]); !found || project.ID != 2 || dsn.Name != "web" || isIngestKey {
		t.Errorf("found %t, as %+v; an ingest key: %t", found, dsn, isIngestKey)
	}
	f.expect(match[1], "GET "+second, 401, "")
	f.expect(admin, "GET "+second+"/keys", 200, `{"rows":[]}`)
	f.tally.Accepted(2, dsn.ID, event.Errors, 1, 1)
	f.expect(admin, "GET "+second+"/intake", 200, `"key_name":"web"`)

	f.expect(admin, "DELETE "+strings.Replace(path, second, first, 1), 404, "not_found")
	f.expect(admin, "DELETE "+strings.Replace(path, "dsns", "keys", 1), 404, "not_found")
	f.expect(admin, "DELETE "+path, 204, "")
	if _, _, found := f.store.DSN(match[1]); found {
		t.Error("the revoked DSN still works")
	}
}

func TestKeyRotation(t *testing.T) {
	f := newFixture(t)
	works := func(secret string) bool {
		_, _, found := f.store.IngestKey(secret)
		return found
	}
	path, old := f.create(second+"/keys", `{"name":"web"}`)
	_, next := f.create(path+"/rotate", `{"grace_hours":2}`)
	if list := f.expect(admin, "GET "+second+"/keys", 200, `"expires"`); !works(old) || !works(next) || strings.Count(list, `"name":"web"`) != 2 {
		t.Errorf("in the grace period the old key works: %t, the new: %t; %s", works(old), works(next), list)
	}
	f.expect(admin, "POST "+path+`/rotate {}`, 422, "grace_hours")
	f.expect(admin, "POST "+strings.Replace(path, second, first, 1)+`/rotate {"grace_hours":0}`, 404, "not_found")
	if f.create(path+"/rotate", `{"grace_hours":0}`); works(old) || !works(next) {
		t.Errorf("without grace the old key works: %t, the new: %t", works(old), works(next))
	}
}

func TestTokens(t *testing.T) {
	f := newFixture(t)
	path, viewer := f.create(first+"/tokens", `{"name":"cart team","services":["cart"]}`)
	f.expect(admin, "GET "+first+"/tokens", 200, `"role":"viewer","services":["cart"]`)
	f.expect(viewer, "GET "+first, 200, `"id":1`)
	f.expect(admin, "DELETE "+path, 204, "")
	f.expect(viewer, "GET "+first, 401, "unknown_token")

	// None of these may end as a token that sees more than was meant.
	for body, cause := range map[string]string{
		`{"name":"x","services":[]}`:                                       "from 1 to 100",
		`{"name":"x","services":[""]}`:                                     "must be a name",
		`{"name":"x","service":["cart"]}`:                                  "unexpected property",
		`{"name":"x","services":"cart"}`:                                   "expected array",
		`{"name":"x","role":"admin","services":["cart"]}`:                  "only a viewer",
		`{"name":"x","role":"owner"}`:                                      "body.role",
		`{"name":"x","services":[` + strings.Repeat(`"s",`, 100) + `"s"]}`: "from 1 to 100",
	} {
		f.expect(admin, "POST "+first+"/tokens "+body, 422, cause)
	}
	f.expect(admin, "GET "+first+"/tokens", 200, `{"rows":[]}`)
}

func TestOrganisationTokenCanBeRotated(t *testing.T) {
	f := newFixture(t)
	old, _ := f.store.Authenticate(admin)
	revoke := fmt.Sprintf("DELETE /tokens/%d", old.ID)
	f.expect(admin, revoke, 422, "last admin token")
	_, next := f.create("/tokens", `{"name":"next"}`)
	f.expect(next, revoke, 204, "")
	f.expect(admin, "GET /tokens", 401, "unknown_token")
	f.expect(next, "GET /tokens", 200, `"name":"next"`)
}

func TestSettingsKeepWhatIsLeftOut(t *testing.T) {
	f := newFixture(t)
	f.expect(admin, `GET /projects/1/retention`, 200, `{"logs_days":30,"spans_days":14,"errors_days":30,"rollups_days":400,"llm_days":365,"llm_bodies_days":30,"discard_llm_bodies":false,"activity_days":365,"metrics_days":90}`)
	f.expect(admin, `PUT /projects/1/retention {"logs_days":7}`, 200, `{"logs_days":7,"spans_days":14,"errors_days":30,"rollups_days":400,"llm_days":365,"llm_bodies_days":30,"discard_llm_bodies":false,"activity_days":365,"metrics_days":90}`)
	for _, days := range []string{"0", "-1", "36501", "1.5", `"3"`} {
		f.expect(admin, `PUT /projects/1/retention {"logs_days":`+days+`}`, 422, "logs_days")
	}
	f.expect(admin, `PUT /projects/1/retention {}`, 200, `{"logs_days":7,"spans_days":14,"errors_days":30,"rollups_days":400,"llm_days":365,"llm_bodies_days":30,"discard_llm_bodies":false,"activity_days":365,"metrics_days":90}`)
	f.expect(admin, `PUT /projects/1/retention {"logs_days":null}`, 200, `{"logs_days":7,"spans_days":14,"errors_days":30,"rollups_days":400,"llm_days":365,"llm_bodies_days":30,"discard_llm_bodies":false,"activity_days":365,"metrics_days":90}`)
	f.expect(admin, `PUT /projects/1/retention {"spans_days":3,"errors_days":60,"rollups_days":90}`, 200, `{"logs_days":7,"spans_days":3,"errors_days":60,"rollups_days":90,"llm_days":365,"llm_bodies_days":30,"discard_llm_bodies":false,"activity_days":365,"metrics_days":90}`)
	f.expect(admin, `PUT /projects/1/retention {"spans_days":0}`, 422, "spans_days")
	f.expect(admin, `PUT /projects/1/retention {"rollups_days":-1}`, 422, "rollups_days")
	f.expect(admin, `GET /projects/2/retention`, 200, `{"logs_days":30,"spans_days":14,"errors_days":30,"rollups_days":400,"llm_days":365,"llm_bodies_days":30,"discard_llm_bodies":false,"activity_days":365,"metrics_days":90}`)

	f.expect(admin, `PUT /projects/1/limits {"ingest_bytes_per_second":1000,"reads_per_minute":60}`, 200, `"reads_per_minute":60`)
	f.expect(admin, `PUT /projects/1/limits {"reads_per_minute":0}`, 200, `"reads_per_minute":0`)
	f.expect(admin, `PUT /projects/1/limits {"concurrent_reads":9,"spool_share_percent":0}`, 422, "spool_share_percent: must be from 1 to 100")
	f.expect(admin, `GET /projects/1/limits`, 200,
		`{"ingest_bytes_per_second":1000,"spool_share_percent":50,"concurrent_reads":4,"reads_per_minute":0,"active_series":1000000}`)
}

func TestIntakeShowsUnflushedCounts(t *testing.T) {
	f := newFixture(t)
	f.expect(admin, "GET "+second+"/intake", 200, `{"rows":[]}`)
	_, secret := f.create(second+"/keys", `{"name":"web"}`)
	key, _, _ := f.store.IngestKey(secret)
	f.tally.Accepted(2, key, event.Logs, 5, 900)
	f.tally.Refused(2, key, event.Logs, "malformed", 2, "line 3")
	f.expect(admin, "GET "+second+"/intake", 200, `"key_name":"web","signal":"logs","outcome":"accepted","records":5,"bytes":900`)
	f.expect(admin, "GET "+second+"/intake", 200, `"outcome":"refused","reason":"malformed","records":2,"example":"line 3"`)
	f.expect(admin, "GET "+first+"/intake", 200, `{"rows":[]}`)
}

func TestRoles(t *testing.T) {
	f := newFixture(t)
	_, restricted := f.create(first+"/tokens", `{"name":"r","services":["cart"]}`)
	_, viewer := f.create(first+"/tokens", `{"name":"v"}`)
	_, projectAdmin := f.create(first+"/tokens", `{"name":"a","role":"admin"}`)
	_, member := f.create(first+"/tokens", `{"name":"m","role":"member"}`)
	weakestFirst := []string{restricted, viewer, member, projectAdmin, admin}
	for request, weakest := range map[string]int{
		`GET /projects`:                        0,
		`GET /projects/1/limits`:               0,
		`GET /projects/1/retention`:            0,
		`GET /projects/1/intake`:               1,
		`POST /projects/1/keys/99/rotate {}`:   3,
		`GET /projects/1/keys`:                 2,
		`GET /projects/1/tokens`:               3,
		`POST /projects/1/keys {"name":"x"}`:   2,
		`POST /projects/1/tokens {"name":"x"}`: 3,
		`DELETE /projects/1/keys/99`:           3,
		`DELETE /projects/1/tokens/99`:         3,
		`PATCH /projects/1 {"name":"x"}`:       3,
		`PUT /projects/1/retention {}`:         3,
		`PUT /projects/1/limits {}`:            4,
		`POST /projects {"name":"x"}`:          4,
		`GET /tokens`:                          4,
		`POST /tokens {"name":"x"}`:            4,
		`DELETE /tokens/99`:                    4,
	} {
		for rank, token := range weakestFirst {
			if status, body := f.call(token, request); (status == http.StatusForbidden) != (rank < weakest) {
				t.Errorf("%s with token %d: %d %s", request, rank, status, body)
			}
		}
	}
}

func TestNoRouteReachesAnotherProject(t *testing.T) {
	f := newFixture(t)
	_, outsider := f.create(first+"/tokens", `{"name":"a","role":"admin"}`)
	keyPath, key := f.create(second+"/keys", `{"name":"globex key"}`)
	tokenPath, token := f.create(second+"/tokens", `{"name":"globex token"}`)
	organisationToken, _ := f.store.Authenticate(admin)
	ids := []string{filepath.Base(keyPath), filepath.Base(tokenPath), fmt.Sprint(organisationToken.ID)}

	var document struct{ Paths map[string]map[string]any }
	if err := json.Unmarshal([]byte(f.expect("", "GET /openapi.json", 200, "/intake")), &document); err != nil {
		t.Fatal(err)
	}
	for path, methods := range document.Paths {
		for method := range methods {
			for _, id := range ids {
				call := func(project string) string {
					filled := strings.NewReplacer("/api/v1", "", "{project}", project, "{id}", id).Replace(path)
					return fmt.Sprint(f.call(outsider, strings.ToUpper(method)+" "+filled+` {"name":"x"}`))
				}
				foreign, missing, own := call("2"), call("77"), call("1")
				if foreign != missing || regexp.MustCompile(`globex|^204`).MatchString(own) || strings.Contains(foreign, "globex") {
					t.Errorf("%s %s:\nforeign %smissing %sown %s", method, path, foreign, missing, own)
				}
			}
		}
	}
	if _, _, found := f.store.IngestKey(key); !found {
		t.Error("the other project's key was revoked")
	}
	f.expect(token, "GET "+second, 200, "globex")
	f.expect(admin, "GET "+second, 200, "globex")
}
