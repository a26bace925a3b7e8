package redact

import (
	"strings"
	"testing"
)

func TestCode(t *testing.T) {
	// What is between « and » is masked.
	for _, line := range []string{
		`login(user=name, password=password)`,
		`  token: session.token,`,
		`def connect(host, password: str, api_key=None):`,
		`url = f"/a?token={token}&secret=%s"`,
		`headers["Authorization"] = "Bearer " + token`,
		"headers: { Authorization: `Bearer ${token}` },",
		`$dsn = "host=db;password=$password";`,
		`secret=settings.SECRET_KEY_2`,
		`PASSWORD = "«hunter2»"`,
		`password: '«$ecr3t»',`,
		`password = "«{unclosed»"`,
		`headers["Authorization"] = "Bearer «abc123def456»"`,
		`connect("host=db password=«hunter2» user=app", token=token)`,
		`open("postgres://app:«hunter2»@db/shop")`,
		`export API_KEY=«f3A9c1D7e5B2a8C4d6E0»`,
	} {
		want := line
		if before, rest, found := strings.Cut(line, "«"); found {
			secret, after, _ := strings.Cut(rest, "»")
			line, want = before+secret+after, before+Mask+after
		}
		if got := Code([]byte(line), new([]byte)); string(got) != want {
			t.Errorf("%s became %s", line, got)
		}
	}
}
