package control

import (
	"context"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// The current release is among the latest to appear, so one stray high version does not stay current for good.
const recentReleases = 20

// compareVersions orders two releases such as 1.10.2 or shop@2.0.0-rc.1. It returns 0 unless both are
// versions of one package, and differ.
func compareVersions(a, b string) int {
	packageA, versionA := splitRelease(a)
	packageB, versionB := splitRelease(b)
	if versionA == nil || versionB == nil || packageA != packageB {
		return 0
	}
	return versionA.Compare(versionB)
}

func splitRelease(release string) (name string, number *version.Version) {
	cut := strings.LastIndexByte(release, '@') + 1
	// A commit's hash may be all digits, or digits and then what reads as a pre-release.
	if strings.HasPrefix(strings.TrimLeft(release[cut:], "v0123456789"), ".") {
		number, _ = version.NewVersion(release[cut:]) // nil if it is none
	}
	return release[:cut], number
}

// currentRelease returns the last release of a service to appear in an event, or a higher version that came
// shortly before it. It is empty if no event has named one.
func currentRelease(ctx context.Context, q *rows.Queries, project event.ProjectID, service string) (current string, err error) {
	latest, err := q.LatestReleases(ctx, rows.LatestReleasesParams{ProjectID: int64(project), Service: service, Limit: recentReleases})
	for _, name := range latest {
		if current == "" || compareVersions(name, current) > 0 {
			current = name
		}
	}
	return current, err
}

// shouldHaveFix reports whether a release is later than the one that was current when an issue was resolved.
// Where versions do not tell, it is if it first appeared after that.
func shouldHaveFix(ctx context.Context, q *rows.Queries, issue *Issue, release string) (bool, error) {
	if order := compareVersions(release, issue.ResolvedIn); order != 0 {
		return order > 0, nil
	}
	firstSeen, err := q.ReleaseFirstSeen(ctx, rows.ReleaseFirstSeenParams{ProjectID: int64(issue.project), Service: issue.Service, Name: release})
	return firstSeen > issue.resolvedAt, err
}
