package control

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/pressly/goose/v3"
)

func firstUser(t testing.TB, store *Store) User {
	link := must(store.CreateSetupLink(t.Context()))
	return must(store.Redeem(t.Context(), link.Secret, Redemption{Email: "owner@example.com", PasswordHash: "owner's"}))
}

func invited(t *testing.T, store *Store, organisation OrganisationID, email string) User {
	link := must(store.Invite(t.Context(), Caller{}, organisation, email, Permit{Role: Viewer}))
	return must(store.Redeem(t.Context(), link.Secret, Redemption{PasswordHash: "an admin may know it"}))
}

func count(store *Store, table string) (n int) {
	check(store.db.QueryRow("SELECT count(*) FROM " + table).Scan(&n))
	return n
}

func TestRowStoreOfTheFirstMigrationOpensWhole(t *testing.T) {
	path := newFile(t)
	db := must(openSQLite(path))
	must(must(goose.NewProvider(goose.DialectSQLite3, db, must(fs.Sub(embedded, "migrations")))).UpTo(t.Context(), 1))
	must(db.Exec(fmt.Sprintf(`
		INSERT INTO migration_checksums VALUES (1, 'c1944a0e82f9a41de7599eebd2a25a3d435e73359079ea074d23526164fea65b');
		INSERT INTO counters VALUES ('organisations', 1), ('projects', 1), ('credentials', 4);
		INSERT INTO organisations VALUES (1, 'default', 1700000000);
		INSERT INTO projects VALUES (1, 1, 'shop', 1700000000, 90, 0, 50, 4, 0);
		INSERT INTO credentials VALUES
			(1, 1, 1, 'key', 'default', x'%x', '', 'null', false, 'active', 1700000000),
			(2, 1, 0, 'token', 'default', x'%x', 'admin', 'null', false, 'active', 1700000000),
			(3, 1, 1, 'token', 'cart', x'%x', 'viewer', '["cart"]', false, 'active', 1700000000),
			(4, 1, 1, 'key', 'old', x'%x', '', 'null', false, 'revoked', 1700000000)`,
		hashOf("key"), hashOf("admin"), hashOf("viewer"), hashOf("revoked"))))
	check(db.Close())

	store := openAt(t, path)
	made := must(store.Bootstrap(t.Context(), "", ""))
	_, project, _ := store.IngestKey("key")
	_, _, revokedWorks := store.IngestKey("revoked")
	admin, viewer := must(store.CallerByToken(t.Context(), "admin")), must(store.CallerByToken(t.Context(), "viewer"))
	got := fmt.Sprintln(made.FirstStart, project.Name, project.Retention, revokedWorks, admin.Grants.Administer(1), viewer.Grants.On(project).Widest())
	if got != "false shop {90 14 30 365 30 false 400 365 90} false true viewer projects=1 services=cart\n" {
		t.Error(got)
	}
	if key, _, _ := store.KeyBySecret("key"); !key.SpendsLLM {
		t.Error("the key of the first start may not spend LLM credentials")
	}
	if !firstUser(t, store).Grants().Administer(1) {
		t.Error("the set-up link made no admin")
	}
}

func TestWhatHasExpiredStopsWorking(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	ctx, owner := t.Context(), firstUser(t, store)
	key, project, _ := store.IngestKey("key")
	session := must(store.StartSession(ctx, owner, "", time.Hour))
	_, token, err := store.CreatePersonalToken(ctx, owner, "script", time.Hour)
	check(err)
	for _, grace := range []time.Duration{time.Hour, 100 * time.Hour} { // the second must not prolong it
		_, _, err = store.RotateKey(ctx, project, key, grace)
		check(err)
	}
	link := must(store.CreateRecoveryLink(ctx, owner.Email, 0))

	for _, step := range []struct {
		seconds int
		want    bool
	}{{3500, true}, {100, false}} {
		for _, table := range []string{"credentials", "user_credentials", "links"} {
			must(store.db.Exec("UPDATE "+table+" SET expires_at = expires_at - $1 WHERE expires_at > 0", step.seconds))
		}
		must(store.Bootstrap(ctx, "key", "admin")) // a restart with the preset, which reads the keys again
		_, _, keyWorks := store.IngestKey("key")
		_, sessionErr := store.CallerBySession(ctx, session)
		_, tokenErr := store.CallerByToken(ctx, token)
		_, linkErr := store.Link(ctx, link.Secret)
		for name, works := range map[string]bool{
			"key": keyWorks, "listed key": len(must(store.Keys(ctx, project))) == 3, "session": sessionErr == nil, "token": tokenErr == nil, "link": linkErr == nil,
		} {
			if works != step.want {
				t.Errorf("%d seconds on, the %s works: %t", step.seconds, name, works)
			}
		}
	}
}

func TestSessionsAreBoundedAndReloadNothing(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	owner, before := firstUser(t, store), store.current.Load()
	var latest string
	for range maxSessions + 2 {
		latest = must(store.StartSession(t.Context(), owner, "", time.Hour))
	}
	must(store.CallerBySession(t.Context(), latest))
	if n := count(store, "user_credentials"); n != maxSessions || store.current.Load() != before {
		t.Errorf("%d sessions; the snapshot stayed: %t", n, store.current.Load() == before)
	}

	check(store.ChangePassword(t.Context(), owner, "changed", ""))
	_, err := store.StartSession(t.Context(), owner, "", time.Hour)
	wantError(t, err, "just been changed")
	_, _, err = store.CreatePersonalToken(t.Context(), owner, "asked for before the change", 0)
	wantError(t, err, "just been changed")
}

func TestAuditLogIsBounded(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	for _, action := range []string{"ancient", "kept"} {
		check(store.Audit(t.Context(), AuditEntry{Action: action}, 1))
	}
	must(store.db.Exec("UPDATE audit_entries SET created_at = 1 WHERE action = 'ancient'"))
	if shown := must(store.AuditLog(t.Context(), 1, 0, 10)); len(shown) != 1 {
		t.Errorf("the log shows %+v", shown)
	}
	must(store.db.Exec(`WITH RECURSIVE n(id) AS (SELECT 3 UNION ALL SELECT id + 1 FROM n WHERE id < $1)
		INSERT INTO audit_entries SELECT id, 1, 0, $2, '', '', 'flood', '', '', true FROM n`, maxAnonymousEntries+100, time.Now().Unix()))
	must(store.db.Exec("UPDATE counters SET last_id = 1000000 WHERE name = 'audit_entries'"))
	check(store.Audit(t.Context(), AuditEntry{Action: "latest", Anonymous: true}, 1))
	if all, wanted := count(store, "audit_entries"), count(store, "audit_entries WHERE action IN ('kept', 'latest')"); all != maxAnonymousEntries+1 || wanted != 2 {
		t.Errorf("%d entries, with %d of the two that must stay", all, wanted)
	}
}

func TestLookAlikeAddressIsAnother(t *testing.T) {
	if got := NormalEmail("\u212Aim@Example.com"); got != "\u212Aim@example.com" {
		t.Errorf("got %+q", got)
	}
}

func identityOf(email string, verified bool) Identity {
	return Identity{Issuer: "issuer", Subject: email, Email: email, Verified: verified, Permits: map[OrganisationID][]Permit{1: {{Role: Admin}}}}
}

func TestLinkingGivesAnAdminNothing(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	ctx, owner := t.Context(), firstUser(t, store)
	user := invited(t, store, 1, "user@example.com")
	session := must(store.StartSession(ctx, user, "", time.Hour))
	reset := must(store.CreateResetLink(ctx, SignedIn(owner), 1, user.ID))

	if _, err := store.ApplyIdentity(ctx, identityOf(user.Email, false), owner.ID); !errors.Is(err, ErrUnverifiedEmail) {
		t.Errorf("an address that is not vouched for gave %v", err)
	}
	linked := must(store.ApplyIdentity(ctx, identityOf("USER@example.com", true), 0)).After
	_, sessionErr := store.CallerBySession(ctx, session)
	_, resetErr := store.Link(ctx, reset.Secret)
	if linked.ID != user.ID || linked.PasswordHash != "" || sessionErr == nil || resetErr == nil {
		t.Errorf("linked %+v; the old session gives %v and the reset link %v", linked, sessionErr, resetErr)
	}
	_, err := store.CreateResetLink(ctx, SignedIn(owner), 1, user.ID)
	wantError(t, err, "single sign-on")
}

func TestLinkingGivesTheProviderNothing(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	ctx := t.Context()
	second := must(store.CreateOrganisation(ctx, "second", firstUser(t, store).ID))
	user := invited(t, store, second, "user@example.com")
	if _, err := store.ApplyIdentity(ctx, identityOf(user.Email, true), 0); !errors.Is(err, ErrEmailTaken) {
		t.Errorf("an account of another organisation gave %v", err)
	}
	if both := must(store.ApplyIdentity(ctx, identityOf(user.Email, false), user.ID)).After; len(both.Memberships) != 2 || both.PasswordHash == "" {
		t.Errorf("signed in to the account, linking gave %+v", both)
	}

	must(store.Invite(ctx, Caller{}, second, "new@example.com", Permit{Role: Admin}))
	for range 2 {
		if got := must(store.ApplyIdentity(ctx, identityOf("new@example.com", true), 0)).After; len(got.Memberships) != 1 {
			t.Errorf("another organisation's invitation gave %+v", got.Memberships)
		}
	}
}

func TestUnverifiedAddressGetsOnlyWhatGroupsGive(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	must(store.Invite(t.Context(), Caller{}, 1, "new@example.com", Permit{Role: Admin}))
	identity := identityOf("new@example.com", false)
	identity.Permits[1] = nil
	if _, err := store.ApplyIdentity(t.Context(), identity, 0); !errors.Is(err, ErrNoAccess) {
		t.Errorf("an invitation alone gave %v", err)
	}
	identity.Permits[1] = []Permit{{Role: Viewer}}
	if got := must(store.ApplyIdentity(t.Context(), identity, 0)).After.Membership(1).String(); got != "viewer" {
		t.Errorf("a group gave %s", got)
	}
}

func TestRecoveryTakesAnAccountFromItsLinkedIdentity(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	ctx, claimant := t.Context(), identityOf("owner@example.com", false)
	must(store.ApplyIdentity(ctx, claimant, 0))
	owner := must(store.Redeem(ctx, must(store.CreateRecoveryLink(ctx, claimant.Email, 1)).Secret, Redemption{PasswordHash: "owner's"}))
	if _, err := store.ApplyIdentity(ctx, claimant, 0); !errors.Is(err, ErrUnverifiedEmail) {
		t.Errorf("the earlier identity got %v", err)
	}
	genuine := identityOf(owner.Email, true)
	genuine.Subject = "another"
	if got := must(store.ApplyIdentity(ctx, genuine, 0)).After; got.ID != owner.ID || got.PasswordHash == "" {
		t.Errorf("the owner's identity got %+v", got)
	}
}

func TestWhatTheProviderGaveLapses(t *testing.T) {
	store := bootstrapped(t, storetest.Location(t))
	ctx := t.Context()
	firstUser(t, store)
	local := invited(t, store, 1, "local@example.com")
	must(store.Invite(ctx, Caller{}, 1, "invited@example.com", Permit{Role: Viewer}))
	for email, afterwards := range map[string]Role{local.Email: Viewer, "invited@example.com": "", "grouped@example.com": ""} {
		user := must(store.ApplyIdentity(ctx, identityOf(email, true), local.ID)).After
		_, token, err := store.CreatePersonalToken(ctx, user, "script", 0)
		check(err)
		want := func(when string, role Role) {
			caller, err := store.CallerByToken(ctx, token)
			_, signInErr := store.StartSession(ctx, user, "", time.Hour)
			if got := caller.Grants.Widest().Role; got != role || errors.Is(err, ErrLapsed) != (role == "") || !errors.Is(signInErr, err) {
				t.Errorf("%s, %s is %q with %v, and signs in with %v", when, email, got, err, signInErr)
			}
		}
		must(store.db.Exec("UPDATE users SET vouched_at = vouched_at - 6 * 86400"))
		want("after six days", Admin)
		must(store.db.Exec("UPDATE users SET vouched_at = vouched_at - 86400"))
		want("after a week", afterwards)
		must(store.ApplyIdentity(ctx, identityOf(email, true), 0))
		want("once the provider has answered", Admin)
	}
}

func BenchmarkCallerBySession(b *testing.B) {
	store := must(Open(b.Context(), filepath.Join(b.TempDir(), "control.db")))
	b.Cleanup(func() { check(store.Close()) })
	must(store.Bootstrap(b.Context(), "", ""))
	session := must(store.StartSession(b.Context(), firstUser(b, store), "", time.Hour))
	for b.Loop() {
		must(store.CallerBySession(b.Context(), session))
	}
}
