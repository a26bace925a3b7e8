package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/client"
	"github.com/plimsoll/plimsoll/internal/clock"
)

const (
	// A server that restarts goes on with its jobs, so whoever follows one waits this long for it.
	restartPatience = 2 * time.Minute
	// A log gets a line for a new step, but an export has one for every page.
	leastNoteInterval = 5 * time.Second
)

type jobsCommand struct {
	List   listJobsCommand  `cmd:"" default:"withargs" help:"List the latest jobs."`
	Follow followJobCommand `cmd:"" help:"Show a job's progress until it ends."`
	Cancel cancelJobCommand `cmd:"" help:"Stop a job, or give up one that has failed."`
	Retry  retryJobCommand  `cmd:"" help:"Go on with a job that has failed, and follow it."`
}

type jobFlags struct {
	serverFlags
	Scope string `help:"Whose jobs: ${enum}." enum:"project,organisation,server" default:"project"`
}

func (f *jobFlags) place() client.JobPlace {
	places := map[string]client.JobPlace{"organisation": client.OrganisationJobs, "server": client.ServerJobs}
	return cmp.Or(places[f.Scope], client.ProjectJobs(f.project()))
}

type listJobsCommand struct {
	jobFlags
	Kind  string `help:"Only jobs of this kind, such as erasure."`
	State string `help:"Only jobs that are waiting, running, done, failed or cancelled."`
	Limit int    `help:"How many to list, up to 500." default:"20"`
}

func (l *listJobsCommand) Run(ctx context.Context, c *console) error {
	server, err := l.client(c, l.Token, readPatience)
	if err != nil {
		return err
	}
	all, err := server.Jobs(ctx, l.place(), url.Values{"kind": {l.Kind}, "state": {l.State}, "limit": {strconv.Itoa(l.Limit)}})
	switch {
	case err != nil:
	case l.JSON:
		for _, job := range all {
			err = cmp.Or(err, c.printJSON(job.JSON))
		}
	case len(all) == 0:
		c.note("No jobs.")
	default:
		err = printJobs(c, all)
	}
	return err
}

func printJobs(c *console, all []client.Job) error {
	lines := []string{"ID\tPROJECT\tORDERED\tBY\tJOB\tSTATE"}
	for _, job := range all {
		project := "-"
		if job.Project != 0 {
			project = fmt.Sprint(job.Project)
		}
		lines = append(lines, fmt.Sprintf("%d\t%s\t%s\t%s\t%s\t%s", job.ID, project, job.Created.UTC().Format(time.DateTime),
			printable(job.Author), printable(strings.TrimSuffix(job.Title+": "+job.Subject, ": ")), printable(standing(job))))
	}
	return printTabbed(c, lines)
}

// standing says in a line how a job stands.
func standing(job client.Job) string {
	cause := cmp.Or(job.Detail, job.Error)
	switch {
	case job.State == "failed":
		return "failed: " + cause
	case job.State == "running" && cause != "":
		return "held up, and trying again: " + cause
	case job.Cancelling:
		return "stopping"
	case job.State == "waiting":
		return cmp.Or(job.Step, job.State)
	case job.State != "running":
		return job.State
	}
	line := strings.TrimSpace(fmt.Sprintf("%d%% %s", int(job.Progress*100), job.Step))
	if job.Statement.PartsLeft > 0 {
		line += fmt.Sprintf(" (%s left)", counted(job.Statement.PartsLeft, "part"))
	} else if job.Statement.Progress > 0 {
		line += fmt.Sprintf(" (%d%% of its rows read)", int(job.Statement.Progress*100))
	}
	return line
}

type oneJob struct {
	ID int64 `arg:"" help:"The job's id."`
	jobFlags
}

type (
	followJobCommand struct{ oneJob }
	cancelJobCommand struct{ oneJob }
	retryJobCommand  struct{ oneJob }
)

func (f *followJobCommand) Run(ctx context.Context, c *console) error { return f.follow(ctx, c, "") }
func (f *cancelJobCommand) Run(ctx context.Context, c *console) error {
	return f.follow(ctx, c, "cancel")
}
func (f *retryJobCommand) Run(ctx context.Context, c *console) error {
	return f.follow(ctx, c, "retry")
}

// follow first does to the job what verb says, if anything.
func (o *oneJob) follow(ctx context.Context, c *console, verb string) error {
	server, err := o.client(c, o.Token, readPatience)
	if err == nil && verb != "" {
		err = server.ChangeJob(ctx, o.place(), o.ID, verb)
	}
	if err != nil {
		return err
	}
	job, err := followJob(ctx, c, server, o.place(), o.ID)
	if verb == "cancel" && job.State == "cancelled" {
		err = nil
	}
	switch {
	case o.JSON && !job.Finished.IsZero():
		return cmp.Or(c.printJSON(job.JSON), err)
	case err != nil:
		return err
	}
	if err := c.print(fmt.Sprintf("Job %d is %s.", job.ID, printable(job.State))); err != nil || job.Result == nil {
		return err
	}
	return c.printJSON(job.Result)
}

// followJob shows a job's progress until it ends, and returns an error unless it is then done.
func followJob(ctx context.Context, c *console, server client.Client, place client.JobPlace, id int64) (last client.Job, _ error) {
	defer c.endProgress()
	noted, notedAt := "", time.Time{}
	for delay, heard := 20*time.Millisecond, (time.Time{}); ; delay = min(delay*3/2, time.Second) {
		job, err := server.Job(ctx, place, id)
		problem, refused := errors.AsType[*client.Problem](err)
		switch {
		case ctx.Err() != nil:
			return last, fmt.Errorf("stopped following job %d; the server goes on with it", id)
		case err != nil && (refused && problem.Status < http.StatusInternalServerError || time.Since(heard) > restartPatience):
			return last, err
		case err != nil:
			c.progress("job %d: waiting for the server", id)
		case job.State == "done":
			return job, nil
		case job.State == "failed":
			return job, fmt.Errorf("job %d %s", id, standing(job))
		case job.State == "cancelled":
			return job, fmt.Errorf("job %d was cancelled", id)
		default:
			last, heard = job, time.Now()
			c.progress("job %d: %s", id, standing(job))
			if news := job.Step + job.Error; !c.notesIsTerminal && news != noted && time.Since(notedAt) > leastNoteInterval {
				c.note("job %d: %s", id, standing(job))
				noted, notedAt = news, time.Now()
			}
		}
		_ = clock.Sleep(ctx, delay) // the next turn notices that ctx has ended
	}
}
