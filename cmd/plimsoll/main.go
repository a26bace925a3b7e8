// Plimsoll is a self-hosted observability platform. This is its server and its command-line client.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/plimsoll/plimsoll/internal/engine"
)

type commands struct {
	Serve    serveCommand    `cmd:"" help:"Run the server."`
	Search   searchCommand   `cmd:"" help:"Print the logs, spans or errors that match a search."`
	Stats    statsCommand    `cmd:"" help:"Count and aggregate the logs, spans or errors that match a search."`
	Tail     tailCommand     `cmd:"" help:"Print matching logs, spans or errors as they arrive."`
	Import   importCommand   `cmd:"" help:"Send log files to the server."`
	Apply    applyCommand    `cmd:"" help:"Make projects, with their retention, pipelines, channels, alerts and dashboards, as files describe them."`
	Export   exportCommand   `cmd:"" help:"Print the configuration of projects, as apply reads it."`
	Replay   replayCommand   `cmd:"" help:"Read a window of a Kafka topic again, and replace its rows."`
	Jobs     jobsCommand     `cmd:"" help:"List, follow, cancel and retry long jobs, such as erasures and repricings."`
	Compare  compareCommand  `cmd:"" help:"Compare the counts of each service in each hour with those in Elasticsearch or OpenSearch."`
	Erase    eraseCommand    `cmd:"" help:"Erase what matches a search, a customer or a whole project."`
	Backup   backupCommand   `cmd:"" help:"Have the running server back itself up to a folder or a bucket."`
	Restore  restoreCommand  `cmd:"" help:"Bring a backup back into an empty data folder, or list or verify backups. It needs no server."`
	Download downloadCommand `cmd:"" help:"Export all that matches a search, however much, to a compressed file."`
	Usage    usageCommand    `cmd:"" help:"Show what takes the room, by signal, service, key, column, pattern or project."`
	Storage  storageCommand  `cmd:"" help:"Show what is on local disk and what is in the S3 bucket."`
	Rebuild  rebuildCommand  `cmd:"" help:"Work out the rollups of spans or activity again from their rows."`
	Doctor   doctorCommand   `cmd:"" help:"Say what is wrong with the server and its ClickHouse, why, and what to do."`
	Recover  recoverCommand  `cmd:"" help:"Print a link that resets an account's password. Run it on the server's machine."`
	Engine   engineCommand   `cmd:"" help:"Print the path of the embedded ClickHouse, which it downloads if need be. It needs no server."`
	Version  versionCommand  `cmd:"" help:"Print the version."`
}

func main() {
	engine.RunIfChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], standardConsole()))
}

// run returns the exit status.
func run(ctx context.Context, args []string, c *console) int {
	command, err := parse(ctx, args, c)
	if err != nil {
		c.note("plimsoll: %v", err)
		return 2
	}
	if err := cmp.Or(command.Run(), c.out.Flush()); err != nil {
		c.note("plimsoll: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
		if fault, ok := errors.AsType[syntaxError](err); ok {
			c.note("  %s", fault.search)
			c.note("  %s", fault.caret)
		}
		if errors.Is(err, errDiffers) || errors.Is(err, errUnwell) {
			return 3
		}
		return 1
	}
	return 0
}

func parse(ctx context.Context, args []string, c *console) (*kong.Context, error) {
	parser, err := kong.New(&commands{},
		kong.Name("plimsoll"), kong.Description("Plimsoll keeps and searches your logs."),
		kong.DefaultEnvars("PLIMSOLL"), kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(c))
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	takesSearch := slices.Contains([]string{"search", "stats", "tail", "compare", "download", "erase"}, args[0])
	if takesSearch {
		args = shieldNegations(args)
	}
	command, err := parser.Parse(args)
	if err != nil && takesSearch && slices.ContainsFunc(args, hasOneDash) {
		err = fmt.Errorf("%w (to search for -word, put -- before it)", err)
	}
	return command, err
}
