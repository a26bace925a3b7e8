package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control"
)

// postgresMark is the file that says that the row store is in PostgreSQL, and gives its identity there.
func (f folder) postgresMark() string { return f.path("postgres-identity") }

// markedIdentity is 0 for a folder that has never used PostgreSQL.
func (f folder) markedIdentity() (int64, error) {
	text, err := os.ReadFile(f.postgresMark())
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 { // a crash may come between making it and writing it
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	identity, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is damaged: %w", f.postgresMark(), err)
	}
	return identity, nil
}

func (f folder) mark(identity int64) error { return f.writeLine(f.postgresMark(), identity) }

// locateRowStore returns where the row store is, given --database, and the identity that it should have.
func (f folder) locateRowStore(database string) (location string, identity int64, err error) {
	switch identity, err = f.markedIdentity(); {
	case err != nil:
		return "", 0, err
	case database == "" && identity != 0:
		if _, err := os.Stat(f.rowStore()); err == nil {
			return "", 0, fmt.Errorf("the row store's move to PostgreSQL did not finish: give --database to go on, or delete %s to go back", f.postgresMark())
		}
		return "", 0, fmt.Errorf("the row store of %s is in PostgreSQL: give --database", f)
	case database == "":
		return f.rowStore(), 0, nil
	case !control.IsPostgres(database):
		return "", 0, errors.New("--database: expected postgres://user:password@host:5432/database")
	}
	return database, identity, nil
}

// claimRowStore opens the row store for the server.
func (f folder) claimRowStore(ctx context.Context, database string) (*control.Store, error) {
	location, identity, err := f.locateRowStore(database)
	if err != nil {
		return nil, err
	}
	store, err := control.Open(ctx, location)
	if err != nil || database == "" {
		return store, err
	}
	if err = f.settleIn(ctx, store, identity); errors.Is(err, control.ErrOvertaken) { // by a node that started at the same moment
		err = f.settleIn(ctx, store, identity)
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

var errOtherDatabase = errors.New("--database names another row store than this data folder's")

// settleIn ties the folder to a row store in PostgreSQL, and moves its own there. A start after a crash at any point finishes the work.
func (f folder) settleIn(ctx context.Context, store *control.Store, marked int64) error {
	found, err := store.Identity(ctx)
	if err != nil {
		return err
	}
	_, err = os.Stat(f.rowStore())
	hasOwn := !errors.Is(err, fs.ErrNotExist)
	switch {
	case found != 0 && found == marked:
	case found != 0 && hasOwn:
		return fmt.Errorf("both %s and the database of --database hold a row store: name an empty database to move it to, or leave --database out", f.rowStore())
	case marked != 0 && !hasOwn:
		return fmt.Errorf("%w; if that is gone for good, restore a backup, or delete %s", errOtherDatabase, f.postgresMark())
	case found != 0: // a new folder in front of an old database
		return f.mark(found)
	case !hasOwn:
		identity := newIdentity()
		if err := store.Establish(ctx, identity, nil); err != nil {
			return err
		}
		return f.mark(identity)
	default:
		if err := f.moveTo(ctx, store); err != nil {
			return fmt.Errorf("move the row store to PostgreSQL: %w", err)
		}
	}
	// It would keep what is erased from now on.
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Remove(f.rowStore() + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func newIdentity() int64 { return 1 + rand.Int64N(math.MaxInt64) }

// moveTo marks the folder first, so that nothing changes its row store once that may have been copied.
func (f folder) moveTo(ctx context.Context, store *control.Store) error {
	own, err := control.Open(ctx, f.rowStore())
	if err != nil {
		return err
	}
	defer closeLogged(own)
	identity := newIdentity()
	if err := f.mark(identity); err != nil {
		return err
	}
	slog.Info("moving the row store to PostgreSQL")
	if err = store.Establish(ctx, identity, own); err != nil {
		if found, unknown := store.Identity(context.WithoutCancel(ctx)); unknown == nil && found == 0 {
			err = errors.Join(err, os.Remove(f.postgresMark()))
		}
	}
	return err
}

// openRowStore opens the row store of a folder that has one, beside any server.
func (f folder) openRowStore(ctx context.Context, database string) (*control.Store, error) {
	location, identity, err := f.locateRowStore(database)
	if err != nil {
		return nil, err
	}
	if identity == 0 { // it has yet to move, whatever the settings say
		location = f.rowStore()
		if _, err := os.Stat(location); err != nil {
			return nil, fmt.Errorf("give the server's --data or --config, and run this as its user: %w", err)
		}
	}
	store, err := control.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	if found, err := store.Identity(ctx); err != nil || found != identity {
		return nil, errors.Join(errOtherDatabase, err, store.Close())
	}
	return store, nil
}
