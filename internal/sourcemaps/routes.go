package sourcemaps

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// Register adds the routes of sentry-cli, and those that list and delete what it uploaded.
func (m *Maps) Register(server *api.Server) {
	c := cli{m, server}
	c.registerUploads()
	c.registerReleases()
	const all, one = api.ProjectPath + "/source-maps", api.ProjectPath + "/source-maps/{id}"
	huma.Register(server.API, api.Operation("list-source-maps", http.MethodGet, all, api.AllServices), m.list)
	huma.Register(server.API, api.Operation("get-source-maps", http.MethodGet, one, api.AllServices), m.get)
	huma.Register(server.API, api.Operation("delete-source-maps", http.MethodDelete, one, needToChange), m.delete)
}

// SourceMapUpload is one run of sentry-cli.
type SourceMapUpload struct {
	ID       int64     `json:"id"`
	Release  string    `json:"release"`
	Dist     string    `json:"dist"`
	Maps     int64     `json:"maps"`
	Bytes    int64     `json:"bytes" doc:"Compressed, with the files that other uploads share."`
	Author   string    `json:"author"`
	Uploaded time.Time `json:"uploaded"`
}

type sourceMapUploads struct {
	api.ListOf[SourceMapUpload]
	Bytes      int64 `json:"bytes" doc:"What they take together."`
	LimitBytes int64 `json:"limit_bytes" doc:"Past this the oldest are dropped."`
}

type mappedFile struct {
	URL     string `json:"url"`
	DebugID string `json:"debug_id"`
	HasCode bool   `json:"has_code" doc:"The built file came with its map."`
}

type sourceMapFiles struct {
	SourceMapUpload
	Files []mappedFile `json:"files" nullable:"false"`
}

type oneUpload struct {
	api.InProject
	ID int64 `path:"id"`
}

func showUpload(b control.SourceBundle) SourceMapUpload {
	return SourceMapUpload{b.ID, b.Release, b.Dist, b.Scripts, b.Bytes, b.Author, b.Uploaded}
}

func showFile(s control.SourceScript) mappedFile { return mappedFile{s.URL, s.DebugID, s.Code != ""} }

func nameOf(b control.SourceBundle) string {
	if b.Release == "" {
		return "bundle " + b.Checksum
	}
	return strings.TrimSpace("release " + b.Release + " " + b.Dist)
}

func (m *Maps) list(ctx context.Context, _ *api.InProject) (*api.Reply[sourceMapUploads], error) {
	bundles, use, err := m.store.SourceBundles(ctx, api.AccessFrom(ctx).Project.ID)
	return api.Answer(sourceMapUploads{api.ShowAll(bundles, showUpload), use.Bytes, m.kept.Bytes}, err)
}

func (m *Maps) get(ctx context.Context, in *oneUpload) (*api.Reply[sourceMapFiles], error) {
	project := api.AccessFrom(ctx).Project.ID
	bundles, _, err := m.store.SourceBundles(ctx, project)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(bundles, func(b control.SourceBundle) bool { return b.ID == in.ID })
	if at < 0 {
		return nil, api.Explain(control.ErrNotFound)
	}
	scripts, err := m.store.SourceScripts(ctx, project, in.ID)
	return api.Answer(sourceMapFiles{showUpload(bundles[at]), api.ShowAll(scripts, showFile).Rows}, err)
}

func (m *Maps) delete(ctx context.Context, in *oneUpload) (*struct{}, error) {
	bundle, err := m.store.DeleteSourceBundle(ctx, api.AccessFrom(ctx).Project.ID, in.ID)
	m.changes.Add(1)
	api.Describe(ctx, nameOf(bundle), "")
	return nil, api.Explain(err)
}
