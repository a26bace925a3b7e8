package schema

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
)

// The statements are made from declarations that will go on changing. A database refuses a build whose
// statements differ from those that it ran, so a change belongs in a new migration.
func TestReleasedMigrationsNeverChange(t *testing.T) {
	for i, want := range []string{
		"6f67c204999e6da497d0e2be37b6fe012b2a48384faf58ca2b5744d2c48e947d",
		"52085401bdd78368d821c8ff2a87362f8847a7b1358fb0f04af1cc06688d7927",
		"e863734d9661bd807996a8e181ab81142d619f90cc3c4830d4c8d8c38724d6eb",
		"d62c1982930ec6f5c2d69f2b148352f7817e4eefbb2cabbbe89e09ce23a2c4ac",
		"f05251b08f31da24e230be6233000d2b82629a2d35698501f2d1ba10331d2460",
		"33c73326e7d0acd6bd07fe6708e26926de34b4b71744ebaf69a4e1fc93a79ffb",
		"cba8366741456b42b9d5d9fc458d199e08fc0e1d80db0f104393a48bb0a9b0a5",
	} {
		statements := strings.Join(Migrations()[i].Statements, ";\n")
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(statements))); got != want {
			t.Errorf("migration %d now has the checksum %s:\n%s", i+1, got, statements)
		}
	}
}
