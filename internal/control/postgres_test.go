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
		"holds all that SQLite did": testMovingBothWays, "tells what became of a commit": testLostCommits, "has one server": testClaims,
		"gives way to a long read": testScrubbingBesideALongRead,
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
	store := must(Claim(t.Context(), strings.Replace(dsn, server.Address, relay(t, server.Address, &cutting), 1)))
	defer func() { check(store.Close()) }()
	must(store.Bootstrap(t.Context(), "key", "admin"))
	for _, arrives := range []bool{false, true} {
		cutting.Store(&arrives)
		_, err := store.CreateProject(t.Context(), 1, "second")
		_, inMemory := store.Project(2)
		same(t, "cut, refused, in memory, stored", []bool{cutting.Load() == nil, errors.Is(err, ErrAway), inMemory, count(store, "projects") == 2}, []bool{true, !arrives, arrives, arrives})
	}
}

func testClaims(t *testing.T, server *storetest.Postgres, dsn string) {
	ctx := context.Background()
	first := must(Claim(ctx, dsn))
	defer func() { check(first.Close()) }()
	_, err := Claim(ctx, dsn)
	wantError(t, err, "another Plimsoll is using")
	check(must(Open(ctx, dsn)).Close())

	server.Crash()
	if err := first.claim.renew(ctx); !errors.Is(err, ErrAway) {
		t.Errorf("while it is down: %v", err)
	}
	server.Restart()
	check(first.claim.renew(ctx))

	server.Crash()
	server.Restart()
	check(must(Claim(ctx, dsn)).Close())
	wantError(t, first.Watch(ctx), "while this one was cut off")
	_, err = first.Bootstrap(ctx, "key", "admin")
	wantError(t, err, "while this one was cut off")
}

func testScrubbingBesideALongRead(t *testing.T, _ *storetest.Postgres, dsn string) {
	store := bootstrapped(t, dsn)
	reading := must(store.Cut(t.Context()))
	same(t, "during the read", store.Scrub(t.Context()), ErrInUse)
	check(reading.Close())
	check(store.Scrub(t.Context()))
}
