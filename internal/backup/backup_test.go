package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/bucket"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func archiveOf(t *testing.T, at shelf, name, entry string) file {
	return must(writeArchive(t.Context(), at, name, func(int64) {}, func(a archive) error { return a.add(entry, 4, strings.NewReader("rows")) }))
}

func idOf(n int) string { return fmt.Sprintf("20270101-00000%d-%d", n, n) }

func partFile(letter rune) string {
	return partsDir + "log_events/20270101-30-" + strings.Repeat(string(letter), 32) + ".tar.zst"
}

// shelve writes a backup that has a part for each letter.
func shelve(t *testing.T, at shelf, n int, letters string, copies ...serverCopy) {
	m := manifest{Summary: Summary{ID: idOf(n), Events: AsParts}, Copies: copies}
	var parts []part
	for _, letter := range letters {
		parts = append(parts, part{File: archiveOf(t, at, partFile(letter), "data.bin")})
	}
	m.Folder, m.Parts = archiveOf(t, at, backupsDir+m.ID+"/folder.tar.zst", rowStoreFile), must(writeParts(t.Context(), at, m.ID, parts))
	check(m.write(t.Context(), at))
}

func verify(t *testing.T, at shelf, id string) error {
	source, err := OpenSource(t.Context(), at.String(), bucket.Access{})
	if err != nil {
		return err
	}
	chosen, err := source.Choose(t.Context(), id)
	if err != nil {
		return err
	}
	return chosen.Verify(t.Context(), func(string, int64, int64) {})
}

func TestDamageToAnyFileIsFound(t *testing.T) {
	t.Parallel()
	at := folderShelf(t.TempDir())
	shelve(t, at, 1, "ab")
	check(verify(t, at, ""))
	for name := range must(listAll(t.Context(), at)) {
		whole := must(os.ReadFile(at.path(name)))
		variants := [][]byte{nil, whole[:len(whole)/2], append(bytes.Clone(whole), 'x')}
		for _, place := range []int{0, 5, len(whole) / 2, len(whole) - sealBytes, len(whole) - 3} {
			flipped := bytes.Clone(whole)
			flipped[place] ^= 0x10
			variants = append(variants, flipped)
		}
		if name == partFile('a') { // a sound file, and of the same size, under another's name
			variants = append(variants, must(os.ReadFile(at.path(partFile('b')))))
		}
		for i, damaged := range variants {
			check(os.WriteFile(at.path(name), damaged, 0o600))
			if err := verify(t, at, ""); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), name) {
				t.Errorf("%s, damaged in way %d: %v", name, i, err)
			}
		}
		check(os.Remove(at.path(name)))
		if err := verify(t, at, ""); err == nil || !strings.Contains(err.Error(), name+" is missing") && !strings.Contains(err.Error(), "interrupted") {
			t.Errorf("without %s: %v", name, err)
		}
		check(os.WriteFile(at.path(name), whole, 0o600))
	}

	check(at.put(t.Context(), manifestName(idOf(2)), strings.NewReader(`{"format":3}`)))
	if err := verify(t, at, ""); err == nil || !strings.Contains(err.Error(), "newer Plimsoll") {
		t.Errorf("a later format: %v", err)
	}
}

func TestAFileThatFailsIsNotStoredAndNoneLeavesItsFolder(t *testing.T) {
	t.Parallel()
	at, target := folderShelf(t.TempDir()), t.TempDir()
	for _, content := range []io.Reader{strings.NewReader("short"), bytes.NewReader(make([]byte, 2<<20))} {
		_, err := writeArchive(t.Context(), at, partFile('a'), func(int64) {}, func(a archive) error { return a.add("data.bin", 1<<20, content) })
		if left := must(listAll(t.Context(), at)); err == nil || len(left) > 0 {
			t.Errorf("content of the wrong size gave %v, and left %v", err, left)
		}
	}
	err := unpack(t.Context(), at, archiveOf(t, at, partFile('a'), "../outside"), filepath.Join(target, "part"))
	if made := must(os.ReadDir(target)); err == nil || len(made) > 0 {
		t.Errorf("a name with .. gave %v, and made %v", err, made)
	}
}

func TestPruningLeavesWhatIsNeededOrForeign(t *testing.T) {
	t.Parallel()
	at := folderShelf(t.TempDir())
	put := func(name string) string {
		check(at.put(t.Context(), name, strings.NewReader("x")))
		return name
	}
	copyOf := func(n int) serverCopy {
		return serverCopy{Dir: filepath.Dir(put(copiesDir+idOf(n)+"-abc/.backup")) + "/", Files: 1, Bytes: 1}
	}
	shelve(t, at, 1, "ab", copyOf(1))
	shelve(t, at, 2, "bc", copyOf(2))
	shelve(t, at, 3, "cd", copyOf(2), copyOf(3))
	shelve(t, at, 4, "ce")
	abandoned := []string{put(partFile('f')), put(partFile('f') + ".12" + partialSuffix), put(backupsDir + idOf(5) + "/folder.tar.zst")}
	foreign := []string{
		put("notes.txt"), put(partsDir + "mine.txt"), put(partsDir + "film.partial"), put(manifestsDir + "app.json"),
		put(backupsDir + "old/dump.sql"), put(backupsDir + idOf(6) + ".sql"), put(backupsDir + idOf(6) + "/dump.sql"), put(copiesDir + "data/x"),
	}
	expect := func(what string, there bool, names ...string) {
		t.Helper()
		for _, name := range names {
			if _, err := os.Stat(at.path(name)); (err == nil) != there {
				t.Errorf("%s: %s is there: %t", what, name, err == nil)
			}
		}
	}

	running := put(runningDir + idOf(5))
	check(prune(t.Context(), at, idOf(4), 0))
	expect("beside another server's backup", true, abandoned...)

	check(os.Chtimes(at.path(running), time.Time{}, time.Now().Add(-abandonedAfter)))
	check(prune(t.Context(), at, idOf(4), 0))
	expect("once that is abandoned", false, append(abandoned, running)...)
	check(verify(t, at, idOf(1)))

	whole := must(os.ReadFile(at.path(manifestName(idOf(3)))))
	put(manifestName(idOf(3)))
	if prune(t.Context(), at, idOf(4), 2) == nil {
		t.Error("no warning of a damaged manifest")
	}
	expect("beside a damaged manifest, which is not counted", true, partFile('d'), manifestName(idOf(2)))
	check(os.WriteFile(at.path(manifestName(idOf(3))), whole, 0o600))

	check(prune(t.Context(), at, idOf(4), 2))
	check(errors.Join(verify(t, at, idOf(3)), verify(t, at, idOf(4))))
	expect("keeping two", false, partFile('a'), partFile('b'), manifestName(idOf(2)), backupsDir+idOf(2), copiesDir+idOf(1)+"-abc/.backup")
	expect("files of others", true, foreign...)

	// After a clock was set back, the backup that was just made is not the newest by its name.
	check(prune(t.Context(), at, idOf(3), 1))
	check(verify(t, at, ""))
	if left := slices.Sorted(maps.Keys(must(at.list(t.Context(), manifestsDir)))); left[0] != manifestName(idOf(3)) || len(left) != 2 {
		t.Errorf("keeping one left %v", left)
	}
}

func TestABackupThatWasRetriedLaterIsTheNewest(t *testing.T) {
	t.Parallel()
	at := folderShelf(t.TempDir())
	for n, date := range map[int]int{1: 9, 2: 2, 3: 3} {
		shelve(t, at, n, "a")
		m := must(readManifest(t.Context(), at, idOf(n)))
		m.Time = time.Date(2027, 1, date, 0, 0, 0, 0, time.UTC)
		check(m.write(t.Context(), at))
	}
	check(prune(t.Context(), at, idOf(3), 2))
	if chosen := must(must(OpenSource(t.Context(), at.String(), bucket.Access{})).Choose(t.Context(), "")); chosen.ID != idOf(1) {
		t.Errorf("a restore takes %s", chosen.ID)
	}
}

func TestAPartThatIsRemovedMeanwhileIsNotStored(t *testing.T) {
	t.Parallel()
	at, table := folderShelf(t.TempDir()), t.TempDir()
	live := livePart{part{File: file{Name: partFile('a')}}, filepath.Join(table, "part")}
	check(errors.Join(os.MkdirAll(filepath.Join(live.dir, "counts.proj"), 0o700), os.WriteFile(filepath.Join(live.dir, "counts.proj", "data.bin"), []byte("rows"), 0o600)))
	kept, cold := livePart{live.part, filepath.Join(t.TempDir(), "link")}, live
	check(live.link(kept.dir))

	c := &partCopier{to: at, meter: &meter{report: func(string, int64, int64) {}}, stored: map[string]int64{}}
	c.OpenRemote = func(_ context.Context, path string) (io.ReadCloser, int64, error) {
		defer func() { check(os.Rename(live.dir, filepath.Join(table, "delete_tmp_part"))) }()
		return openFile(path)
	}
	cold.Cold = true
	if err := c.copy(t.Context(), &cold); !errors.Is(err, errPartGone) || len(must(listAll(t.Context(), at))) > 0 {
		t.Errorf("a part that was removed while it was read gave %v", err)
	}
	check(errors.Join(os.RemoveAll(table), c.copy(t.Context(), &kept), unpack(t.Context(), at, kept.File, table)))
	if rows := must(os.ReadFile(filepath.Join(table, "counts.proj", "data.bin"))); string(rows) != "rows" {
		t.Errorf("the linked part came back as %q", rows)
	}
}

func TestDestinationsThatAreRefused(t *testing.T) {
	t.Parallel()
	data, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	check(errors.Join(os.Mkdir(filepath.Join(data, "spool"), 0o700), os.Symlink(filepath.Join(data, "spool"), link)))
	const embedded, server = "links", ""
	refuses := func(links string, order Order, want string) {
		t.Helper()
		_, err := (&Backups{config: Config{Data: data, Links: links}}).open(order)
		if err == nil != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%+v: got %v, want %q", order, err, want)
		}
	}
	refuses(embedded, Order{Destination: data + "-backups"}, "")
	refuses(embedded, Order{Destination: "backups"}, "absolute path")
	refuses(embedded, Order{Destination: data}, "inside the data folder")
	refuses(embedded, Order{Destination: link + "/a/b"}, "inside the data folder")
	refuses(embedded, Order{Destination: "https://example.com/x"}, "s3://")
	refuses(embedded, Order{Destination: "s3://id:hunter2@logs/x"}, "takes no key")
	refuses(embedded, Order{Destination: "/backups", WithoutEvents: true}, "cannot be left out")
	refuses(server, Order{Destination: "/backups", WithoutEvents: true}, "")
}
