// Package buckettest gives a test a real S3 server, SeaweedFS, on loopback.
package buckettest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/programtest"
)

// The server's one bucket, and the key to it.
const (
	Name      = "plimsoll"
	Region    = "us-east-1"
	AccessKey = "test-access-key"
	SecretKey = "test-secret-of-the-bucket"
)

const patience = 45 * time.Second

// Server stops when its test ends.
type Server struct {
	// Address is the host and port of S3.
	Address string
	// Client may do anything, such as set lifecycle rules.
	Client *minio.Client
}

// Start takes 16 seconds, nearly all of them idle. Without the program weed it skips the test, unless CI is true.
func Start(t testing.TB) *Server {
	t.Helper()
	program, dir, ports := programtest.Find(t, "SeaweedFS's weed", "weed"), t.TempDir(), programtest.FreePorts(8)
	command := exec.Command(program, "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-s3.port.iceberg=0", "-volume.max=100", "-volume.minFreeSpace=0", "-master.volumeSizeLimitMB=256", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock")
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		command.Args = append(command.Args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
		t.Cleanup(func() { _ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, ports[2*i+1])) }) // which no flag moves
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	check(t, err)
	command.Dir, command.Stderr, command.SysProcAttr = dir, log, programtest.EndWithParent()
	command.Env = []string{"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "HOME=" + dir, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}
	check(t, command.Start())
	t.Cleanup(func() { _, _, _ = command.Process.Kill(), command.Wait(), log.Close() })

	s := &Server{Address: fmt.Sprint("127.0.0.1:", ports[0])}
	s.Client, err = minio.New(s.Address, &minio.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: Region, MaxRetries: 1})
	check(t, err)
	write := func() error {
		_, err := s.Client.PutObject(t.Context(), Name, "ready", strings.NewReader("1"), 1, minio.PutObjectOptions{})
		return err
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		_ = s.Client.MakeBucket(t.Context(), Name, minio.MakeBucketOptions{}) // the write tells whether it exists
		if err = write(); err == nil {
			check(t, write()) // once it has a volume, SeaweedFS holds back writes until it is 15 seconds old
			check(t, s.Client.RemoveObject(t.Context(), Name, "ready", minio.RemoveObjectOptions{}))
			return s
		}
		if time.Now().After(deadline) {
			printed, _ := os.ReadFile(log.Name())
			t.Fatalf("SeaweedFS did not start: %v\n%s", err, printed[max(0, len(printed)-2000):])
		}
	}
}

// Access returns the settings that reach the server.
func (s *Server) Access() bucket.Access {
	return bucket.Access{Endpoint: "http://" + s.Address, Region: Region, AccessKey: AccessKey, SecretKey: SecretKey}
}

// Open returns a client for a prefix of the bucket.
func (s *Server) Open(t testing.TB, prefix string) *bucket.Bucket {
	t.Helper()
	opened, err := bucket.Open("s3://"+Name+"/"+prefix, s.Access())
	check(t, err)
	return opened
}

// Objects returns the content of each object under a prefix.
func (s *Server) Objects(t testing.TB, prefix string) map[string]string {
	t.Helper()
	opened, objects := s.Open(t, prefix), map[string]string{}
	for object, err := range opened.List(t.Context(), "") {
		check(t, err)
		content, err := opened.Read(t.Context(), object.Key)
		if errors.Is(err, fs.ErrNotExist) { // it has just been deleted
			continue
		}
		check(t, err)
		objects[object.Key] = string(content)
	}
	return objects
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
