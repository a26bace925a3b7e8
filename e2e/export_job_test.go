package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func gunzipped(t *testing.T, packed string) string {
	t.Helper()
	reader, err := gzip.NewReader(strings.NewReader(packed))
	harness.Check(t, err)
	text, err := io.ReadAll(reader)
	harness.Check(t, err)
	return string(text)
}

// finishedExport returns the route of an export whose file is there.
func finishedExport(t *testing.T, p *harness.Project, order fields) string {
	t.Helper()
	route := fmt.Sprint("/exports/", p.Create("/exports", order).ID)
	harness.Wait(t, "the export", func() bool {
		var export struct{ Available bool }
		p.Get(route).Into(&export)
		return export.Available
	})
	return route
}

func TestExportAsAJob(t *testing.T) {
	t.Parallel()
	const rows = 20_500 // more than a page, all of one time
	p, at := suite.NewProject(t), stamp(time.Now().Add(-time.Minute))
	batch := make([]string, rows)
	for i := range batch {
		batch[i] = fmt.Sprintf(`{"time":%q,"service":"%s","n":%d}`, at, []string{"cart", "vault"}[min(i/10, 1)], i)
	}
	p.Send(batch...)
	p.WaitRows(rows)

	path := filepath.Join(t.TempDir(), "all.csv.gz")
	contains(t, "the report", p.CLI("download", "--format=csv", "--columns=n", "--sort=time", "--output", path).Succeed(t), "20500 rows")
	equal(t, "the file", gunzipped(t, readFile(t, path)), p.Get("/logs/export", "columns=n", "sort=time").OK().Body)
	equal(t, "what the command left on the server", p.Get("/exports").OK().Body, `{"rows":[]}`+"\n")

	viewer := func(name string, services ...string) *harness.Project {
		return p.As(p.Create("/tokens", fields{"name": name, "role": "viewer", "services": services}).Token)
	}
	cart, namesake, colleague := viewer("cart", "cart"), viewer("cart", "other"), viewer("colleague", "cart", "vault")
	route := finishedExport(t, cart, fields{"signal": "logs", "format": "jsonl"})
	file := cart.Get(route + "/file").OK().Body
	equal(t, "a restricted viewer's file", gunzipped(t, file), p.Get("/logs/export", "q=service:cart", "format=jsonl").OK().Body)
	rest := p.Do(harness.Request{Method: http.MethodGet, Path: p.Path(route + "/file"), Secret: p.Token, Header: map[string]string{"Range": "bytes=20-"}})
	equal(t, "an admin's resumed download", rest.Body, file[20:])
	for _, stranger := range []*harness.Project{namesake, colleague, p.NewProject("other")} {
		stranger.Get(route+"/file").Problem(http.StatusNotFound, "not_found")
		stranger.Call(http.MethodDelete, route, "").Problem(http.StatusNotFound, "not_found")
		lacks(t, "a stranger's list", stranger.Get("/exports").OK().Body, "jsonl")
	}
	cart.Call(http.MethodDelete, route, "").OK()
	p.Get(route+"/file").Problem(http.StatusNotFound, "not_found")

	for _, signal := range []string{"spans", "errors", "llm", "activity"} {
		empty := finishedExport(t, p, fields{"signal": signal})
		equal(t, "an export of no "+signal, gunzipped(t, p.Get(empty+"/file").OK().Body), p.Get("/"+signal+"/export").OK().Body)
	}
	p.Call(http.MethodPost, "/exports", `{"signal":"logs","q":"("}`).Problem(http.StatusBadRequest, "invalid_search")
	cart.Call(http.MethodPost, "/exports", `{"signal":"llm","q":"what was said"}`).Problem(http.StatusForbidden, "forbidden")
}

func TestRebuildingFromTheCommandLine(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	p.SendSpans(spansOf("shop", serverSpan(1, 1, time.Now().Add(-2*day), time.Second)))
	waitSpans(t, p, 1)
	p.WaitLoaded()
	equal(t, "the report", p.CLI("rebuild", "spans").Succeed(t), "Compared 1 day, and found nothing to repair.\n")
	p.Call(http.MethodPost, "/rollups/rebuild", `{"signal":"spans","from":"now","to":"now-1d"}`).Problem(http.StatusUnprocessableEntity, "invalid_request")
}
