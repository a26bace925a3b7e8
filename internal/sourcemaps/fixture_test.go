package sourcemaps

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/projects"
)

const (
	admin, ingestKey = "admin", "ingest"
	chunksPath       = "/api/0/organizations/any/chunk-upload/"
	assemblePath     = "/api/0/organizations/any/artifactbundle/assemble/"
	someID           = "0a1b2c3d-0000-4000-8000-00000000000f"
)

// fixture is a server with two projects, the second named Web Shop.
type fixture struct {
	*testing.T
	*Maps
	server *api.Server
}

func newFixture(t *testing.T) fixture {
	store, err := control.Open(t.Context(), storetest.Location(t))
	check(t, err)
	t.Cleanup(func() { _ = store.Close() })
	_, err = store.Bootstrap(t.Context(), ingestKey, admin)
	check(t, err)
	f := fixture{t, New(store), api.New(store, "test")}
	f.Register(f.server)
	projects.Register(f.server, store, control.NewTally(store, nil))
	f.expect(f.call(admin, "POST", "/api/v1/projects", `{"name":"Web Shop"}`), 201, `"id":2`)
	return f
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (f fixture) serve(token string, r *http.Request) *httptest.ResponseRecorder {
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	w := httptest.NewRecorder()
	f.server.ServeHTTP(w, r)
	return w
}

func (f fixture) call(token, method, path, body string) *httptest.ResponseRecorder {
	return f.serve(token, httptest.NewRequest(method, path, strings.NewReader(body)))
}

func (f fixture) expect(reply *httptest.ResponseRecorder, status int, part string) {
	f.Helper()
	if reply.Code != status || !strings.Contains(reply.Body.String(), part) {
		f.Errorf("got %d %.300s, want %d with %s", reply.Code, reply.Body, status, part)
	}
}

func (f fixture) token(project int, permit string) string {
	var made struct{ Token string }
	reply := f.call(admin, "POST", fmt.Sprintf("/api/v1/projects/%d/tokens", project), `{"name":"ci",`+permit+`}`)
	f.expect(reply, 201, "token")
	check(f.T, json.Unmarshal(reply.Body.Bytes(), &made))
	return made.Token
}

type part struct {
	field, name string
	data        []byte
}

func plain(chunk []byte) part { return part{"file", checksum(chunk), chunk} }

func (f fixture) send(token string, parts ...part) *httptest.ResponseRecorder {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, p := range parts {
		file, err := form.CreateFormFile(p.field, p.name)
		check(f.T, err)
		_, err = file.Write(p.data)
		check(f.T, err)
	}
	check(f.T, form.Close())
	r := httptest.NewRequest(http.MethodPost, chunksPath, &body)
	r.Header.Set("Content-Type", form.FormDataContentType())
	return f.serve(token, r)
}

// upload sends a bundle in two chunks. Asked has the projects, release and dist; by default project 1.
func (f fixture) upload(token string, bundle []byte, asked assembly) *httptest.ResponseRecorder {
	f.Helper()
	first, second := plain(bundle[:len(bundle)/2]), plain(bundle[len(bundle)/2:])
	f.expect(f.send(token, first, second), 200, "")
	if asked.Checksum, asked.Chunks = checksum(bundle), []string{first.name, second.name}; asked.Projects == nil {
		asked.Projects = []projectName{"1"}
	}
	return f.call(token, "POST", assemblePath, encode(asked))
}

func (f fixture) keep(asked assembly, files ...file) {
	f.Helper()
	f.expect(f.upload(admin, bundleOf(f.T, files...), asked), 200, `"state":"ok"`)
}

func (f fixture) uploads(project int) (list sourceMapUploads) {
	check(f.T, json.Unmarshal(f.call(admin, "GET", fmt.Sprintf("/api/v1/projects/%d/source-maps", project), "").Body.Bytes(), &list))
	return list
}

type file struct {
	url, text string
	headers   map[string]string
}

func bundleOf(t *testing.T, files ...file) []byte {
	bundle := bytes.NewBufferString("SYSB\x02\x00\x00\x00")
	archive, manifest := zip.NewWriter(bundle), object{}
	archive.SetOffset(int64(bundle.Len()))
	write := func(name, text string) {
		entry, err := archive.Create(name)
		check(t, err)
		_, err = entry.Write([]byte(text))
		check(t, err)
	}
	for i, f := range files {
		name, kind := fmt.Sprint("files/_/_/", i), "minified_source"
		if strings.HasSuffix(f.url, ".map") {
			kind = "source_map"
		}
		manifest[name] = object{"url": f.url, "type": kind, "headers": f.headers}
		write(name, f.text)
	}
	write("manifest.json", encode(object{"files": manifest}))
	check(t, archive.Close())
	return bundle.Bytes()
}

// minified is a source and what a minifier made of it.
type minified struct {
	code string
	doc  object // its map
}

// minify puts a source on one line and renames the words that renames has, in pairs. It maps every word.
func minify(name, text string, renames ...string) minified {
	var code, mappings strings.Builder
	var last [segmentFields]int
	names, words := []string{}, regexp.MustCompile(`[\w$]+|\s+|.`)
	for number, line := range strings.Split(text, "\n") {
		for _, at := range words.FindAllStringIndex(line, -1) {
			word := line[at[0]:at[1]]
			if strings.TrimSpace(word) == "" {
				code.WriteString(" ")
				continue
			}
			fields := []int{units(code.String()), 0, number, units(line[:at[0]])}
			if i := slices.Index(renames, word); i >= 0 && i%2 == 0 {
				fields, names, word = append(fields, len(names)), append(names, word), renames[i+1]
			}
			for i, field := range fields {
				mappings.WriteString(vlq(field - last[i]))
				last[i] = field
			}
			mappings.WriteString(",")
			code.WriteString(word)
		}
	}
	return minified{code.String(), object{
		"version": 3, "sources": []string{name}, "sourcesContent": []string{text}, "names": names, "mappings": strings.TrimSuffix(mappings.String(), ","),
	}}
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func vlq(number int) (text string) {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	rest := number * 2
	if number < 0 {
		rest = 1 - rest
	}
	for ; rest >= 32; rest /= 32 {
		text += string(digits[32+rest%32])
	}
	return text + string(digits[rest])
}

// column returns where a text first is in the code, from 1.
func (m minified) column(text string) int {
	before, _, found := strings.Cut(m.code, text)
	if !found {
		panic(text + " is not in " + m.code)
	}
	return units(before) + 1
}

func (m minified) files(url, debugID string) []file {
	headers := map[string]string{"debug-id": debugID}
	return []file{{url, m.code, headers}, {url + ".map", encode(m.doc), headers}}
}
