package control

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/plimsoll/plimsoll/internal/control/storetest"
)

func TestPostgres(t *testing.T) {
	if os.Getenv(storetest.Variable) != "" {
		t.Skip("the other tests are running on it")
	}
	server := storetest.StartPostgres(t)
	t.Run("passes every other test", func(t *testing.T) {
		again := exec.Command(os.Args[0])
		again.Env = append(os.Environ(), storetest.Variable+"="+server.DSN())
		if output, err := again.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	})
	for name, test := range map[string]func(*testing.T, *storetest.Postgres, string){
		"holds all that SQLite did": testMovingBothWays, "tells what became of a commit": testLostCommits, "is shared by nodes": testNodes,
		"gives way to a long read": testScrubbingBesideALongRead, "takes a rolling upgrade": testRollingUpgrade,
	} {
		t.Run(name, func(t *testing.T) { test(t, server, storetest.NewSchema(t, server.DSN())) })
	}
}

// dump leaves out the counters, some of which stay behind in a move.
func dump(store *Store, tables ...string) (all []string) {
	for _, table := range tables {
		found := must(store.db.Query("SELECT * FROM " + table + " ORDER BY 1, 2"))
		for found.Next() {
			var values []any
			for _, column := range must(found.ColumnTypes()) {
				values = append(values, holderFor(column))
			}
			check(found.Scan(values...))
			for _, value := range values {
				switch value := value.(type) {
				case *string:
					all = append(all, *value)
				case *[]byte:
					all = append(all, string(*value))
				case *bool:
					all = append(all, fmt.Sprint(*value))
				case *int64:
					all = append(all, fmt.Sprint(*value))
				}
			}
		}
		check(found.Err())
	}
	return all
}

func testMovingBothWays(t *testing.T, _ *storetest.Postgres, dsn string) {
	const awkward = "nul \x00, escape \x0100, broken \xff\xc3, whole \ufffd"
	random, noise := rand.New(rand.NewPCG(1, 1)), []rune{}
	for range 1000 { // more than an index takes, even compressed
		noise = append(noise, 0x4e00+random.Int32N(20000))
	}
	k := trackerAt(t, newFile(t))
	counts := k.next()
	counts.Add(1, fingerprintOf(0), Occurrence{Time: 1 << 62}, func() Heading { return Heading{Title: string(noise)} })
	check(k.CountIssues(k.ctx, counts))
	must(k.db.Exec("INSERT INTO health_memory VALUES (1, $1)", awkward))
	invited(t, k.Store, 1, "ann@example.com")
	tables := []string{"projects", "credentials", "users", "memberships", "issues", "issue_watermarks", "health_memory"}
	want := dump(k.Store, tables...)
	if !strings.Contains(strings.Join(want, ""), awkward) {
		t.Fatal("SQLite lacks the text")
	}

	moved := openAt(t, dsn)
	check(moved.Establish(k.ctx, 77, k.Store))
	same(t, "the rows in PostgreSQL", dump(moved, tables...), want)
	_, _, known := moved.IngestKey("key")
	cut := must(moved.Cut(k.ctx))
	same(t, "the key, the identity and the next id", []any{known, must(moved.Identity(k.ctx)), int(must(moved.CreateProject(k.ctx, 1, "later")).ID)}, []any{true, int64(77), 2})

	path := newFile(t)
	check(errors.Join(cut.CopyTo(k.ctx, path), cut.Close()))
	back := openAt(t, path)
	same(t, "the rows of the copy", dump(back, tables...), want)
	same(t, "its identity", must(back.Identity(k.ctx)), int64(0))
}

// relay passes connections on to target. It hangs up on the next commit once cutting is set, before or after it has arrived.
func relay(t *testing.T, target string, cutting *atomic.Pointer[bool]) (address string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { check(listener.Close()) })
	forward := func(client net.Conn) {
		server := must(net.Dial("tcp", target))
		defer func() { _, _ = client.Close(), server.Close() }()
		go func() { _, _ = io.Copy(client, server) }()
		for buffer := make([]byte, 1<<16); ; {
			n, err := client.Read(buffer)
			if err != nil {
				return
			}
			if bytes.Contains(buffer[:n], []byte("commit\x00")) {
				if arrives := cutting.Swap(nil); arrives != nil {
					if _ = client.Close(); !*arrives {
						return
					}
				}
			}
			_, _ = server.Write(buffer[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
	return listener.Addr().String()
}

func testLostCommits(t *testing.T, server *storetest.Postgres, dsn string) {
	var cutting atomic.Pointer[bool]
	store := must(joined(t, strings.Replace(dsn, server.Address, relay(t, server.Address, &cutting), 1), "a"))
	must(store.Bootstrap(t.Context(), "key", "admin"))
	for _, arrives := range []bool{false, true} {
		cutting.Store(&arrives)
		_, err := store.CreateProject(t.Context(), 1, "second")
		_, inMemory := store.Project(2)
		same(t, "cut, refused, in memory, stored", []bool{cutting.Load() == nil, errors.Is(err, ErrAway), inMemory, count(store, "projects") == 2}, []bool{true, !arrives, arrives, arrives})
	}
}

// joined returns the store of a node.
func joined(t *testing.T, dsn, id string) (*Store, error) {
	store := openAt(t, dsn)
	_, err := store.Join(t.Context(), Node{ID: id}, func([]Node) ([]string, error) { return nil, nil })
	return store, err
}

func testNodes(t *testing.T, server *storetest.Postgres, dsn string) {
	ctx, first, second := t.Context(), must(joined(t, dsn, "a")), must(joined(t, dsn, "b"))
	_, err := joined(t, dsn, "a")
	wantError(t, err, "a copy of its data folder")

	reloads := 0
	first.Follow(AboutPipelines, func(context.Context) error { return errors.New("it was told of its own change") })
	second.Follow(AboutPipelines, func(context.Context) error { reloads++; return nil })
	must(first.Bootstrap(ctx, "key", "admin"))
	check(first.SavePipeline(ctx, SavedPipeline{Project: 1, Version: 1}))
	check(errors.Join(first.CatchUp(ctx), second.CatchUp(ctx), second.CatchUp(ctx)))
	_, _, known := second.IngestKey("key")
	same(t, "the other node's key, and its reloads", []any{known, reloads}, []any{true, 1})

	check(first.TakeLead(ctx, 0))
	same(t, "a second bid for one term", second.TakeLead(ctx, 0), ErrDeposed)
	check(first.SetAlertProgress(InTerm(ctx, 1), now()))
	check(second.TakeLead(ctx, 1))
	same(t, "a former leader's write", first.SetAlertProgress(InTerm(ctx, 1), now()), ErrDeposed)

	server.Crash()
	if _, err := first.Beat(ctx); !errors.Is(err, ErrAway) {
		t.Errorf("while it is down: %v", err)
	}
	server.Restart()
	roll := must(first.Beat(ctx))
	same(t, "who leads", []bool{roll.Nodes[0].Leads, roll.Nodes[1].Leads}, []bool{false, true})
}

func testScrubbingBesideALongRead(t *testing.T, _ *storetest.Postgres, dsn string) {
	store := bootstrapped(t, dsn)
	reading := must(store.Cut(t.Context()))
	same(t, "during the read", store.Scrub(t.Context()), ErrInUse)
	check(reading.Close())
	check(store.Scrub(t.Context()))
}
