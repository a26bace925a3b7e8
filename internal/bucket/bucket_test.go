package bucket_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7/pkg/lifecycle"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/bucket/buckettest"
)

func TestObjectsAndRules(t *testing.T) {
	server, ctx := buckettest.Start(t), t.Context()
	ours := server.Open(t, "a/b")
	check(t, server.Open(t, "a/bc").Put(ctx, "foreign", strings.NewReader("x"), 1))
	check(t, ours.Put(ctx, "known", strings.NewReader("one"), 3))
	check(t, ours.Put(ctx, "gone", strings.NewReader(""), 0))
	check(t, ours.Under("deep").Put(ctx, "unknown", io.MultiReader(bytes.NewBufferString("two")), -1))
	check(t, ours.Delete(ctx, "gone", "never there"))
	check(t, ours.Delete(ctx))
	if got, want := server.Objects(t, "a/b"), map[string]string{"known": "one", "deep/unknown": "two"}; !maps.Equal(got, want) {
		t.Errorf("the prefix holds %v, want %v", got, want)
	}
	if _, err := ours.Get(ctx, "gone"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading a deleted object: %v", err)
	}

	ended, end := context.WithCancel(ctx)
	end()
	var cut error
	for _, err := range ours.List(ended, "") {
		cut = err
	}
	if !errors.Is(cut, context.Canceled) {
		t.Errorf("a listing that was cut short ended with %v", cut)
	}

	access := server.Access()
	access.SecretKey = "wrong-secret"
	stranger, err := bucket.Open(ours.String(), access)
	check(t, err)
	if _, err := stranger.Read(ctx, "known"); !errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), access.SecretKey) {
		t.Errorf("reading with a wrong key: %v", err)
	}

	if rules, err := ours.HarmfulRules(ctx); err != nil || len(rules) > 0 {
		t.Errorf("a bucket without rules has %v, %v", rules, err)
	}
	expiring := func(id, prefix, status string) lifecycle.Rule {
		return lifecycle.Rule{ID: id, Status: status, RuleFilter: lifecycle.Filter{Prefix: prefix}, Expiration: lifecycle.Expiration{Days: 30}}
	}
	check(t, server.Client.SetBucketLifecycle(ctx, buckettest.Name, &lifecycle.Configuration{Rules: []lifecycle.Rule{
		expiring("above", "a/", "Enabled"), expiring("beside", "a/bc/", "Enabled"), expiring("off", "a/b/", "Disabled"),
		{ID: "uploads", Status: "Enabled", AbortIncompleteMultipartUpload: lifecycle.AbortIncompleteMultipartUpload{DaysAfterInitiation: 1}},
	}}))
	rules, err := ours.HarmfulRules(ctx)
	if want := []bucket.Rule{{ID: "above", Prefix: "a/", Effect: "deletes objects after 30 days"}}; err != nil || !reflect.DeepEqual(rules, want) {
		t.Errorf("the harmful rules are %v, %v; want %v", rules, err, want)
	}
}

// Open connects to nothing, so no address here is dialled.
func TestSettings(t *testing.T) {
	for _, name := range []string{"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
		t.Setenv(name, "")
	}
	gives := func(address string, access bucket.Access, want string) {
		t.Helper()
		opened, err := bucket.Open(address, access)
		if err == nil && opened.URL("k") != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s with %+v: got %v, %v; want %s", address, access, opened, err, want)
		}
	}
	local := bucket.Access{Endpoint: "http://127.0.0.1:9000/", AccessKey: "id", SecretKey: "hunter2"}
	gives("s3://logs", local, "http://127.0.0.1:9000/logs/k")
	gives("s3://logs/a/b/", local, "http://127.0.0.1:9000/logs/a/b/k")
	gives("s3://logs/a", bucket.Access{Region: "eu-west-1", Role: true}, "https://logs.s3.eu-west-1.amazonaws.com/a/k")
	gives("s3://my.logs", bucket.Access{Region: "eu-west-1", Role: true}, "https://s3.eu-west-1.amazonaws.com/my.logs/k")
	gives("https://logs.example.com", local, "s3://NAME/PREFIX")
	gives("s3://id:hunter2@logs", local, "takes no key")
	gives("s3://Logs", local, "not the name of a bucket")
	gives("s3://logs/a/../b", local, "a prefix is")
	gives("s3://logs/a b/c", local, "a prefix is")
	gives("s3://logs", bucket.Access{Role: true}, "region")
	gives("s3://logs", bucket.Access{Endpoint: "http://id:hunter2@127.0.0.1"}, "a scheme and a host alone")
	gives("s3://logs", bucket.Access{Endpoint: local.Endpoint}, "there is no key")
	gives("s3://logs", bucket.Access{Endpoint: local.Endpoint, SecretKey: "hunter2"}, "need each other")
	gives("s3://logs", bucket.Access{Endpoint: local.Endpoint, AccessKey: "id", Role: true}, "not both")

	t.Setenv("AWS_ACCESS_KEY_ID", "inherited")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "its secret")
	t.Setenv("AWS_SESSION_TOKEN", "its token")
	for access, want := range map[bucket.Access]bucket.Key{
		local:                      {ID: "id", Secret: "hunter2"},
		{Endpoint: local.Endpoint}: {ID: "inherited", Secret: "its secret", Token: "its token"},
	} {
		opened, err := bucket.Open("s3://logs", access)
		check(t, err)
		if key, err := opened.Key(); key != want {
			t.Errorf("the key is %v, %v; want %v", key, err, want)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
