package sourcemaps

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/plimsoll/plimsoll/internal/control"
)

// entry is a file of a bundle, as its manifest describes it.
type entry struct {
	URL, Type string
	Headers   map[string]string

	file   *zip.File
	digest string // once it is stored
	paired bool
}

func (e *entry) isMap() bool { return e.Type == "source_map" }

func (e *entry) header(names ...string) string {
	for name, value := range e.Headers {
		if slices.Contains(names, strings.ToLower(name)) {
			return value
		}
	}
	return ""
}

func (e *entry) debugID() string { return canonicalID(e.header("debug-id", "debug_id")) }

// canonicalID returns the one spelling of a debug id, or nothing if it is none.
func canonicalID(id string) string {
	digits, err := hex.DecodeString(strings.ReplaceAll(id, "-", ""))
	if err != nil || len(digits) != 16 {
		return ""
	}
	return fmt.Sprintf("%x-%x-%x-%x-%x", digits[:4], digits[4:6], digits[6:8], digits[8:10], digits[10:])
}

func invalid(format string, args ...any) error {
	return control.InvalidError(fmt.Sprintf(format, args...))
}

// unpacker pairs each built file of a bundle with its map. It keeps nothing else.
type unpacker struct {
	control.SourceContents
	mapsByURL, mapsByID map[string]*entry
	encoder             *zstd.Encoder
	storedBytes         int
}

// unpack reads the ZIP archive that sentry-cli makes. Whatever is wrong with it is a control.InvalidError.
func unpack(bundle []byte) (control.SourceContents, error) {
	entries, err := readManifest(bundle)
	if err != nil {
		return control.SourceContents{}, err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	if err != nil {
		return control.SourceContents{}, err
	}
	u := unpacker{mapsByURL: map[string]*entry{}, mapsByID: map[string]*entry{}, encoder: encoder}
	u.Files = map[string][]byte{}
	var scripts, sourceMaps []*entry
	for _, e := range entries {
		if !e.isMap() {
			scripts = append(scripts, e)
			continue
		}
		sourceMaps = append(sourceMaps, e)
		u.mapsByURL[e.URL], u.mapsByID[e.debugID()] = e, e
	}
	delete(u.mapsByID, "")
	for _, e := range scripts {
		if err := u.addScript(e); err != nil {
			return control.SourceContents{}, err
		}
	}
	err = u.addLoneMaps(sourceMaps)
	return u.SourceContents, err
}

func (u *unpacker) addScript(e *entry) error {
	code, err := inflate(e.file)
	if err != nil {
		return err
	}
	script := control.SourceScript{URL: e.URL, DebugID: e.debugID()}
	reference := cmp.Or(e.header("sourcemap", "x-sourcemap"), mapReference(code))
	inline, isInline := inlineMap(reference)
	its := cmp.Or(u.mapsByID[script.DebugID], u.mapsByURL[resolve(e.URL, reference)], u.mapsByURL[e.URL+".map"])
	switch {
	case its != nil:
		script.DebugID, its.paired = cmp.Or(script.DebugID, its.debugID()), true
		script.Map, err = u.storeEntry(its)
	case isInline:
		script.Map, err = u.store(inline)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	script.Code, err = u.store(code)
	u.Scripts = append(u.Scripts, script)
	return err
}

// addLoneMaps adds the maps that came without their code.
func (u *unpacker) addLoneMaps(sourceMaps []*entry) error {
	taken := map[string]bool{}
	for _, script := range u.Scripts {
		taken[script.URL] = true
	}
	for _, e := range sourceMaps {
		address := strings.TrimSuffix(e.URL, ".map")
		if e.paired || taken[address] {
			continue
		}
		digest, err := u.storeEntry(e)
		if err != nil {
			return err
		}
		taken[address] = true
		u.Scripts = append(u.Scripts, control.SourceScript{URL: address, DebugID: e.debugID(), Map: digest})
	}
	return nil
}

func (u *unpacker) storeEntry(e *entry) (string, error) {
	if e.digest != "" {
		return e.digest, nil
	}
	text, err := inflate(e.file)
	if err == nil {
		e.digest, err = u.store(text)
	}
	return e.digest, err
}

func (u *unpacker) store(text []byte) (digest string, err error) {
	digest = fmt.Sprintf("%x", sha256.Sum256(text))
	if u.Files[digest] == nil {
		u.Files[digest] = bytes.Clone(u.encoder.EncodeAll(text, nil)) // without its spare capacity
		u.storedBytes += len(u.Files[digest])
	}
	if u.storedBytes > 2*maxBundleBytes {
		return "", invalid("the bundle's files take more than %d MiB compressed", 2*maxBundleBytes>>20)
	}
	return digest, nil
}

// readManifest returns the entries in order of name, each with a URL of its own.
func readManifest(bundle []byte) ([]*entry, error) {
	files, err := listFiles(bundle)
	if err != nil {
		return nil, err
	}
	described := files["manifest.json"]
	if described == nil || described.UncompressedSize64 > maxManifestBytes {
		return nil, invalid("the bundle needs a manifest.json of at most %d MiB", maxManifestBytes>>20)
	}
	text, err := inflate(described)
	if err != nil {
		return nil, err
	}
	var manifest struct{ Files map[string]*entry }
	if err := json.Unmarshal(text, &manifest); err != nil {
		return nil, invalid("the bundle's manifest.json cannot be read: %v", err)
	}
	var entries []*entry
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(manifest.Files)) {
		e := manifest.Files[name]
		if e == nil || files[name] == nil {
			return nil, invalid("the bundle lacks %.200q, which its manifest names", name)
		}
		e.file, e.URL = files[name], cmp.Or(e.URL, name)
		if !isLabel(e.URL, maxURLBytes) {
			return nil, invalid("the URL %.200q must be text of at most %d bytes", e.URL, maxURLBytes)
		}
		if !seen[e.URL] {
			entries, seen[e.URL] = append(entries, e), true
		}
	}
	return entries, nil
}

// listFiles refuses a bomb by the sizes that it declares, before anything is inflated. No file is read past its own.
func listFiles(bundle []byte) (map[string]*zip.File, error) {
	// Listing takes memory for each of the directory's records, whatever number the archive claims to have.
	if bytes.Count(bundle, []byte("PK\x01\x02")) > maxBundleFiles {
		return nil, invalid("a bundle may have %d files; upload them in parts", maxBundleFiles)
	}
	archive, err := zip.NewReader(bytes.NewReader(bundle), int64(len(bundle)))
	if err != nil {
		return nil, invalid("the bundle is not a ZIP archive: %v", err)
	}
	files := map[string]*zip.File{}
	room := min(freeUnpackedSize+maxInflation*uint64(len(bundle)), maxUnpackedBytes)
	for _, file := range archive.File {
		if file.UncompressedSize64 > maxFileBytes {
			return nil, invalid("%.200q is larger than %d MiB, the limit of a file", file.Name, maxFileBytes>>20)
		}
		if file.UncompressedSize64 > room {
			return nil, invalid("the bundle unpacks to more than %d times its size, or to more than %d GiB", maxInflation, maxUnpackedBytes>>30)
		}
		files[file.Name], room = file, room-file.UncompressedSize64
	}
	return files, nil
}

func inflate(file *zip.File) ([]byte, error) {
	text := bytes.NewBuffer(make([]byte, 0, file.UncompressedSize64+bytes.MinRead))
	reader, err := file.Open()
	if err == nil {
		_, err = io.Copy(text, reader) // which checks its size and its CRC
	}
	if err != nil {
		return nil, invalid("%.200q in the bundle is damaged: %v", file.Name, err)
	}
	return text.Bytes(), nil
}

// mapReference returns what the last sourceMappingURL comment names.
func mapReference(code []byte) string {
	const comment = "# sourceMappingURL="
	at := bytes.LastIndex(code, []byte(comment))
	if at < 0 {
		return ""
	}
	line, _, _ := bytes.Cut(code[at+len(comment):], []byte("\n"))
	return string(bytes.TrimSpace(line))
}

func inlineMap(reference string) ([]byte, bool) {
	kind, encoded, isBase64 := strings.Cut(reference, ";base64,")
	if !isBase64 || !strings.HasPrefix(kind, "data:") {
		return nil, false
	}
	text, err := base64.StdEncoding.DecodeString(encoded)
	return text, err == nil
}

// resolve follows a reference from a URL of a bundle, in which ~ stands for any scheme and host.
func resolve(from, reference string) string {
	const anywhere = "any://where"
	if rest, found := strings.CutPrefix(from, "~"); found {
		from = anywhere + rest
	}
	base, err := url.Parse(from)
	if err != nil || strings.HasPrefix(reference, "~/") {
		return reference
	}
	resolved, err := base.Parse(reference)
	if err != nil {
		return reference
	}
	return strings.Replace(resolved.Scheme+"://"+resolved.Host, anywhere, "~", 1) + resolved.Path
}
