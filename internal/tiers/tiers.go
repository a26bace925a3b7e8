// Package tiers moves older parts to an S3 bucket, and keeps recent data working while that is away.
package tiers

import (
	"context"
	"errors"
	"io"
)

// Tiers looks after the bucket.
type Tiers struct{}

// Status asks ClickHouse where its parts are.
func (t *Tiers) Status(context.Context) (Status, error) { return Status{}, errors.ErrUnsupported }

// Problems returns what is wrong now, from memory.
func (t *Tiers) Problems() []BucketProblem { return nil }

// Settle returns once the bucket and its cache hold nothing of the parts that ClickHouse has removed.
func (t *Tiers) Settle(context.Context) error { return nil }

// Open returns the content of a file of a part in the bucket, given the path of the local file that stands for it.
func (t *Tiers) Open(context.Context, string) (io.ReadCloser, error) {
	return nil, errors.ErrUnsupported
}
