package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/client"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/intake/document"
	"github.com/plimsoll/plimsoll/internal/projects"
)

// importSession has the real management API, two projects, and an intake that remembers what it took.
type importSession struct {
	*session
	store *control.Store

	mu       sync.Mutex
	stored   []string // "project service/environment line"
	requests int
	// intercept may answer a request in the intake's place.
	intercept func(w http.ResponseWriter, body string) bool
}

func newImportSession(t *testing.T) *importSession {
	t.Chdir(t.TempDir())
	store, err := control.Open(t.Context(), storetest.Location(t))
	check(err)
	t.Cleanup(func() { check(store.Close()) })
	_, err = store.Bootstrap(t.Context(), "key", "admin")
	check(err)
	_, err = store.CreateProject(t.Context(), 1, "second")
	check(err)
	server := api.New(store, "test")
	projects.Register(server, store, control.NewTally(store, nil))
	s := &importSession{session: newSession(t, server.ServeHTTP), store: store}
	server.Mux.HandleFunc("POST /ingest/logs", s.ingest)
	return s
}

func (s *importSession) ingest(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	body, err := io.ReadAll(r.Body)
	check(err)
	_, project, known := s.store.IngestKey(api.Credential(r.Header))
	if !known {
		reply(w, 401, `{"detail":"unknown key"}`)
		return
	}
	if s.intercept != nil && s.intercept(w, string(body)) {
		return
	}
	lines := strings.Split(strings.TrimSuffix(string(body), "\n"), "\n")
	refusals, status, refused, tooOld := []client.Refusal{}, 400, 0, 0
	for i, line := range lines {
		if line == `{"bad":1}` || !json.Valid([]byte(line)) {
			refused++
			refusals = append(refusals, client.Refusal{Line: i + 1, Reason: "malformed", Detail: "bad"})
			continue
		}
		if status = 200; line == `{"old":1}` {
			if refused, tooOld = refused+1, tooOld+1; tooOld <= 100 {
				refusals = append(refusals, client.Refusal{Line: i + 1, Reason: "too_old", Detail: "old"})
			}
			continue
		}
		var row struct{ Message string }
		if json.Unmarshal([]byte(line), &row) == nil && r.Header.Get("Content-Type") == document.RowsType {
			line = row.Message
		}
		s.stored = append(s.stored, fmt.Sprintf("%d %s/%s %s", project.ID, r.FormValue("service"), r.FormValue("environment"), line))
	}
	listed, err := json.Marshal(refusals)
	check(err)
	reply(w, status, `{"accepted":%d,"refused":%d,"too_old":%d,"errors":%s}`, len(lines)-refused, refused, tooOld, listed)
}

func (s *importSession) wantStored(want ...string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.stored, want) {
		s.Errorf("stored %d: %.200s; want %d: %.200s", len(s.stored), strings.Join(s.stored, "|"), len(want), strings.Join(want, "|"))
	}
	s.stored = nil
}

func write(name, content string) string {
	check(os.WriteFile(name, []byte(content), 0o600))
	return name
}

func TestImportFormats(t *testing.T) {
	s := newImportSession(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\"é\":2}\r\n")
	check(err)
	s.in = strings.NewReader("piped")
	s.expect(outcome{0, "./app.log: 2 stored, 0 refused; 2 without a time\nb: 1 stored, 0 refused; 1 without a time\nc: 1 stored, 0 refused; 1 without a time\nstandard input: 1 stored, 0 refused; 1 without a time\n", ""},
		"import", "--environment", "prod", write("./app.log", "[main] up\r\n\r\ndown"),
		write("b", "\uFEFF[\n{\"n\":\n9007199254740993}\n]"), write("c", wide), "-")
	s.wantStored("1 app.log/prod [main] up", "1 app.log/prod down", `1 /prod {"n": 9007199254740993}`, `1 /prod {"é":2}`, "1 /prod piped")

	s.expect(outcome{0, `{"file":"c","format":"text","stored":1,"refused":0,"reasons":{},"errors":[],"without_time":1}` + "\n", ""},
		"import", "--json", "--format", "text", "--service", "a&b", "c")
	s.wantStored(`1 a&b/ {"é":2}`)

	s.expect(outcome{0, "d: 2 stored, 0 refused; 2 without a time\ne: 1 stored, 0 refused; 1 without a time\n", ""}, "import", write("d", "a\rb\r"), write("e", "1%\r2%\n"))
	s.wantStored("1 d/ a", "1 d/ b", "1 e/ 1%\r2%")
}

func TestImportCountsRecordsWithoutATime(t *testing.T) {
	newImportSession(t).expect(outcome{0, "f: 3 stored, 0 refused; 1 without a time\n", ""},
		"import", write("f", `{"ts":1773482400}`+"\n"+`{"logged":1773482400}`+"\n"+`{"t":{"$date":"2026-03-14T10:00:00Z"}}`))
}

func TestImportUnpacksWhatAPatternMatches(t *testing.T) {
	s := newImportSession(t)
	var packed bytes.Buffer
	for _, text := range []string{"a\n", "b\n"} { // as after cat a.gz b.gz
		writer := gzip.NewWriter(&packed)
		_, err := io.WriteString(writer, text)
		check(errors.Join(err, writer.Close()))
	}
	encoder, err := zstd.NewWriter(nil)
	check(err)
	write("1.log.gz", packed.String())
	write("2.log.zst", string(encoder.EncodeAll([]byte("c"), nil)))
	s.expect(outcome{0, "1.log.gz: 2 stored, 0 refused; 2 without a time\n2.log.zst: 1 stored, 0 refused; 1 without a time\n", ""}, "import", "*.log.*", "1.*")
	s.wantStored("1 1.log/ a", "1 1.log/ b", "1 2.log/ c")

	s.in = bytes.NewReader(packed.Bytes()[:packed.Len()-4])
	s.expect(outcome{1, "standard input: 2 stored, 0 refused; 2 without a time\n", "stopped after line 2: the compressed data is cut off"}, "import", "-")
}

func TestImportStoresNothingWhileAFileIsInDoubt(t *testing.T) {
	s := newImportSession(t)
	open := strings.Repeat("01/02/2026 10:00:00 up\n", 5000)
	s.expect(outcome{1, "", `b: line 1: "01/02/2026 10:00:00" can be read in several ways`}, "import", write("a", "fine"), write("b", open))
	s.wantStored()
	s.in = strings.NewReader(open + "13/02/2026 10:00:00 down\n")
	s.expect(outcome{0, `{"file":"-","format":"text","stored":5001,"refused":0,"reasons":{},"errors":[],` +
		`"oldest":"2026-02-01T04:30:00Z","newest":"2026-02-13T04:30:00Z"}` + "\n", "reading to the end"}, "import", "-", "--json", "--time-zone", "+05:30")
}

func TestImportKeepsOrderAndLineNumbersAcrossChunks(t *testing.T) {
	s := newImportSession(t)
	var lines, want []string
	for i := range 9000 {
		lines = append(lines, fmt.Sprintf(`{"n":%d,"pad":"%01000d"}`, i, 0))
	}
	lines[1], lines[4999], lines[5999], lines[8999] = "", `{"bad":1}`, `{"a":"`+strings.Repeat("x", 5<<20)+`"}`, "[warn] text"
	for _, line := range lines {
		if strings.HasPrefix(line, `{"n"`) {
			want = append(want, "1 / "+line)
		}
	}
	s.expect(outcome{1, "f: 8997 stored, 2 refused (1 malformed, 1 record_too_large); 8998 without a time; 1 kept raw, which plimsoll.parse_error:* finds\n", "f: line 5000: malformed: bad\n" +
		"f: line 6000: record_too_large: the record is longer than 1048576 bytes\nf: line 9000: kept raw: not a JSON object\n",
	}, "import", write("f", strings.Join(lines, "\n")))
	s.wantStored(append(want, `1 / {"level":"warn","message":"[warn] text","plimsoll.parse_error":"json: not an object"}`)...)
	if s.requests < 3 {
		t.Errorf("9 MB went in %d requests", s.requests)
	}
}

func TestImportStatus(t *testing.T) {
	s := newImportSession(t)
	old := strings.Repeat(`{"old":1}`+"\n", 150)
	s.expect(outcome{0, "f: 1 stored, 150 refused (150 too_old); 151 without a time\n", "line 1: too_old"}, "import", write("f", old+"{}"))
	s.expect(outcome{1, "f: 1 stored, 151 refused (1 malformed, 150 too_old); 152 without a time\n", "line 152: malformed"}, "import", write("f", old+"{}\n"+`{"bad":1}`))
	s.expect(outcome{1, "f: 0 stored, 1 refused (1 too_old); 1 without a time\n", "nothing was stored"}, "import", write("f", `{"old":1}`))
	s.expect(outcome{1, "f: 0 stored, 1 refused (1 malformed); 1 without a time\n", "line 2: malformed: bad"}, "import", write("f", "\n"+`{"bad":1}`))
	s.expect(outcome{1, "f: 0 stored, 0 refused\n", "holds no records"}, "import", write("f", ""))
	s.expect(outcome{1, "", "not a text file"}, "import", write("f.zip", "PK\x03\x04\x00"))
	s.expect(outcome{1, "", "the compressed data is cut off"}, "import", write("f.gz", "\x1f\x8b\x08\x00"))
	s.expect(outcome{1, "", "no file matches *.log"}, "import", "*.log")
	s.expect(outcome{2, "", "is not a time zone"}, "import", "f", "--time-zone", "Mars")
}

func TestImportChoosesItsKey(t *testing.T) {
	s := newImportSession(t)
	file, done := write("f", "{}"), outcome{0, "f: 1 stored, 0 refused; 1 without a time\n", ""}
	for flags, project := range map[string]string{
		"": "1", "--project 2": "2", "--token key": "1", "--token key --project 1": "1",
		"--key key --token=": "1", "--key key --project 2": "2",
	} {
		s.expect(done, append([]string{"import", file}, strings.Fields(flags)...)...)
		s.wantStored(project + " / {}")
	}
	s.expect(outcome{1, "", "writes to project 1, not 2"}, "import", file, "--token", "key", "--project", "2")
	s.expect(outcome{1, "", "does not exist"}, "import", file, "--project", "0")
	s.expect(outcome{1, "", "unknown key"}, "import", file, "--key", "wrong")
	t.Setenv("PLIMSOLL_INGEST_KEY", "key")
	t.Setenv("PLIMSOLL_PROJECT", "2")
	s.expect(outcome{1, "", "writes to project 1, not 2"}, "import", file, "--token=")
	s.wantStored()
	s.wantNoTemporaryKey()
}

func TestImportMakesNoKeyThatItCannotRevoke(t *testing.T) {
	s := newImportSession(t)
	_, member, err := s.store.CreateToken(t.Context(), "member", control.Grant{Owner: control.Owner{Organisation: 1, Project: 1}, Role: control.Member})
	check(err)
	link, err := s.store.CreateSetupLink(t.Context())
	check(err)
	owner, err := s.store.Redeem(t.Context(), link.Secret, control.Redemption{Email: "owner@example.com", PasswordHash: "hash"})
	check(err)
	_, personal, err := s.store.CreatePersonalToken(t.Context(), owner, "script", 0)
	check(err)
	for _, token := range []string{member, personal} {
		s.expect(outcome{1, "", "set PLIMSOLL_INGEST_KEY to an ingest key of project 1"}, "import", write("f", "{}"), "--token", token)
	}
	s.wantStored()
	s.wantNoTemporaryKey()
}

func (s *importSession) wantNoTemporaryKey() {
	s.Helper()
	all, err := s.store.Projects(s.Context())
	check(err)
	for _, project := range all {
		keys, err := s.store.Keys(s.Context(), project)
		check(err)
		if slices.ContainsFunc(keys, func(k control.Key) bool { return k.Name == "plimsoll import" }) {
			s.Errorf("project %d keeps %v", project.ID, keys)
		}
	}
}

func TestImportWaitsAndSplitsWhenTold(t *testing.T) {
	s := newImportSession(t)
	s.intercept = func(w http.ResponseWriter, body string) bool {
		switch {
		case s.requests == 1:
			w.Header().Set("Retry-After", "1")
			reply(w, 503, `{"detail":"the spool is full"}`)
		case len(body) > len(`{"message":"ab"}`+"\n"):
			reply(w, 413, "<html>")
		default:
			return false
		}
		return true
	}
	s.expect(outcome{1, "f: 4 stored, 1 refused (1 record_too_large); 5 without a time\n", "the spool is full; trying again in 1s\nf: line 3: record_too_large"},
		"import", write("f", "a\nb\ntoo long\nc\nd"))
	s.wantStored("1 f/ a", "1 f/ b", "1 f/ c", "1 f/ d")
}

func TestImportDoesNotResendWhatMayBeStored(t *testing.T) {
	s := newImportSession(t)
	s.intercept = func(http.ResponseWriter, string) bool { panic(http.ErrAbortHandler) }
	got := s.run("import", write("f", "\na"))
	s.mu.Lock()
	defer s.mu.Unlock()
	if got.status != 1 || !strings.Contains(got.notes, "stopped at line 2") || !strings.Contains(got.notes, "may have been stored") || s.requests != 1 {
		t.Errorf("got %+v after %d requests", got, s.requests)
	}
}

func TestImportSendsFromAnOpenPipeAndCleansUpWhenInterrupted(t *testing.T) {
	s := newImportSession(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	pipe, writer := io.Pipe()
	defer func() { check(writer.Close()) }()
	s.ctx, s.in = ctx, io.MultiReader(strings.NewReader("early\n"), pipe)
	s.intercept = func(http.ResponseWriter, string) bool { interrupt(); return false }
	if got := s.run("import", "-"); got.status != 1 {
		t.Errorf("got %+v", got)
	}
	s.wantStored("1 / early")
	s.wantNoTemporaryKey()
}

func TestImportShowsProgressOnATerminal(t *testing.T) {
	s := newImportSession(t)
	s.isTerminal = true
	s.expect(outcome{0, "f: 1 stored, 0 refused; 1 without a time\n", "f: 100%, 1 stored, 0 refused" + eraseLine}, "import", write("f", "a"))
}
