// Delivery is a small product that writes orders to its customer's database, and shows the customer how that went.
// docs/activity.md says how to run it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/plimsoll/plimsoll/sdk/activity"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	flag.Parse()
	slog.SetDefault(slog.New(activity.LogHandler(slog.NewJSONHandler(os.Stderr, nil))).With("service", "delivery"))
	if err := run(*listen); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(listen string) error {
	plimsoll := strings.TrimRight(cmp.Or(os.Getenv("PLIMSOLL_URL"), "http://127.0.0.1:4318"), "/")
	project, err := strconv.Atoi(cmp.Or(os.Getenv("PLIMSOLL_PROJECT"), "1"))
	if err != nil {
		return fmt.Errorf("check PLIMSOLL_PROJECT: %w", err)
	}
	minter, err := activity.NewMinter(activity.MinterConfig{URL: plimsoll, Project: project, Credential: os.Getenv("PLIMSOLL_MINTER")})
	if err != nil {
		return fmt.Errorf("check PLIMSOLL_URL and PLIMSOLL_MINTER: %w", err)
	}
	events, err := activity.NewEmitter(activity.Config{URL: plimsoll, Key: os.Getenv("PLIMSOLL_INGEST_KEY"), Service: "delivery"})
	if err != nil {
		return fmt.Errorf("check PLIMSOLL_INGEST_KEY: %w", err)
	}

	orders := &deliveries{events: events, queue: make(chan message, 100)}
	var worker sync.WaitGroup
	worker.Go(orders.work)
	err = serve(listen, activity.Middleware(routes(orders, minter, page{plimsoll, project})))
	close(orders.queue)
	worker.Wait()

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return errors.Join(err, events.Close(ctx))
}

// serve returns once the program is interrupted and its requests have ended.
func serve(address string, handler http.Handler) error {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("Open http://%s\n", listener.Addr())
	server, failed := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second}, make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err = <-failed:
	case <-interrupted.Done():
	}
	return errors.Join(err, server.Shutdown(context.Background()))
}
