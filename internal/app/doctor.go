package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/plimsoll/plimsoll/internal/doctor"
)

// Health is a group of settings.
type Health struct {
	HealthEvery  time.Duration `help:"How often the server checks its own health." default:"1m" placeholder:"DURATION"`
	HealthIgnore []string      `help:"The checks of its health that do not run, separated by commas." placeholder:"LIST"`
}

func (s *server) wireDoctor(ctx context.Context, config Config) error {
	if config.Health.HealthEvery <= 0 {
		return errors.New("--health-every must be positive")
	}
	checker, err := doctor.Open(ctx, doctor.Config{
		Store: s.store, Jobs: s.jobs, Spool: s.spool, Nodes: s.nodes, Cluster: s.storage.cluster, Account: s.storage.adminUser, Ready: s.ready,
		Folders: s.folder.forDoctor(s.storage.engine != nil), Metrics: s.metrics,
		// A list in the file of settings comes as lines.
		Every: config.Health.HealthEvery, Ignore: strings.Fields(strings.Join(config.Health.HealthIgnore, " ")),
		More: s.featureChecks(), PrivateJobs: []string{"export"},
	})
	if err != nil {
		return err
	}
	checker.Register(s.api)
	s.always = append(s.always, checker.Run)
	return nil
}

func (f folder) forDoctor(embedded bool) doctor.Folders {
	folders := doctor.Folders{Data: string(f), Spool: f.path("spool")}
	if embedded {
		folders.Engine = f.path("clickhouse")
	}
	return folders
}

// Diagnose says what the data folder tells of a server that gave no answer, but the error silence. The default folder is taken
// for the server's only if that is local.
func Diagnose(ctx context.Context, data string, local bool, silence error) doctor.HealthReport {
	finding := doctor.Finding{Severity: doctor.Critical, Summary: "The server does not answer.", Details: []string{silence.Error()}}
	f, err := findFolder(data)
	if err == nil {
		_, err = os.Stat(f.path("spool"))
	}
	if err != nil || data == "" && !local {
		finding.Cause = "It is not running, or not at this address. No data folder could be read here to tell more."
		finding.Remedy = "Give its address with --url. On its machine, run this as its user and with its --data or --config."
		if data != "" {
			finding.Details = append(finding.Details, err.Error())
		}
		return doctor.Offline(ctx, finding, doctor.Folders{})
	}
	finding.Cause = fmt.Sprintf("No server is using %s. What was acknowledged is safe there, and senders are refused meanwhile.", f)
	finding.Remedy = "Mend any other finding, and start it with `plimsoll serve`. If it stops again, its last line says why."
	if f.isInUse() {
		origin, _ := os.ReadFile(f.origin())
		finding.Cause = fmt.Sprintf("A server is using %s, so it is hung, still starting, or at another address.", f)
		finding.Remedy = fmt.Sprintf("At its last start it was at %s, which --url can name. If it is hung, restart it: nothing that was acknowledged is lost.", strings.TrimSpace(string(origin)))
	}
	return doctor.Offline(ctx, finding, f.forDoctor(exists(f.path("clickhouse")) && !exists(f.serverMark())))
}

// isInUse creates no file, which might then belong to the wrong user.
func (f folder) isInUse() bool {
	lock := flock.New(f.path("lock"), flock.SetFlag(os.O_RDONLY))
	defer closeLogged(lock)
	free, err := lock.TryRLock()
	return err == nil && !free
}
