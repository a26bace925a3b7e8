package clickhousetest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/programtest"
)

const zooKeeperJar = "/usr/share/java/zookeeper.jar"

// StartZooKeeper runs Debian's ZooKeeper until the test ends, and returns the configuration of a host that uses it.
func StartZooKeeper(t testing.TB) string {
	t.Helper()
	java := programtest.Find(t, "Java", "java")
	if _, err := os.Stat(zooKeeperJar); err != nil {
		programtest.Lacking(t, "ZooKeeper")
	}
	dir, port := t.TempDir(), programtest.FreePorts(1)[0]
	settings := fmt.Appendf(nil, "dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\nadmin.enableServer=false\nforceSync=no\npreAllocSize=1024\n", dir, port)
	if err := os.WriteFile(filepath.Join(dir, "zoo.cfg"), settings, 0o600); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), java, "-Xmx128m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", zooKeeperJar,
		"org.apache.zookeeper.server.ZooKeeperServerMain", filepath.Join(dir, "zoo.cfg"))
	server.SysProcAttr = programtest.EndWithParent()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // it has been killed
	for deadline := time.Now().Add(time.Minute); !isServing(port); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("ZooKeeper did not start")
		}
	}
	return fmt.Sprintf("<clickhouse><zookeeper><node><host>127.0.0.1</host><port>%d</port></node></zookeeper></clickhouse>", port)
}

// isServing asks for its statistics, since it listens before it serves.
func isServing(port int) bool {
	connection, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return false
	}
	defer func() { _ = connection.Close() }()
	_ = connection.SetDeadline(time.Now().Add(time.Second))
	var first string
	_, _ = fmt.Fprint(connection, "srvr")
	_, _ = fmt.Fscan(connection, &first)
	return first == "Zookeeper"
}
