package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestEngineRestartsAfterACrash(t *testing.T) {
	t.Parallel()
	app := suite.Start(t, harness.Options{Data: t.TempDir()})
	app.Send(numbered(0, 10)...)
	app.WaitRows(10)
	crashed := app.Engine()
	harness.Check(t, crashed.Kill())
	app.Send(numbered(10, 10)...)
	waitNumbered(t, app.Project, 20)
	if app.Engine().Pid == crashed.Pid {
		t.Error("the engine is the one that was killed")
	}
	contains(t, "the log", app.Process().Stderr.String(), "restarting")
}

func TestNoOrphan(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		for _, ready := range []bool{false, true} {
			t.Run(fmt.Sprintf("%v,ready=%t", signal, ready), func(t *testing.T) {
				app := suite.Start(t, harness.Options{Data: t.TempDir()})
				engine := app.Engine()
				t.Cleanup(func() { _ = engine.Kill() })
				if ready {
					app.WaitReadable()
				}
				if signal == syscall.SIGTERM {
					app.Stop()
					equal(t, "the engine runs after a clean exit", harness.Alive(engine.Pid), false)
					return
				}
				app.Kill()
				harness.Wait(t, "the engine to follow the server", func() bool { return !harness.Alive(engine.Pid) })
			})
		}
	}
}

func TestSIGTERMFinishesRequestsAndEndsTails(t *testing.T) {
	t.Parallel()
	const body = `{"message":"in flight"}`
	app := suite.Start(t, harness.Options{Data: t.TempDir()})
	tail := app.Tail("q=absent")
	connection, err := net.Dial("tcp", strings.TrimPrefix(app.URL(), "http://"))
	harness.Check(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	harness.Check(t, connection.SetDeadline(time.Now().Add(harness.Patience)))
	replies := bufio.NewReader(connection)
	exchange := func(text string) int {
		_, err := io.WriteString(connection, text)
		harness.Check(t, err)
		response, err := http.ReadResponse(replies, nil)
		harness.Check(t, err)
		harness.Check(t, response.Body.Close())
		return response.StatusCode
	}

	// The server asks for the body only once its handler runs.
	head := fmt.Sprintf("POST /ingest/logs HTTP/1.1\r\nHost: plimsoll\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", app.Key, len(body))
	equal(t, "the reply to the head", exchange(head), http.StatusContinue)
	app.Signal(syscall.SIGTERM)
	_, open := tail.Next()
	equal(t, "the tail is open", open, false)
	equal(t, "the reply to the body", exchange(body), http.StatusOK)
	app.Process().Succeed(t)

	app.Restart()
	app.WaitRows(1)
}

func TestIdleServerStaysQuiet(t *testing.T) {
	t.Parallel()
	const (
		watched  = 12 * time.Second // past two rounds of expiry, and the loader's release of its memory
		mostUsed = watched / 20     // of one core; a loop that spins takes twenty times that
	)
	app := suite.Start(t, harness.Options{Args: []string{"--health-every", "8s", "--health-ignore", "disk"}}) // so that all checks run meanwhile
	app.WaitRows(0)
	engine := app.Engine()
	measure := func() (used time.Duration, engineBytes int) {
		for _, content := range filesUnder(t, filepath.Join(app.Data(), "clickhouse")) {
			engineBytes += len(content)
		}
		return harness.CPUTime(t, app.Process().PID()) + harness.CPUTime(t, engine.Pid), engineBytes
	}

	usedBefore, bytesBefore := measure()
	time.Sleep(watched) // the passing of time is what is tested
	used, bytes := measure()
	t.Logf("in %v both processes used %v of CPU, and the engine's folder grew by %d bytes", watched, used-usedBefore, bytes-bytesBefore)
	if used-usedBefore > mostUsed || bytes > bytesBefore {
		t.Errorf("want at most %v, and no growth", mostUsed)
	}
	equal(t, "the server's log", app.Process().Stderr.String(), "")
}
