package tiers

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// ownerKey is the object that says which server may write and delete in its folder.
const ownerKey = "owner"

// owner ties a data folder to a folder of the bucket. Servers that share a prefix get different ones. Copies of one
// data folder have the same, so each start and each new part leave a new claim, and only the folder that made the last may write.
type owner struct {
	Bucket string `json:"bucket"` // as it was last given, for messages
	Folder string `json:"folder"`
	// Claims is the last one written, and while it is being replaced the next too.
	Claims []string `json:"claims"`
	// Inode is that of the pointers' folder when it last claimed. A copy has another.
	Inode uint64 `json:"inode"`

	path, pointers string
	inode          uint64
	takeOver       string      // a claim of another that the operator says to replace
	current        atomic.Bool // the claim is newer than this start, and than every part
}

func readOwner(path string) (*owner, error) {
	o := &owner{}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, o)
	}
	if err := ignoreMissing(err); err != nil {
		return o, fmt.Errorf("read %s: %w", path, err)
	}
	return o, nil
}

func openOwner(path, pointers, address, takeOver string) (*owner, error) {
	o, err := readOwner(path)
	info, failure := os.Stat(pointers)
	holds, unlisted := hasPointers(pointers)
	if err := errors.Join(err, failure, unlisted); err != nil {
		return nil, err
	}
	o.path, o.pointers, o.takeOver, o.inode = path, pointers, takeOver, info.Sys().(*syscall.Stat_t).Ino
	switch {
	case holds && o.Folder == "":
		return nil, fmt.Errorf("parts are in the bucket, but %s, which says where, is gone: restore it, or write {\"folder\":\"NAME\"} there", path)
	case !holds && (o.Inode != o.inode || o.Bucket != address):
		o.Bucket, o.Folder, o.Claims, o.Inode = address, strings.ToLower(rand.Text()[:12]), nil, o.inode
	}
	return o, nil
}

var (
	errWrongBucket = errors.New("it does not hold this server's parts")
	errReadOnly    = errors.New("it can be read but not claimed")
)

// takenError says that a claim is not this data folder's own.
type takenError struct{ claim string }

func (takenError) Error() string { return "another copy of this data folder uses the same objects" }

// check returns nil if this server may use the folder, and renews the claim if that is due.
func (o *owner) check(ctx context.Context, folder *bucket.Bucket, address string) error {
	text, err := folder.Read(ctx, ownerKey)
	found := string(text)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := o.checkUnclaimed(ctx, folder); err != nil {
			return err
		}
		if found = "unclaimed"; o.Inode != o.inode && found != o.takeOver {
			return takenError{found}
		}
	case err != nil:
		return err
	case o.takeOver != "" && found == o.takeOver:
	case o.Inode != o.inode || !slices.Contains(o.Claims, found):
		return takenError{found}
	case o.current.Load():
		return nil
	}
	o.current.Store(true)
	if err := o.claim(ctx, folder, address, found); err != nil {
		o.current.Store(false)
		return fmt.Errorf("%w: %w", errReadOnly, err)
	}
	return nil
}

func (o *owner) claim(ctx context.Context, folder *bucket.Bucket, address, found string) error {
	next := rand.Text()[:12]
	if len(o.Claims) == 2 && o.Claims[0] == found { // a write that timed out may still arrive
		next = o.Claims[1]
	}
	o.Bucket, o.Inode, o.Claims = address, o.inode, []string{found, next}
	if err := o.save(); err != nil {
		return err
	}
	if err := folder.Put(ctx, ownerKey, strings.NewReader(next), int64(len(next))); err != nil {
		return err
	}
	o.Claims = []string{next}
	return o.save()
}

// checkUnclaimed tells a new folder, or one that has lost only its claim, from the wrong bucket.
func (o *owner) checkUnclaimed(ctx context.Context, folder *bucket.Bucket) error {
	for _, err := range folder.List(ctx, "") {
		return err
	}
	holds, err := hasPointers(o.pointers)
	if holds {
		return errWrongBucket
	}
	return err
}

func (o *owner) save() error {
	text, _ := json.Marshal(o) // it has only texts and a number
	return spool.WriteFile(o.path, append(text, '\n'))
}
