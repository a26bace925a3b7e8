// Package system builds, starts, feeds and queries each of the systems under comparison.
package system

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/plimsoll/plimsoll/bench/quiz"
)

// System stores logs, spans or metrics.
type System interface {
	// Build returns the path of its binary. The working directory must be bench/.
	Build(ctx context.Context) (string, error)
	// Start returns once it accepts rows.
	Start(ctx context.Context, binary string, place Place) (Server, error)
	// Request spells a query as it is sent.
	Request(query quiz.Query, within Range) string
	// Decode reads the reply to a query.
	Decode(reply []byte) ([]quiz.Record, error)
}

// Server is a running System.
type Server interface {
	fmt.Stringer
	// Send returns once a request is acknowledged, retrying while the server is overloaded.
	Send(ctx context.Context, body []byte) error
	// Fetch returns the whole reply to what Request spelled.
	Fetch(ctx context.Context, request string) ([]byte, error)
	// PIDs returns the roots of its process trees.
	PIDs() []int
	// Stop shuts it down cleanly and waits for that.
	Stop() error
}

// Place is a folder for one system's data and, beside that, its log and configuration.
type Place string

// Data is the folder whose size counts.
func (p Place) Data() string { return p.File("data") }

// File returns the path of a file that does not count as data.
func (p Place) File(name string) string { return filepath.Join(string(p), name) }

// Beside returns another place in the same work folder.
func (p Place) Beside(name string) Place { return Place(filepath.Join(filepath.Dir(string(p)), name)) }

// Range is the time from From up to, but without, To.
type Range struct{ From, To time.Time }

func (r Range) texts() (from, to string) {
	return r.From.UTC().Format(time.RFC3339), r.To.UTC().Format(time.RFC3339)
}

// The systems' names.
const (
	Plimsoll     = "plimsoll"
	VictoriaLogs = "victorialogs"
	Collector    = "collector"
	OpenSearch   = "opensearch"
	Prometheus   = "prometheus"
)

// New returns the named system, to be sent rows in format.
func New(name string, format Format) (System, error) {
	switch name {
	case Plimsoll:
		ours := plimsoll{program{name, "..", "./cmd/plimsoll"}, format}
		if format.Protocol == Metrics {
			return plimsollMetrics{ours}, nil
		}
		return ours, nil
	case Prometheus:
		return prometheus{}, nil
	case VictoriaLogs:
		return victoriaLogs{program{name, "peers/victorialogs", "github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs"}, format}, nil
	case Collector:
		return collector{program{name, "peers/collector", "."}, format}, nil
	case OpenSearch:
		return openSearch{format}, nil
	default:
		return nil, fmt.Errorf("unknown system %q: choose from %s, %s, %s, %s and %s", name, Plimsoll, VictoriaLogs, Collector, OpenSearch, Prometheus)
	}
}

// program is a main package, and the folder of the module that pins its version.
type program struct{ name, module, mainPackage string }

// Build builds into the user's cache folder, where Go leaves a binary alone if it is up to date.
func (p program) Build(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(cache, "plimsoll", "bench", p.name)
	command := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", binary, p.mainPackage)
	command.Dir, command.Stderr = p.module, os.Stderr
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("go build in %s: %w", p.module, err)
	}
	return binary, nil
}
