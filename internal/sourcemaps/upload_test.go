package sourcemaps

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

func version(n int) []file {
	return minify("a.js", fmt.Sprintf("throw %d", n)).files("~/a.js", "")
}

func gzipped(t *testing.T, data []byte) part {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(data)
	check(t, err)
	check(t, writer.Close())
	return part{"file_gzip", checksum(data), packed.Bytes()}
}

func TestOnlyTokensThatMayChangeTheProjectUpload(t *testing.T) {
	f := newFixture(t)
	bundle, member := bundleOf(t, version(1)...), f.token(2, `"role":"member"`)
	for token, status := range map[string]int{
		"": 401, "unknown": 401, ingestKey: 403, f.token(2, `"role":"viewer"`): 403, f.token(2, `"role":"member","services":["cart"]`): 403,
	} {
		f.expect(f.call(token, "GET", chunksPath, ""), status, "detail")
		f.expect(f.send(token, plain(bundle)), status, "detail")
		f.expect(f.call(token, "POST", assemblePath, "{}"), status, "detail")
		f.expect(f.call(token, "POST", "/api/0/projects/any/2/releases/", `{"version":"1"}`), status, "detail")
	}
	for _, projects := range [][]projectName{{"1"}, {"2", "1"}, {"absent"}} {
		f.expect(f.upload(member, bundle, assembly{Projects: projects}), 400, "does not exist")
	}
	f.expect(f.call(member, "PUT", "/api/0/projects/any/1/releases/v1/", `{}`), 400, "does not exist")
	equal(t, "uploads after refusals", len(f.uploads(1).Rows)+len(f.uploads(2).Rows), 0)

	for _, name := range []string{"2", "web-shop", "Web Shop"} {
		f.expect(f.upload(member, bundle, assembly{Projects: []projectName{projectName(name)}, Release: name}), 200, `"ok"`)
	}
	equal(t, "uploads", []int{len(f.uploads(1).Rows), len(f.uploads(2).Rows)}, []int{0, 3})
	f.expect(f.call(admin, "POST", "/api/v1/projects", `{"name":"web shop"}`), 201, "")
	f.expect(f.upload(admin, bundle, assembly{Projects: []projectName{"web-shop"}}), 422, "2 projects are named")
}

func TestChunksAreCheckedAndBounded(t *testing.T) {
	f := newFixture(t)
	bundle := bundleOf(t, version(1)...)
	asked := assembly{Checksum: checksum(bundle), Chunks: []string{checksum(bundle)}, Projects: []projectName{"1"}}
	missing := `"missingChunks":["` + asked.Checksum + `"]`
	f.expect(f.send(admin, part{"file", asked.Checksum, []byte("other")}), 422, "has the SHA-1")
	f.expect(f.send(admin, part{"file_gzip", asked.Checksum, bundle}), 400, "gzip")
	f.expect(f.send(admin, gzipped(t, make([]byte, chunkBytes+1))), 413, "a chunk may have 8 MiB")
	f.expect(f.send(admin, slices.Repeat([]part{plain(bundle)}, chunksPerRequest+1)...), 413, "4 chunks")
	f.expect(f.call(admin, "POST", assemblePath, encode(asked)), 200, missing)

	f.expect(f.send(admin, gzipped(t, bundle)), 200, "")
	f.expect(f.call(f.token(1, `"role":"admin"`), "POST", assemblePath, encode(asked)), 200, missing)
	check(t, f.store.ExpireSourceChunks(t.Context(), time.Now().Add(time.Minute)))
	f.expect(f.call(admin, "POST", assemblePath, encode(asked)), 200, missing)

	f.waiting.Chunks = 1
	f.expect(f.send(admin, plain(bundle)), 200, "")
	f.expect(f.send(admin, plain([]byte("more"))), 422, "unfinished uploads")
	wrong := asked
	wrong.Checksum = checksum(nil)
	f.expect(f.call(admin, "POST", assemblePath, encode(wrong)), 422, "the chunks make a bundle with the SHA-1")
	f.expect(f.send(admin, plain([]byte("more"))), 200, "")
	wrong.Chunks = slices.Repeat(asked.Chunks, 33)
	f.expect(f.call(admin, "POST", assemblePath, encode(wrong)), 413, "256 MiB")
}

// declaring returns an archive of files that hold a mebibyte of zeros, and claim another size.
func declaring(t *testing.T, size uint64, count int) []byte {
	var bundle bytes.Buffer
	archive, deflated := zip.NewWriter(&bundle), gzipped(t, make([]byte, 1<<20)).data[10:]
	for i := range count {
		entry, err := archive.CreateRaw(&zip.FileHeader{
			Name: strings.Repeat("x", min(i, 1)) + "manifest.json", Method: zip.Deflate, UncompressedSize64: size, CompressedSize64: uint64(len(deflated)),
		})
		check(t, err)
		_, err = entry.Write(deflated)
		check(t, err)
		deflated = nil
	}
	check(t, archive.Close())
	return bundle.Bytes()
}

func TestBadBundlesAreRefusedWithoutBeingInflated(t *testing.T) {
	f := newFixture(t)
	damaged := bundleOf(t, version(1)...)
	damaged[55] ^= 1
	for cause, bundle := range map[string][]byte{
		"not a ZIP archive":             []byte("a tarball, say"),
		"the limit of a file":           declaring(t, 1<<40, 1),
		"more than 100 times its size":  declaring(t, 10<<20, 5),
		`json\" in the bundle is damag`: declaring(t, 100, 1),
		"may have 20000 files":          declaring(t, 0, maxBundleFiles+1),
		"needs a manifest.json":         declaring(t, 0, 0),
		`0\" in the bundle is damaged`:  damaged,
		"must be text":                  bundleOf(t, file{url: "~/a\x00.js"}),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := unpack(bundle)
		if runtime.ReadMemStats(&after); err == nil || after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("%s: got %v after allocating %d bytes", cause, err, after.TotalAlloc-before.TotalAlloc)
		}
		f.expect(f.upload(admin, bundle, assembly{}), 422, cause)
	}
	equal(t, "uploads", len(f.uploads(1).Rows), 0)
}

func TestScriptsArePairedWithTheirMaps(t *testing.T) {
	id := map[string]string{"Debug-Id": strings.ToUpper(strings.ReplaceAll(someID, "-", ""))}
	contents, err := unpack(bundleOf(t,
		file{"~/by-id.js", "1", id}, file{"~/x.map", "by-id", id},
		file{"~/js/by-header.js", "2", map[string]string{"Sourcemap": "../maps/h.map"}}, file{"~/maps/h.map", "by-header", nil},
		file{"https://cdn.example/by-comment.js", "3\n//# sourceMappingURL=c.map?v=1\r\n", nil}, file{"https://cdn.example/c.map", "by-comment", nil},
		file{"~/by-name.js", "4", nil}, file{"~/by-name.js.map", "by-name", nil},
		file{"~/inline.js", "//# sourceMappingURL=data:application/json;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte("inline")), nil},
		file{"~/elsewhere.js", "//# sourceMappingURL=https://cdn.example/absent.map", nil},
		file{"~/alone.js.map", "alone", nil},
	))
	check(t, err)
	equal(t, "scripts, and files", []int{len(contents.Scripts), len(contents.Files)}, []int{6, 11})
	equal(t, "the debug id", contents.Scripts[0].DebugID, someID)
	for _, script := range contents.Scripts {
		name := strings.TrimSuffix(script.URL[strings.LastIndex(script.URL, "/")+1:], ".js")
		if !bytes.Contains(contents.Files[script.Map], []byte(name)) || (script.Code == "") != (name == "alone") {
			t.Errorf("%+v has the map %q", script, contents.Files[script.Map])
		}
	}
}

func TestTheOldestUploadsMakeRoom(t *testing.T) {
	f := newFixture(t)
	shared := minify("vendor.js", strings.Repeat("call(me, maybe);", 50)).files("~/vendor.js", "")
	upload := func(n int) { f.keep(assembly{Release: fmt.Sprint(n)}, append(version(n), shared...)...) }
	releases := func() (all string) {
		for _, row := range f.uploads(1).Rows {
			all += row.Release
		}
		return all
	}
	f.keep(assembly{Projects: []projectName{"2"}}, shared...)
	upload(1)
	upload(2)
	two := f.uploads(1)
	equal(t, "room, with shared files counted once", two.Bytes, two.Rows[0].Bytes+two.Rows[1].Bytes-f.uploads(2).Bytes)

	f.kept.Bytes = two.Bytes + 10
	upload(1) // again, as in a rollback
	upload(3)
	equal(t, "releases within the bytes", releases(), "31")
	f.kept = control.SourceUse{Bundles: 3, Scripts: 100, Bytes: keptBytes}
	upload(4)
	upload(5)
	equal(t, "releases within the count", releases(), "543")
	f.kept.Bytes = 10
	f.expect(f.upload(admin, bundleOf(t, version(6)...), assembly{}), 422, "this upload alone")
	equal(t, "releases after one that cannot fit", releases(), "543")

	for _, row := range f.uploads(1).Rows {
		f.expect(f.call(admin, "GET", fmt.Sprint("/api/v1/projects/1/source-maps/", row.ID), ""), 200, `{"url":"~/vendor.js","debug_id":"","has_code":true}`)
		f.expect(f.call(admin, "DELETE", fmt.Sprint("/api/v1/projects/2/source-maps/", row.ID), ""), 404, "not_found")
		f.expect(f.call(admin, "DELETE", fmt.Sprint("/api/v1/projects/1/source-maps/", row.ID), ""), 204, "")
	}
	equal(t, "room after deleting all, and the other project's", []bool{f.uploads(1).Bytes == 0, f.uploads(2).Bytes > 0}, []bool{true, true})
}
