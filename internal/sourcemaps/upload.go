package sourcemaps

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/url"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

const organisationPath = "/api/0/organizations/{organisation}"

type object = map[string]any

func (c cli) registerUploads() {
	c.handle("GET "+organisationPath+"/chunk-upload/{$}", describeUploads)
	c.handle("POST "+organisationPath+"/chunk-upload/{$}", c.receive)
	c.handle("POST "+organisationPath+"/artifactbundle/assemble/{$}", c.assemble)
}

func describeUploads(r call) (any, error) {
	return object{
		// sentry-cli puts this after its own URL and /api/0, so it is right behind any proxy.
		"url":       "/organizations/" + url.PathEscape(r.PathValue("organisation")) + "/chunk-upload/",
		"chunkSize": chunkBytes, "chunksPerRequest": chunksPerRequest, "maxRequestSize": chunksPerRequest * chunkBytes,
		"maxFileSize": maxBundleBytes, "concurrency": 2, "hashAlgorithm": "sha1", "compression": []string{"gzip"},
		"accept": []string{"release_files", "artifact_bundles", "artifact_bundles_v2"},
	}, nil
}

func (c cli) receive(r call) (any, error) {
	form, err := r.MultipartReader()
	if err != nil {
		return nil, unreadable(err)
	}
	if err := c.receiving.Acquire(r.Context(), 1); err != nil {
		return nil, err
	}
	defer c.receiving.Release(1)
	chunks := map[string][]byte{}
	for count := 0; ; count++ {
		part, err := form.NextPart()
		switch {
		case errors.Is(err, io.EOF) && count > 0:
			return object{}, c.store.AddSourceChunks(r.Context(), r.uploader, chunks, c.waiting)
		case err != nil:
			return nil, unreadable(err)
		case count == chunksPerRequest:
			return nil, tooLarge("a request may have %d chunks", chunksPerRequest)
		}
		if chunks[part.FileName()], err = readChunk(part); err != nil {
			return nil, err
		}
	}
}

func readChunk(part *multipart.Part) (chunk []byte, err error) {
	var reader io.Reader = part
	if part.FormName() == "file_gzip" {
		if reader, err = gzip.NewReader(part); err != nil {
			return nil, unreadable(err)
		}
	}
	switch chunk, err = io.ReadAll(io.LimitReader(reader, chunkBytes+1)); {
	case err != nil:
		return nil, unreadable(err)
	case len(chunk) > chunkBytes:
		return nil, tooLarge("a chunk may have %d MiB", chunkBytes>>20)
	case checksum(chunk) != part.FileName():
		return nil, invalid("the chunk named %.60q has the SHA-1 %s", part.FileName(), checksum(chunk))
	}
	return chunk, nil
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha1.Sum(data)) }

// assembly asks for chunks to be joined into a bundle.
type assembly struct {
	Checksum string
	Chunks   []string
	Projects []projectName
	Release  string `json:"version"`
	Dist     string
}

func (a assembly) check() error {
	switch {
	case len(a.Chunks) == 0 || len(a.Checksum) != 2*sha1.Size || !isLabel(a.Checksum, 2*sha1.Size):
		return invalid("a bundle needs its SHA-1 and those of its chunks")
	case len(a.Chunks) > maxBundleBytes/chunkBytes:
		return tooLarge("a bundle may have %d MiB, in %d chunks; upload its files in parts", maxBundleBytes>>20, maxBundleBytes/chunkBytes)
	case !isLabel(a.Release, maxReleaseBytes) || !isLabel(a.Dist, maxDistBytes):
		return invalid("a release must be text of at most %d bytes, and a dist of at most %d", maxReleaseBytes, maxDistBytes)
	}
	return nil
}

func (a assembly) in(project control.Project, by control.Caller) control.SourceBundle {
	return control.SourceBundle{Project: project.ID, Checksum: a.Checksum, Release: a.Release, Dist: a.Dist, Author: by.String()}
}

func progress(state string, missing ...string) object {
	return object{"state": state, "missingChunks": append([]string{}, missing...)}
}

// assemble answers "ok" only once the bundle is on disk and in use, so there is never anything to wait for.
func (c cli) assemble(r call) (any, error) {
	var asked assembly
	if err := r.decode(&asked); err != nil {
		return nil, err
	}
	if err := asked.check(); err != nil {
		return nil, err
	}
	projects, err := c.projects(r, asked.Projects...)
	if err != nil {
		return nil, err
	}
	if err := c.assembling.Acquire(r.Context(), 1); err != nil {
		return nil, err
	}
	defer c.assembling.Release(1)
	if projects, err = c.renew(r, asked, projects); err != nil || len(projects) == 0 {
		return progress("ok"), err
	}
	bundle, missing, err := c.join(r.Context(), r.uploader, asked.Chunks)
	if err != nil || len(missing) > 0 {
		return progress("not_found", missing...), err
	}
	err = c.keep(r, asked, bundle, projects)
	if _, refused := errors.AsType[control.InvalidError](err); err != nil && !refused {
		return nil, err // the chunks stay for another try
	}
	return progress("ok"), errors.Join(err, c.store.DeleteSourceChunks(r.Context(), r.uploader, asked.Chunks))
}

// renew makes the bundle the newest of the projects that have it already, and returns the others.
func (c cli) renew(r call, asked assembly, projects []control.Project) (lacking []control.Project, err error) {
	for _, project := range projects {
		renewed, err := c.store.RenewSourceBundle(r.Context(), asked.in(project, r.caller))
		if err != nil {
			return nil, err
		}
		if renewed {
			c.changes.Add(1)
		} else {
			lacking = append(lacking, project)
		}
	}
	return lacking, nil
}

func (c cli) join(ctx context.Context, by control.Uploader, chunks []string) (bundle []byte, missing []string, err error) {
	sizes, err := c.store.SourceChunkSizes(ctx, by)
	if err != nil {
		return nil, nil, err
	}
	total := int64(0)
	for _, name := range chunks {
		size, there := sizes[name]
		if total += size; !there && !slices.Contains(missing, name) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return nil, missing, nil
	}
	bundle = make([]byte, 0, total)
	for _, name := range chunks {
		chunk, err := c.store.SourceChunk(ctx, by, name)
		if err != nil {
			return nil, nil, err
		}
		bundle = append(bundle, chunk...)
	}
	return bundle, nil, nil
}

func (c cli) keep(r call, asked assembly, bundle []byte, projects []control.Project) error {
	if sum := checksum(bundle); sum != asked.Checksum {
		return invalid("the chunks make a bundle with the SHA-1 %s, not %s", sum, asked.Checksum)
	}
	contents, err := unpack(bundle)
	if err != nil {
		return err
	}
	for _, project := range projects {
		stored := asked.in(project, r.caller)
		dropped, err := c.store.AddSourceBundle(r.Context(), stored, contents, c.kept)
		if err != nil {
			return err
		}
		c.changes.Add(1)
		c.server.Record(r.Context(), api.Deed{
			Organisations: []control.OrganisationID{project.Organisation},
			AuditEntry: control.AuditEntry{
				Actor: r.caller.String(), Address: c.server.Site.Visit(r.Request).Address, Project: project.ID,
				Action: "source_maps.upload", Target: nameOf(stored),
				Detail: fmt.Sprintf("maps: %d; older uploads dropped: %d", len(contents.Scripts), dropped),
			},
		})
	}
	return nil
}
