package control

import (
	"regexp"
	"testing"

	"github.com/plimsoll/plimsoll/internal/control/storetest"
)

func TestFirstStartGeneratesCredentialsOnce(t *testing.T) {
	store := openAt(t, storetest.Location(t))
	made := must(store.Bootstrap(t.Context(), "", ""))
	if !made.FirstStart || !regexp.MustCompile(`^plk_[a-zA-Z0-9]{40} plt_[a-zA-Z0-9]{40}$`).MatchString(made.IngestKey+" "+made.AdminToken) {
		t.Fatalf("made %+v", made)
	}
	if again := must(store.Bootstrap(t.Context(), "", "")); again != (Credentials{}) {
		t.Errorf("a second start made %+v", again)
	}
	must(store.Bootstrap(t.Context(), "key", "admin"))

	_, project, _ := store.IngestKey(made.IngestKey)
	if project.ID != 1 || project.Retention != (Retention{30, 14, 30, 365, 30, false, 400, 365, 90}) || project.Limits != (Limits{0, 50, 4, 0, 1_000_000}) {
		t.Errorf("the key's project is %+v", project)
	}
	if token, _ := store.Authenticate(made.AdminToken); !token.IsOrganisationAdmin() || !token.Sees(project) {
		t.Errorf("the token is %+v", token)
	}
	_, _, tokenWrites := store.IngestKey(made.AdminToken)
	_, keyReads := store.Authenticate(made.IngestKey)
	if tokenWrites || keyReads {
		t.Errorf("the token writes: %t; the key reads: %t", tokenWrites, keyReads)
	}
}

func TestBadPresetsChangeNothing(t *testing.T) {
	store := openAt(t, storetest.Location(t))
	refused := func(key, token, cause string) {
		t.Helper()
		_, err := store.Bootstrap(t.Context(), key, token)
		wantError(t, err, cause)
	}
	refused("a-b", "", "PLIMSOLL_INGEST_KEY may hold only")
	refused("", "token\n", "PLIMSOLL_ADMIN_TOKEN may hold only")
	refused("same", "same", "must differ")
	if made := must(store.Bootstrap(t.Context(), "k", "t")); made != (Credentials{true, "k", "t"}) {
		t.Errorf("made %+v", made)
	}
	refused("new", "k", "known as a key")
	if _, _, found := store.IngestKey("k"); !found {
		t.Error("a refused start replaced the key")
	}
}

func TestLaterPresets(t *testing.T) {
	store := openAt(t, storetest.Location(t))
	start := func(preset, wantActive string) {
		t.Helper()
		key, token := "key_"+preset, "token_"+preset
		if preset == "" {
			key, token = "", ""
		}
		must(store.Bootstrap(t.Context(), key, token))
		for _, name := range []string{"a", "b", "c"} {
			_, _, keyWorks := store.IngestKey("key_" + name)
			_, tokenWorks := store.Authenticate("token_" + name)
			if want := name == wantActive; keyWorks != want || tokenWorks != want {
				t.Errorf("started with %q: key %s works: %t, its token: %t", preset, name, keyWorks, tokenWorks)
			}
		}
	}
	start("a", "a")
	start("a", "a")
	start("", "a")
	start("b", "b")
	start("a", "a") // a rolled-back configuration

	key, project, _ := store.IngestKey("key_a")
	token, _ := store.Authenticate("token_a")
	_, _, err := store.CreateToken(t.Context(), "spare", token.Grant)
	check(err)
	must(store.RevokeKey(t.Context(), project, key))
	must(store.RevokeToken(t.Context(), token.Owner, token.ID))
	start("a", "")
	start("c", "c")
	start("a", "c")
}
