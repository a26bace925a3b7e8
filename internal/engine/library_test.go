package engine

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	RunIfChild()
	os.Exit(m.Run())
}

func TestUnpackVerifiesFirst(t *testing.T) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	err := files.WriteHeader(&tar.Header{Name: "package/" + libraryName, Size: 6})
	_, writeErr := io.WriteString(files, "engine")
	archive, target := filepath.Join(t.TempDir(), "engine.tgz"), filepath.Join(t.TempDir(), libraryName)
	if err := errors.Join(err, writeErr, files.Close(), zipped.Close(), os.WriteFile(archive, packed.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}

	if err := unpack(archive, "sha512-other", target); err == nil || isFile(target) {
		t.Errorf("a wrong checksum gave %v", err)
	}
	sum := sha512.Sum512(packed.Bytes())
	err = unpack(archive, "sha512-"+base64.StdEncoding.EncodeToString(sum[:]), target)
	if library, _ := os.ReadFile(target); err != nil || string(library) != "engine" {
		t.Errorf("unpacked %q, %v", library, err)
	}
}

func TestALibraryThatIsNotTheEngineFailsInOneLine(t *testing.T) {
	library := filepath.Join(t.TempDir(), libraryName)
	if err := os.WriteFile(library, []byte("not a library"), 0o600); err != nil {
		t.Fatal(err)
	}
	e, err := New(Config{Library: library, Dir: t.TempDir()})
	if err == nil {
		err = e.Run(t.Context())
	}
	if err == nil || !strings.Contains(err.Error(), "did not start: load the engine") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
}
