package sourcemaps

import (
	"cmp"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
)

const projectPath = "/api/0/projects/{organisation}/{project}"

// registerReleases answers the calls that bundler plugins make around an upload, which would otherwise fail the build.
// They change nothing: a release exists by being named in an event or an upload.
func (c cli) registerReleases() {
	c.handle("GET /api/0/{$}", describeToken)
	for _, owner := range []string{organisationPath, projectPath} {
		c.handle("POST "+owner+"/releases/{$}", c.acknowledgeRelease)
		c.handle("PUT "+owner+"/releases/{release}/{$}", c.acknowledgeRelease)
		c.handle("GET "+owner+"/releases/{release}/files/{$}", listNothing)
	}
	c.handle("GET "+organisationPath+"/repos/{$}", listNothing)
	c.handle("GET "+organisationPath+"/releases/{release}/previous-with-commits/{$}", func(call) (any, error) {
		return nil, api.NewProblem(http.StatusNotFound, "not_found", "Plimsoll keeps no commits")
	})
	c.handle("POST "+organisationPath+"/releases/{release}/deploys/{$}", acknowledgeDeploy)
}

func describeToken(call) (any, error) {
	return object{"auth": object{"scopes": []string{"project:releases"}}}, nil
}

func listNothing(call) (any, error) { return []object{}, nil }

func (c cli) acknowledgeRelease(r call) (any, error) {
	var release struct {
		Version      string
		Projects     []projectName
		DateReleased *time.Time
	}
	if err := r.decode(&release); err != nil {
		return nil, err
	}
	if project := r.PathValue("project"); project != "" {
		release.Projects = append(release.Projects, projectName(project))
	}
	if len(release.Projects) > 0 {
		if _, err := c.projects(r, release.Projects...); err != nil {
			return nil, err
		}
	}
	name := cmp.Or(r.PathValue("release"), release.Version)
	if name == "" || !isLabel(name, maxReleaseBytes) {
		return nil, invalid("a release must be text of 1 to %d bytes", maxReleaseBytes)
	}
	return object{"version": name, "dateCreated": time.Now().UTC(), "dateReleased": release.DateReleased, "newGroups": 0, "projects": []object{}}, nil
}

func acknowledgeDeploy(r call) (any, error) {
	var deploy struct {
		Environment string  `json:"environment"`
		Name        *string `json:"name"`
	}
	err := r.decode(&deploy)
	return deploy, err
}
