// Package bucket reads and writes the objects under one prefix of an S3 bucket.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/signer"
)

const (
	attempts = 4
	// An upload of unknown size holds one piece in memory, and may have 10,000 of them.
	pieceBytes = 32 << 20
	// Enough for every thread of ClickHouse to keep its connection.
	idleConnections = 128
)

// Bucket is a client for a Location. Keys are relative to its prefix.
type Bucket struct {
	Location
	url         url.URL
	region      string
	credentials *credentials.Credentials
	transport   *http.Transport
	client      *minio.Client
}

// Open checks the address and the settings. It connects when first used.
func Open(address string, access Access) (*Bucket, error) {
	location, err := Parse(address)
	if err != nil {
		return nil, err
	}
	endpoint, region, err := access.service()
	if err != nil {
		return nil, err
	}
	provider, err := access.provider()
	if err != nil {
		return nil, err
	}
	root, _ := access.URL(location) // it fails only as service does
	secure := endpoint.Scheme == "https"
	b := &Bucket{Location: location, url: *root, region: region, credentials: credentials.New(provider)}
	if b.transport, err = minio.DefaultTransport(secure); err != nil {
		return nil, err
	}
	b.transport.MaxIdleConnsPerHost = idleConnections
	b.client, err = minio.New(endpoint.Host, &minio.Options{Creds: b.credentials, Secure: secure, Region: region, Transport: b.transport, MaxRetries: attempts})
	return b, err
}

// Under returns a client for a folder of this one.
func (b *Bucket) Under(folder string) *Bucket {
	under := *b
	under.Prefix += folder + "/"
	under.url.Path += folder + "/"
	return &under
}

// URL returns where an object is over HTTP, in the form that ClickHouse takes.
func (b *Bucket) URL(key string) string { return b.url.String() + key }

// Key is what signs requests. One of a role has a token, and expires.
type Key struct{ ID, Secret, Token string }

// Key returns the current one.
func (b *Bucket) Key() (Key, error) {
	value, err := b.credentials.GetWithContext(b.client.CredContext())
	if err != nil {
		return Key{}, fmt.Errorf("get the key of the environment's role: %w", err)
	}
	return Key{value.AccessKeyID, value.SecretAccessKey, value.SessionToken}, nil
}

// Put stores an object, whole or not at all. Its size is -1 if unknown. A small body is sent again after a failure only if it is an io.Seeker.
func (b *Bucket) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	options := minio.PutObjectOptions{SendContentMd5: true, DisableContentSha256: true}
	if size < 0 {
		options.PartSize = pieceBytes
	}
	_, err := b.client.PutObject(ctx, b.Name, b.Prefix+key, body, size, options)
	return b.failure("write", key, err)
}

// Get returns an object's bytes, or an error that is fs.ErrNotExist.
func (b *Bucket) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	body, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.Name, b.Prefix+key, minio.GetObjectOptions{})
	return body, b.failure("read", key, err)
}

// Read is Get for an object that fits in memory.
func (b *Bucket) Read(ctx context.Context, key string) ([]byte, error) {
	body, err := b.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	content, err := io.ReadAll(body)
	return content, b.failure("read", key, err)
}

// Object is an entry of a listing.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
}

// List yields the objects whose keys begin with prefix, at any depth. An error ends it.
func (b *Bucket) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for found := range b.client.ListObjectsIter(ctx, b.Name, minio.ListObjectsOptions{Prefix: b.Prefix + prefix, Recursive: true}) {
			if found.Err != nil {
				yield(Object{}, b.failure("list", prefix, found.Err))
				return
			}
			if !yield(Object{strings.TrimPrefix(found.Key, b.Prefix), found.Size, found.LastModified}, nil) {
				return
			}
		}
		if ctx.Err() != nil { // at which the library stops as if there were no more
			yield(Object{}, ctx.Err())
		}
	}
}

// Delete removes objects. One that does not exist is no error.
func (b *Bucket) Delete(ctx context.Context, keys ...string) error {
	objects := make([]minio.ObjectInfo, len(keys))
	for i, key := range keys {
		objects[i].Key = b.Prefix + key
	}
	results, err := b.client.RemoveObjectsWithIter(ctx, b.Name, slices.Values(objects), minio.RemoveObjectsOptions{})
	if err != nil {
		return b.failure("delete from", "", err)
	}
	for result := range results {
		if err := b.failure("delete from", "", result.Err); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return ctx.Err()
}

// AbortUploads ends the uploads in pieces that are unfinished and abandoned, and deletes their pieces.
func (b *Bucket) AbortUploads(ctx context.Context, abandoned func(key string) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for upload := range b.client.ListIncompleteUploads(ctx, b.Name, b.Prefix, true) {
		key, err := strings.TrimPrefix(upload.Key, b.Prefix), upload.Err
		if err == nil && abandoned(key) {
			err = minio.Core{Client: b.client}.AbortMultipartUpload(ctx, b.Name, upload.Key, upload.UploadID)
		}
		if err != nil {
			return b.failure("abort uploads to", key, err)
		}
	}
	return ctx.Err()
}

// Relay sends another client's request about an object, under this bucket's key. It changes the request.
func (b *Bucket) Relay(request *http.Request, key string) (*http.Response, error) {
	signing, err := b.Key()
	if err != nil {
		return nil, err
	}
	target := b.url
	target.Path, target.RawQuery = target.Path+key, request.URL.RawQuery
	request.URL, request.Host = &target, ""
	request.Header.Del("Authorization")
	request.Header.Set("X-Amz-Content-Sha256", cmp.Or(request.Header.Get("X-Amz-Content-Sha256"), "UNSIGNED-PAYLOAD"))
	return b.transport.RoundTrip(signer.SignV4(*request, signing.ID, signing.Secret, signing.Token, b.region))
}

// failure names what failed, and makes a missing object fs.ErrNotExist and a refusal fs.ErrPermission.
func (b *Bucket) failure(verb, key string, err error) error {
	if err == nil {
		return nil
	}
	switch refusal := minio.ToErrorResponse(err); {
	case refusal.Code == minio.NoSuchKey:
		err = fs.ErrNotExist
	case refusal.StatusCode == http.StatusNotImplemented:
		err = errors.ErrUnsupported
	case refusal.StatusCode == http.StatusForbidden:
		err = fmt.Errorf("%w (%s)", fs.ErrPermission, refusal.Code)
	}
	return fmt.Errorf("%s s3://%s/%s%s: %w", verb, b.Name, b.Prefix, key, err)
}
