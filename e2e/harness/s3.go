package harness

import (
	"testing"

	"github.com/plimsoll/plimsoll/internal/bucket/buckettest"
)

// S3 is a real S3 server of one test's own. Plimsoll reaches it through Proxy, which makes its outages.
type S3 struct {
	*buckettest.Server
	Proxy *Proxy
}

// StartS3 skips the test if SeaweedFS is not installed, unless CI is true.
func StartS3(t *testing.T) *S3 {
	t.Helper()
	server := buckettest.Start(t)
	return &S3{server, NewProxy(t, server.Address)}
}

// URL returns the s3:// address of a prefix.
func (s *S3) URL(prefix string) string { return "s3://" + buckettest.Name + "/" + prefix }

// Flags returns those of a bucket.Access whose names begin with group, such as "--s3-".
func (s *S3) Flags(group string) []string {
	return []string{
		group + "endpoint=http://" + s.Proxy.Address(), group + "region=" + buckettest.Region,
		group + "access-key=" + buckettest.AccessKey, group + "secret-key=" + buckettest.SecretKey,
	}
}

// TierArgs returns the flags of a server that moves what is older than age to a prefix.
func (s *S3) TierArgs(prefix, age string) []string {
	return append(s.Flags("--s3-"), "--s3-bucket="+s.URL(prefix), "--s3-after="+age)
}
