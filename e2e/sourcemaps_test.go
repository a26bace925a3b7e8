package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type sourceMapUpload struct {
	ID, Maps      int
	Release, Dist string
}

func sourceMapUploads(p *harness.Project) []sourceMapUpload {
	var list struct{ Rows []sourceMapUpload }
	p.Get("/source-maps").Into(&list)
	return list.Rows
}

// uploadMap does without sentry-cli, and returns the upload's id.
func uploadMap(p *harness.Project, release string) int {
	p = p.As(p.Create("/tokens", fields{"name": release, "role": "member"}).Token)
	var bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	for name, text := range map[string]string{"manifest.json": `{"files":{"a":{"url":"~/a.js.map","type":"source_map"}}}`, "a": "{}"} {
		file, _ := archive.Create(name) // a buffer takes everything
		_, _ = file.Write([]byte(text))
	}
	_ = archive.Close()
	sum := fmt.Sprintf("%x", sha1.Sum(bundle.Bytes()))
	p.Do(harness.Request{
		Method: http.MethodPost, Path: "/api/0/organizations/any/chunk-upload/", Secret: p.Token, ContentType: "multipart/form-data; boundary=end",
		Body: fmt.Sprintf("--end\r\nContent-Disposition: form-data; name=file; filename=%s\r\n\r\n%s\r\n--end--\r\n", sum, &bundle),
	}).OK()
	p.Do(harness.Request{
		Method: http.MethodPost, Path: "/api/0/organizations/any/artifactbundle/assemble/", Secret: p.Token,
		Body: harness.JSON(fields{"checksum": sum, "chunks": []string{sum}, "projects": []string{fmt.Sprint(p.ID)}, "version": release}),
	}).OK()
	return sourceMapUploads(p)[0].ID
}

// runNode returns what a script prints, and expects it to succeed.
func runNode(t *testing.T, environment []string, arguments ...string) string {
	t.Helper()
	node := exec.CommandContext(t.Context(), "node", arguments...)
	node.Env = append(os.Environ(), environment...)
	output, err := node.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v; make test installs what it needs:\n%s", arguments, err, output)
	}
	return string(output)
}

func sentryCLIArguments(t *testing.T, p *harness.Project, project any, arguments ...string) []string {
	script, err := filepath.Abs("testdata/node/sentry-cli.js")
	harness.Check(t, err)
	return append([]string{script, p.URL(), p.Token, fmt.Sprint(project)}, arguments...)
}

func sentryCLI(t *testing.T, p *harness.Project, arguments ...string) string {
	t.Helper()
	return runNode(t, nil, sentryCLIArguments(t, p, p.ID, arguments...)...)
}

// buildShop returns the folder of a minified Node program, beside which its packages are found.
func buildShop(t *testing.T, edition int) string {
	t.Helper()
	packages, err := filepath.Abs("testdata/node/node_modules")
	harness.Check(t, err)
	root := t.TempDir()
	harness.Check(t, os.Symlink(packages, filepath.Join(root, "node_modules")))
	runNode(t, nil, "testdata/node/shop/build.js", "server", filepath.Join(root, "dist"), fmt.Sprint(edition))
	return filepath.Join(root, "dist")
}

func TestSentryCLI(t *testing.T) {
	t.Parallel()
	admin := suite.NewProject(t).NewProject("Source Maps")
	p, built := admin.As(admin.Create("/tokens", fields{"name": "deploys", "role": "member"}).Token), buildShop(t, 1)

	// What a bundler's plugin does.
	sentryCLI(t, p, "releases", "new", "shop@1")
	sentryCLI(t, p, "sourcemaps", "inject", built)
	for range 2 {
		runNode(t, nil, sentryCLIArguments(t, p, "source-maps", "sourcemaps", "upload", "--release=shop@1", "--dist=eu", "--wait", built)...)
	}
	commit := exec.CommandContext(t.Context(), "sh", "-ec", `git init -q; git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -qm a --allow-empty; node "$@"`, "sh")
	commit.Dir, commit.Args = t.TempDir(), append(commit.Args, sentryCLIArguments(t, p, p.ID, "releases", "set-commits", "shop@1", "--auto", "--ignore-missing")...)
	if output, err := commit.CombinedOutput(); err != nil {
		t.Errorf("set-commits: %v\n%s", err, output)
	}
	contains(t, "finalize", sentryCLI(t, p, "releases", "finalize", "shop@1"), "shop@1")
	sentryCLI(t, p, "deploys", "new", "--release=shop@1", "--env=production")
	contains(t, "info", sentryCLI(t, p, "info"), "project:releases")
	upload := only(t, sourceMapUploads(p))
	equal(t, "the upload", upload, sourceMapUpload{upload.ID, 1, "shop@1", "eu"})
	contains(t, "the audit log", admin.API(http.MethodGet, "/audit?limit=1000", nil).OK().Body, "source_maps.upload", "release shop@1 eu", "token deploys")

	noise := make([]byte, 9<<20) // more than a chunk, even zipped
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	large := writeFile(t, "large.js.map", harness.JSON(fields{"version": 3, "sources": []string{"a"}, "sourcesContent": [][]byte{noise}, "names": []string{}, "mappings": "AAAA"}))
	sentryCLI(t, p, "sourcemaps", "upload", "--release=large", "--no-rewrite", large)
	equal(t, "the newest upload", sourceMapUploads(p)[0].Release, "large")

	for cause, arguments := range map[string][]string{
		"this is an ingest key": sentryCLIArguments(t, p.As(p.Key), p.ID),
		"does not exist":        sentryCLIArguments(t, p, 1),
	} {
		output, err := exec.CommandContext(t.Context(), "node", append(arguments, "sourcemaps", "upload", built)...).CombinedOutput()
		if contains(t, "a refusal", string(output), cause); err == nil {
			t.Errorf("sentry-cli succeeded although %s", cause)
		}
	}
}
