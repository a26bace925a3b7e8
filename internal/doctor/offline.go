package doctor

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/spool"
)

// Offline returns the report of a server that does not answer: that finding, and what its folders tell.
// It only reads. Without a data folder it has just the finding.
func Offline(ctx context.Context, silent Finding, f Folders) HealthReport {
	checks := []Check{{Name: "server", Title: "The server answers", Run: func(context.Context) (Outcome, error) { return Found(silent), nil }}}
	if f.Data != "" {
		checks = append(checks,
			Check{Name: "spool", Title: "Spool backlog", Run: f.measureSpool},
			f.asideCheck(),
			Check{Name: "disk", Title: "Disk space", Run: func(context.Context) (Outcome, error) {
				disks, err := f.disks()
				return judgeDisks(disks, func(disk) (int64, bool) { return 0, false }), err
			}},
			f.quarantineCheck(),
			Check{Name: "clickhouse-log", Title: "Errors in ClickHouse's log", Run: f.checkEngineLog},
		)
	}
	var (
		results  []CheckResult
		findings []Finding
	)
	for _, check := range checks {
		outcome, err := check.Run(ctx)
		result := check.result(outcome, time.Now().UTC())
		if err != nil {
			result.State, result.Note = Unknown, err.Error()
		}
		results, findings = append(results, result), append(findings, outcome.Findings...)
	}
	return newReport(results, findings)
}

func (f Folders) measureSpool(context.Context) (Outcome, error) {
	summary, err := spool.Summarise(f.Spool)
	return Outcome{Note: "at most " + size(summary.SegmentBytes) + " waiting, which is loaded at the next start"}, err
}

// logError matches the start of a line that no query caused, such as: 2026.01.31 12:00:00.000000 [ 17 ] {} <Error> Application: …
var logError = regexp.MustCompile(`^(\d{4}\.\d\d\.\d\d \d\d:\d\d:\d\d)\.\d+ \[ \d+ \] \{\} <(?:Error|Fatal)> (.{1,300})`)

// checkEngineLog shows the errors of the last minutes before the log was last written, other than those of connections.
func (f Folders) checkEngineLog(context.Context) (Outcome, error) {
	const tailBytes, mostLines, before = 256 << 10, 5, 10 * time.Minute
	path := filepath.Join(f.Engine, "clickhouse.log")
	log, err := os.Open(path)
	if f.Engine == "" || os.IsNotExist(err) {
		return Skip("there is none"), nil
	}
	if err != nil {
		return Outcome{}, err
	}
	defer func() { _ = log.Close() }()
	info, err := log.Stat()
	if err != nil {
		return Outcome{}, err
	}
	tail, err := io.ReadAll(io.NewSectionReader(log, max(info.Size()-tailBytes, 0), tailBytes))
	var lines []string
	for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		found := logError.FindSubmatch(line)
		if found == nil || bytes.Contains(found[2], []byte("TCPHandler")) {
			continue
		}
		if at, _ := time.Parse("2006.01.02 15:04:05", string(found[1])); len(lines) < mostLines && info.ModTime().Sub(at) < before {
			lines = append(lines, fmt.Sprintf("%s UTC %s", at.Format(time.DateTime), found[2]))
		}
	}
	return foundIf(Finding{
		Severity: Warning, Details: lines, Summary: "ClickHouse's log ends with errors.",
		Cause: "They may be why the server stopped.", Remedy: "Read them in full in " + path + ".",
	}), err
}
