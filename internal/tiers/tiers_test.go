package tiers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/bucket/buckettest"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/schema"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wait(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(45 * time.Second); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for", what)
		}
	}
}

// host is an engine with a bucket, and a small table that moves as the log table does.
type host struct {
	*Tiers
	t      *testing.T
	volume *Volume
	stop   func()
}

func settingsFor(b *bucket.Bucket) Settings {
	return Settings{Location: b.Location, Bucket: b, After: 1, CacheBytes: 64 << 20}
}

func startHost(t *testing.T, dir string, settings Settings) host {
	t.Helper()
	volume, err := OpenVolume(filepath.Join(dir, "s3"), settings)
	check(t, err)
	library, err := engine.FindLibrary(t.Context(), "", io.Discard)
	check(t, err)
	hosted, err := engine.New(engine.Config{Library: library, Dir: dir, Bucket: volume.ForEngine(), Accounts: []engine.Account{{Name: "owner", Grants: []string{"ALL ON *.*"}}}})
	check(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer cancel()
		if err := hosted.Run(ctx); err != nil {
			t.Error(err)
		}
	}()
	cluster := clickhouse.NewCluster(clickhouse.Layout{Home: clickhouse.Endpoint{Address: hosted.Address, Database: clickhouse.DefaultDatabase, User: "owner", Password: hosted.Password("owner")}})
	h := host{New(Config{Settings: &settings, Embedded: true, Volume: volume, Cluster: cluster}), t, volume, func() { cluster.Close(); cancel(); <-stopped }}
	t.Cleanup(h.stop)
	_, err = hosted.Address(ctx)
	check(t, err)
	check(t, cluster.Entry().Migrate(ctx, []schema.Migration{{Statements: []string{`CREATE TABLE log_events (minute DateTime('UTC'), word String CODEC(NONE), class UInt16 MATERIALIZED 30)
ENGINE = MergeTree PARTITION BY (toDate(minute), class) ORDER BY minute SETTINGS old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 1, cleanup_delay_period_random_add = 0`}}}))
	return h
}

func (h host) text(sql string) (text string, err error) {
	err = h.config.Cluster.Entry().Query(h.t.Context(), clickhouse.Statement{Name: "test", SQL: sql}, func(row clickhouse.Row) error {
		text = string(row.Text(0))
		return nil
	})
	return text, err
}

func (h host) run(sql string) string {
	h.t.Helper()
	text, err := h.text(sql)
	check(h.t, err)
	return text
}

const wordsSQL = "SELECT arrayStringConcat(arraySort(groupArray(left(word, 6))), ' ') FROM log_events SETTINGS enable_filesystem_cache = 0"

func (h host) holds(want string) {
	h.t.Helper()
	if got := h.run(wordsSQL); got != want {
		h.t.Fatalf("the table holds %q, want %q", got, want)
	}
}

func (h host) codes() (codes []string) {
	for _, problem := range h.Problems() {
		codes = append(codes, problem.Code)
	}
	return codes
}

func TestTheVolume(t *testing.T) {
	t.Parallel()
	server, dir, ctx := buckettest.Start(t), t.TempDir(), t.Context()
	settings := settingsFor(server.Open(t, "p"))
	h := startHost(t, dir, settings)
	h.run("INSERT INTO log_events VALUES (now() - 500000, 'kept'), (now() - 500000, 'secret'), (now(), 'recent')")
	h.run("INSERT INTO log_events SELECT now() - 900000, concat('pieces', repeat('0123456789', 100000)) FROM numbers(34)") // more than one upload takes
	check(t, h.MoveNow(ctx))
	if got := h.run("SELECT toString((countIf(_disk_name = 's3'), sum(length(word)))) FROM log_events"); got != "(36,34000220)" {
		t.Fatalf("the rows in the bucket and the size of all are %s", got)
	}

	// What a deletion and a crash leave behind goes, and nothing else does.
	h.run("ALTER TABLE log_events DELETE WHERE word = 'secret' OR word LIKE 'pieces%'")
	wait(t, "the old parts to go", func() bool {
		return h.run("SELECT toString(count()) FROM system.parts WHERE NOT active AND table = 'log_events'") == "0"
	})
	for _, key := range []string{"abc/stray", "abc/uploading", "not-ours.txt"} {
		check(t, h.volume.objects.Put(ctx, key, strings.NewReader(key), int64(len(key))))
	}
	check(t, errors.Join(h.volume.copies.uploads.note("abc/stray"), h.volume.copies.uploads.note("abc/uploading")))
	check(t, os.Chtimes(h.volume.copies.uploads.path("abc/uploading"), time.Time{}, time.Now().Add(time.Hour)))
	leaving := filepath.Join(h.volume.pointers, "delete_tmp_20000101-30_2_2_0")
	check(t, errors.Join(os.Mkdir(leaving, 0o700), os.WriteFile(filepath.Join(leaving, "data.bin"), []byte("5\n1 9\n9 abc/deleted\n0\n0\n"), 0o600)))
	if check(t, errors.Join(h.Settle(ctx), os.RemoveAll(leaving))); len(h.codes()) > 0 {
		t.Errorf("a part that is half removed gives the problems %v", h.codes())
	}
	left := strings.Join(slices.Collect(maps.Values(server.Objects(t, "p"))), " ")
	for word, want := range map[string]bool{"kept": true, "abc/uploading": true, "not-ours.txt": true, "secret": false, "pieces": false, "stray": false} {
		if strings.Contains(left, word) != want {
			t.Errorf("whether the bucket has %q is not %v", word, want)
		}
	}
	h.holds("kept recent")
	if reply, err := http.Get(h.volume.ForEngine().Endpoint + "abc/uploading"); err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusForbidden {
		t.Errorf("the relay answers a stranger with %v, %v", reply, err)
	}
	h.stop()

	// A crash while a part is linked or removed has emptied one pointer, and left another's count of links too low.
	parts, err := partFolders(h.volume.pointers)
	check(t, err)
	leftover := filepath.Join(filepath.Dir(parts[0]), "delete_tmp_20000101-30_1_1_0")
	check(t, errors.Join(os.Mkdir(leftover, 0o700), os.Link(filepath.Join(parts[0], "data.bin"), filepath.Join(leftover, "data.bin"))))
	check(t, os.Truncate(filepath.Join(parts[0], "count.txt"), 0))
	if objects, err := readPointer(filepath.Join(parts[0], "count.txt")); len(objects) != 1 {
		t.Errorf("a backup or a tidy that meets the empty pointer gets %v, %v", objects, err)
	}
	h = startHost(t, dir, settings)
	wait(t, "the leftover to go", func() bool { _, err := os.Stat(leftover); return err != nil })
	h.holds("kept recent")
	h.stop()

	// The wrong bucket detaches nothing, not even the part that the deletion wrote.
	h = startHost(t, dir, settingsFor(server.Open(t, "elsewhere")))
	if _, err := h.text(wordsSQL); !errors.Is(err, clickhouse.ErrBucket) || !slices.Equal(h.codes(), []string{"wrong_bucket"}) {
		t.Errorf("the wrong bucket gives %v, and the problems %v", err, h.codes())
	}
	h.stop()

	// Torn copies are fetched again.
	copied, _ := filepath.Glob(filepath.Join(dir, "s3", keptFolder, "*"))
	for _, path := range copied {
		check(t, os.WriteFile(path, []byte("torn by a power cut"), 0o600))
	}
	h = startHost(t, dir, settings)
	h.holds("kept recent")
	for key, content := range server.Objects(t, "p") {
		if strings.Contains(content, "kept") {
			check(t, settings.Bucket.Delete(ctx, key))
		}
	}
	check(t, h.Settle(ctx))
	if _, err := h.text(wordsSQL); !errors.Is(err, clickhouse.ErrBucket) || !slices.Equal(h.codes(), []string{"objects_missing"}) {
		t.Errorf("a deleted object gives %v, and the problems %v", err, h.codes())
	}
	for _, path := range copied {
		if content, _ := os.ReadFile(path); string(content) == "torn by a power cut" {
			t.Errorf("%s was not mended", path)
		}
	}
	h.stop()

	t.Run("copies of the data folder", func(t *testing.T) { testClaims(t, dir, settings) })
}

func testClaims(t *testing.T, dir string, settings Settings) {
	open := func(dir, takeOver string) *Volume {
		settings.TakeOver = takeOver
		volume, err := OpenVolume(filepath.Join(dir, "s3"), settings)
		check(t, err)
		check(t, volume.listener.Close())
		close(volume.link.known)
		return volume
	}
	claimAgainst := func(v *Volume) string {
		taken, _ := errors.AsType[takenError](v.link.check(t.Context(), 0))
		if err := v.link.change(t.Context(), func(context.Context) error { return nil }); (err == nil) != (taken.claim == "") {
			t.Fatalf("a change with the claim %q against it gives %v", taken.claim, err)
		}
		return taken.claim
	}
	original, twin := open(dir, ""), t.TempDir()
	first := claimAgainst(original)
	check(t, os.CopyFS(filepath.Join(twin, "s3"), os.DirFS(filepath.Join(dir, "s3"))))
	code := claimAgainst(open(twin, "a guess"))
	if first != "" || code == "" || claimAgainst(original) != "" {
		t.Fatal("a copy took the objects without being told to")
	}
	if claimAgainst(open(twin, code)) != "" || claimAgainst(open(twin, "")) != "" {
		t.Fatal("the copy did not take over for good")
	}
	if claimAgainst(original) == "" || claimAgainst(open(dir, code)) == "" {
		t.Fatal("the original still writes")
	}
	if stranger := open(t.TempDir(), ""); claimAgainst(stranger) != "" || stranger.objects.Prefix == original.objects.Prefix {
		t.Fatal("another server on the prefix has no folder of its own")
	}
}

func TestWhatIsDue(t *testing.T) {
	now := time.Date(2027, 3, 8, 0, 30, 0, 0, time.UTC)
	belongs := func(table *schema.Table, partition, after string, want bool) {
		t.Helper()
		var age Age
		check(t, age.UnmarshalText([]byte(after)))
		m := movables()[slices.IndexFunc(movables(), func(m movable) bool { return m.table == table })]
		if placed, is := schema.PartitionOf(m.table.Name, partition); !is || m.belongsInBucket(placed.End(placed.Start), age, now) != want {
			t.Errorf("whether %s of %s moves after %s is not %v", partition, table.Name, after, want)
		}
	}
	belongs(schema.Logs, "20270228-30", "7d", true)
	belongs(schema.Logs, "20270301-30", "7d", false)
	belongs(schema.Logs, "20200101-30", "never", false)
	belongs(schema.Activity, "20270201-400", "7d", true)
	belongs(schema.Activity, "20270201-400", "8d", false)
	belongs(schema.Calls, "20270304-400", "1d", false)
	belongs(schema.Calls, "20270303-400", "1d", true)
	for _, bad := range []string{"", "7", "0d", "-1d", "12h", "1.5d", "999999999999d"} {
		if new(Age).UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%q is taken for an age", bad)
		}
	}

	moved := slices.Repeat([]part{{partition: "trickling", inBucket: true}}, 9)
	ready, wait := due(append(moved,
		part{partition: "quiet", name: "a", misplaced: true, age: time.Minute},
		part{partition: "young", name: "b", misplaced: true, inBucket: true},
		part{partition: "trickling", name: "c", misplaced: true, age: 24 * time.Second},
		part{partition: "trickling", name: "d", misplaced: true, age: time.Hour},
		part{partition: "trickling", name: "e", misplaced: true, age: day}), time.Hour)
	if got := fmt.Sprint(len(ready), ready[0].name, ready[1].name, ready[2].name, wait); got != "3abe16m40s" {
		t.Errorf("due gives %s", got)
	}
}
