package main

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// These follow the answers of OpenSearch 3.5.
const (
	capabilitiesAnswer = `{"indices":["logs"],"fields":{"@timestamp":{"date":{"type":"date","searchable":true,"aggregatable":true}},
		"app":{"text":{"type":"text","searchable":true,"aggregatable":false}},"app.keyword":{"keyword":{"type":"keyword","searchable":true,"aggregatable":true}},
		"kubernetes.container_name":{"keyword":{"type":"keyword","searchable":true,"aggregatable":true}}}}`
	pageAnswer = `{"took":3,"timed_out":false,"terminated_early":true,"_shards":{"total":2,"successful":2,"skipped":0,"failed":0},
		"hits":{"total":{"value":1005,"relation":"eq"},"max_score":null,"hits":[]},"aggregations":{"counts":{%s}}}`
	firstPage = `"after_key":{"hour":1767261600000,"service0":null,"service1":"db"},
		"buckets":[{"key":{"hour":1767261600000,"service0":null,"service1":"db"},"doc_count":5}]`
	secondPage = `"after_key":{"hour":1767261600000,"service0":"cart","service1":"main"},
		"buckets":[{"key":{"hour":1767261600000,"service0":"cart","service1":"main"},"doc_count":1000}]`
)

type compareSession struct {
	*session
	cluster *httptest.Server
	// Each answer of the cluster has its first text replaced by its second.
	change        [2]string
	status        int
	days, carts   int
	missing       string // Plimsoll's shards
	authorization string
	asked         []string // of both sides
}

func newCompareSession(t *testing.T) *compareSession {
	s := &compareSession{days: 36500, carts: 1000}
	s.session = newSession(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/retention") {
			reply(w, 200, `{"logs_days":%d}`, s.days)
			return
		}
		s.asked = append(s.asked, r.FormValue("from")+" "+r.FormValue("to"))
		w.Header().Set("X-Plimsoll-Missing-Shards", s.missing)
		row := `{"time":"2026-01-01T10:00:00Z","group":{"service":%q},"values":{"count":%d}}`
		reply(w, 200, `{"rows":[`+row+","+row+`],"truncated":false}`, "cart", s.carts, "db", min(s.carts, 5))
	})
	s.cluster = httptest.NewTLSServer(http.HandlerFunc(s.answer))
	t.Cleanup(s.cluster.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.cluster.Certificate().Raw})
	for name, value := range map[string]string{
		"ELASTICSEARCH": s.cluster.URL, "INDEX": "logs", "FROM": "2026-01-01T10:00:00Z", "TO": "2026-01-01T11:00:00Z",
		"ELASTICSEARCH_CA": write(filepath.Join(t.TempDir(), "ca.pem"), string(certificate)),
	} {
		t.Setenv("PLIMSOLL_"+name, value)
	}
	return s
}

func (s *compareSession) answer(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	check(err)
	s.authorization, s.asked = r.Header.Get("Authorization"), append(s.asked, string(body))
	answer := fmt.Sprintf(pageAnswer, firstPage)
	switch {
	case r.URL.Path == "/logs/_field_caps":
		answer = capabilitiesAnswer
	case strings.Contains(string(body), `"service0":"cart"`):
		answer = fmt.Sprintf(pageAnswer, `"buckets":[]`)
	case strings.Contains(string(body), `"service1":"db"`):
		answer = fmt.Sprintf(pageAnswer, secondPage)
	}
	reply(w, cmp.Or(s.status, 200), "%s", strings.ReplaceAll(answer, s.change[0], s.change[1]))
}

func TestCompare(t *testing.T) {
	s := newCompareSession(t)
	const window = " from 2026-01-01T10:00:00Z to 2026-01-01T11:00:00Z"
	s.expect(outcome{0, "1005 records in logs and 1005 in Plimsoll," + window + ": every service in every hour is within 0%\n",
		"counted by @timestamp, app.keyword, kubernetes.container_name"}, "compare")
	s.carts = 999
	s.expect(outcome{3, "hour                  service  elasticsearch  plimsoll  difference      %\n" +
		"2026-01-01T10:00:00Z  cart              1000       999          -1  -0.10  past tolerance\n", "in 1 of 2"}, "compare")
	s.expect(outcome{0, `{"hour":"2026-01-01T10:00:00Z","service":"cart","elasticsearch":1000,"plimsoll":999,"difference":-1,"percent":-0.1,"within_tolerance":true}` + "\n",
		"1004 in Plimsoll"}, "compare", "--json", "--tolerance", "0.1%")
	s.expect(outcome{2, "", "as in 0.5%"}, "compare", "--tolerance", "0.5")
	s.carts = 1002
	if got := s.run("compare", "--tolerance", "0.1%"); got.status != 3 {
		t.Errorf("with more in Plimsoll, got %+v", got)
	}
}

func TestCompareTakesNoPartialAnswerForAMatch(t *testing.T) {
	s := newCompareSession(t)
	for want, change := range map[string][2]string{
		"timed out":                {`"timed_out":false`, `"timed_out":true`},
		"1 of 2 shards failed: no": {`"failed":0`, `"failed":1,"failures":[{"shard":0,"reason":{"type":"x","reason":"no"}}]`},
		"only 1 of 2 shards":       {`"successful":2`, `"successful":1`},
		"only 1 of 2 clusters":     {`"took":3`, `"_clusters":{"total":2,"successful":1,"skipped":1}`},
		"no exact counts":          {`"aggregations"`, `"other"`},
		"hold 5 of 1005":           {`"after_key"`, `"other"`},
		"several times or":         {`"value":1005`, `"value":1004`},
		"the same page twice":      {`"service0":"cart"`, `"service0":"other"`},
		"cut off":                  {`]}}}`, ``},
		"no index that matches":    {`["logs"]`, `[]`},
		"1 of the indices":         {`"indices"`, `"failed_indices":1,"indices"`},
		"--time-field":             {`"date"`, `"long"`},
		`"app" only as text`:       {`app.keyword`, `other`},
	} {
		s.change = change
		s.expect(outcome{1, "", want}, "compare")
	}
	s.change = [2]string{}
	s.expect(outcome{1, "", `named "nope"`}, "compare", "--service-field", "nope")
	s.missing = "main/2"
	s.expect(outcome{1, "", "shard main/2 cannot be read"}, "compare")
	s.missing = ""
	s.carts, s.change = 0, [2]string{fmt.Sprintf(pageAnswer, firstPage), strings.Replace(fmt.Sprintf(pageAnswer, `"buckets":[]`), "1005", "0", 1)}
	s.expect(outcome{1, "", "neither side has a record"}, "compare")
}

func TestCompareKeepsCredentialsToItself(t *testing.T) {
	s := newCompareSession(t)
	s.status, s.change = 500, [2]string{capabilitiesAnswer, `{"error":{"root_cause":[{"reason":"refused hunter2"}]}}`}
	withUser := strings.Replace(s.cluster.URL, "//", "//ann:hunter2@", 1)
	for args, want := range map[string]string{
		"--elasticsearch " + withUser:                               "Basic YW5uOmh1bnRlcjI=",
		"--elasticsearch-user ann --elasticsearch-password hunter2": "Basic YW5uOmh1bnRlcjI=",
		"--elasticsearch-api-key hunter2":                           "ApiKey hunter2",
		"--elasticsearch-ca= --elasticsearch " + withUser:           "",
		"--elasticsearch " + s.cluster.URL + "/hunter2@":            "",
	} {
		s.authorization = ""
		got := s.run(append([]string{"compare"}, strings.Fields(args)...)...)
		if got.status != 1 || strings.Contains(got.out+got.notes, "hunter2") || s.authorization != want {
			t.Errorf("%s: got %+v with %q", args, got, s.authorization)
		}
	}
}

func TestCompareLeavesOutWhatIsUnsettledOrExpiring(t *testing.T) {
	s := newCompareSession(t)
	s.days = 1
	start := time.Now()
	s.run("compare", "--from", "now-7d", "--to", "now")
	first, last := strings.Fields(s.asked[len(s.asked)-2]), strings.Fields(s.asked[len(s.asked)-1])
	from, err := time.Parse(time.RFC3339, first[0])
	check(err)
	to, err := time.Parse(time.RFC3339, last[1])
	check(err)
	if start.Sub(from) > 23*time.Hour+31*time.Minute || time.Since(to) < 5*time.Minute || start.Sub(to) > 6*time.Minute || first[1] != last[0] {
		t.Errorf("Plimsoll was asked for %v and %v", first, last)
	}
	if want := fmt.Sprintf(`"gte":%d,"lt":%d`, from.UnixMilli(), to.UnixMilli()); !strings.Contains(s.asked[1], want) {
		t.Errorf("the cluster was asked %s, want %s", s.asked[1], want)
	}
}
