// Package harness runs the real plimsoll binary for end-to-end tests, on Linux.
// A method that cannot do its job fails the test, unless it returns an error.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

// Patience bounds every wait. It is generous, since only a failing test uses it up.
const Patience = 45 * time.Second

// Suite is the built binary, and the one server that tests share.
type Suite struct {
	dir, binary string

	makeTables  sync.Once
	startShared sync.Once
	shared      *server
	cleanups    []func()
}

// Build compiles the product at root, the repository's top folder.
func Build(root string) (*Suite, error) {
	dir, err := os.MkdirTemp("", "plimsoll-e2e-")
	if err != nil {
		return nil, err
	}
	s := &Suite{dir: dir, binary: filepath.Join(dir, "plimsoll")}
	build := exec.Command("go", "build", "-o", s.binary, "./cmd/plimsoll")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		s.Close()
		return nil, fmt.Errorf("build plimsoll: %w\n%s", err, output)
	}
	return s, nil
}

// Close ends the shared server and removes the suite's files.
func (s *Suite) Close() {
	if s.shared != nil {
		s.shared.destroy()
	}
	for _, end := range slices.Backward(s.cleanups) {
		end()
	}
	_ = os.RemoveAll(s.dir)
}

// NewProject returns an empty project on the shared server, whose host is not on UTC.
func (s *Suite) NewProject(t *testing.T) *Project {
	t.Helper()
	s.startShared.Do(func() {
		options := Options{Data: filepath.Join(s.dir, "data"), Args: []string{"--outbound-allow", "127.0.0.1"}, Env: []string{"TZ=Asia/Tokyo"}}
		options.Args = append(elsewhere(lasting{t, s}, options), options.Args...)
		s.shared = &server{suite: s, options: options}
		s.shared.start(t)
	})
	s.shared.logOnFailure(t)
	return s.shared.firstProject(t).NewProject(t.Name())
}

// Wait polls until done holds.
func Wait(t *testing.T, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(pause+pause/4, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v in vain for %s", Patience, what)
		}
		time.Sleep(pause)
	}
}

// Check fails the test at once if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
