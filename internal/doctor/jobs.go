package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/control"
)

const mostFailedJobs = 500

func (d *Doctor) checkJobs(ctx context.Context) (Outcome, error) {
	failed, err := d.config.Store.Jobs(ctx, control.JobFilter{State: control.JobFailed}, mostFailedJobs)
	var details []string
	for _, job := range failed {
		if slices.Contains(d.config.PrivateJobs, job.Kind) {
			continue
		}
		if job.Project != 0 {
			details = append(details, fmt.Sprintf("job %d (%s) of project %d: %s", job.ID, job.Kind, job.Project, job.Cause))
			continue
		}
		// One of the server's, such as a backup, is made good by the next.
		done, err := d.config.Store.Jobs(ctx, control.JobFilter{Kind: job.Kind, State: control.JobDone}, 1)
		if err != nil {
			return Outcome{}, err
		}
		if len(done) == 0 || done[0].ID < job.ID {
			details = append(details, fmt.Sprintf("job %d (%s): %s", job.ID, job.Kind, job.Cause))
		}
	}
	return foundIf(Finding{
		Severity: Warning, Details: details, Summary: Count(len(details), "job") + " failed, and nobody has retried or given up.",
		Cause:  "A job stops at an error that trying again would not mend, and its work may be half done.",
		Remedy: "`plimsoll jobs --scope server --state failed` gives the errors. Mend them and run `plimsoll jobs retry ID --scope server`, or `cancel` to give one up.",
	}), err
}
