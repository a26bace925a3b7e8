package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// sentrySamples returns the files of public collections, by path.
func sentrySamples(t *testing.T, folders ...string) map[string][]byte {
	samples := map[string][]byte{}
	for _, folder := range folders {
		harness.Check(t, filepath.WalkDir(capture(t, folder), func(path string, _ fs.DirEntry, err error) error {
			if slices.Contains([]string{".txt", ".bin", ".json"}, filepath.Ext(path)) {
				samples[path] = []byte(readFile(t, path))
			}
			return err
		}))
	}
	return samples
}

func TestEverySentrySampleIsAcceptedAndReadBack(t *testing.T) {
	t.Parallel()
	samples, p := sentrySamples(t, "sentry-envelopes", "sentry-bugsink"), suite.NewProject(t)
	dsn, err := url.Parse(createDSN(p, "samples"))
	harness.Check(t, err)
	anyID, eventItem := regexp.MustCompile(`("event_id": ?")[0-9a-f-]{32,36}"`), regexp.MustCompile(`(?m)^\{[^{}\n]*"type": ?"event"[^{}\n]*\}\r?$`)
	events := map[string]string{} // their paths, by id
	for path, body := range samples {
		route, id := "envelope", fmt.Sprintf("%032x", len(events)+1)
		if filepath.Ext(path) == ".json" {
			route = "store"
		}
		isEvent := route == "store" || eventItem.Match(body)
		if isEvent { // variants share ids, and would count once
			body = anyID.ReplaceAllFunc(body, func(old []byte) []byte { return withEventID(old, id) })
		}
		reply := p.Do(harness.Request{Method: http.MethodPost, Path: fmt.Sprintf("/api/%d/%s/?sentry_key=%s", p.ID, route, dsn.User), Body: string(body)})
		if cause := reply.Header.Get("X-Sentry-Error"); reply.Status != http.StatusOK || isEvent && cause != "" {
			t.Errorf("%s: got %d %s", path, reply.Status, cause)
		} else if isEvent {
			var receipt struct{ ID string }
			reply.Into(&receipt)
			events[receipt.ID] = path
		}
	}
	equal(t, "samples, and events among them", []int{len(samples), len(events)}, []int{80, 61})
	issuesAfter(t, p, len(events))
	for id, path := range events {
		var event sdkEvent
		reply := p.Get("/errors/" + id)
		if err := json.Unmarshal([]byte(reply.Body), &event); err != nil || event.Title == "" || event.IssueID == 0 {
			t.Errorf("%s came back as %d %.300s", path, reply.Status, reply.Body)
		}
		hasFrames := len(event.Exceptions) > 0 && len(event.lastFrames(1)) > 0
		if bytes.Contains(samples[path], []byte(`"lineno"`)) && !hasFrames {
			t.Errorf("%s came back without its frames", path)
		}
	}
}

// withEventID keeps the length of a member, which an item's header may state.
func withEventID(member []byte, id string) []byte {
	if bytes.Contains(member, []byte("-")) {
		id = id[:8] + "-" + id[8:12] + "-" + id[12:16] + "-" + id[16:20] + "-" + id[20:]
	}
	return slices.Concat(member[:len(member)-len(id)-1], []byte(id+`"`))
}
