package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/plimsoll/plimsoll/internal/accounts"
	"github.com/plimsoll/plimsoll/internal/control"
)

// Recover returns a one-time link that sets the password of the account with this address, whether or not a server is
// using the data folder. Unless adminOf is 0, it also makes the account an admin of that organisation, or creates it.
func Recover(ctx context.Context, data, database, email string, adminOf int64) (string, error) {
	f, err := findFolder(data)
	if err != nil {
		return "", err
	}
	store, err := f.openRowStore(ctx, database)
	if err != nil {
		return "", err
	}
	defer closeLogged(store)
	link, err := store.CreateRecoveryLink(ctx, email, control.OrganisationID(adminOf))
	if errors.Is(err, control.ErrNotFound) {
		return "", fmt.Errorf("no account has the address %s; with --admin, the link creates it", email)
	}
	if err != nil {
		return "", err
	}
	// The secret works at any of the server's addresses, so a folder that has not noted one is no obstacle.
	origin, _ := os.ReadFile(f.origin())
	return accounts.LinkURL(cmp.Or(strings.TrimSpace(string(origin)), "http://127.0.0.1:4318"), link), nil
}
