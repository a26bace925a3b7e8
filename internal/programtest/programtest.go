// Package programtest helps tests to run servers that are installed on the system.
package programtest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"testing"
)

// Find returns the path of the first of some programs that is installed. If none is, the test is Lacking it.
func Find(t testing.TB, what string, programs ...string) string {
	t.Helper()
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	Lacking(t, what)
	return ""
}

// Lacking skips a test that needs a program which is not installed. In CI it fails.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(what, "is not installed")
	}
	t.Skip(what, "is not installed")
}

// FreePorts are below those that the kernel hands out, so that no connection takes one before the server does.
func FreePorts(count int) (ports []int) {
	for port := 10000 + rand.IntN(20000); len(ports) < count; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			ports = append(ports, port)
		}
	}
	return ports
}
