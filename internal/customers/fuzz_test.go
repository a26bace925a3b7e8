package customers

import (
	"crypto/aes"
	"testing"

	"github.com/plimsoll/plimsoll/internal/control"
)

func FuzzStreamID(f *testing.F) {
	sealing, err := aes.NewCipher(make([]byte, 32))
	if err != nil {
		f.Fatal(err)
	}
	f.Add("globex", uint64(7), "%")
	f.Fuzz(func(t *testing.T, name string, streamID uint64, more string) {
		k := keys{sealing: sealing}
		theirs, ours := k.sealOf(control.Customer{Name: name}), k.sealOf(control.Customer{Name: name + more + "2"})
		sealed := theirs.hide(streamID)
		if got, ok := theirs.open(sealed); !ok || got != streamID {
			t.Errorf("it opens to %d, %t", got, ok)
		}
		for _, text := range []string{sealed, sealed + more, more} {
			if _, ok := ours.open(text); ok {
				t.Errorf("another customer can open %q", text)
			}
		}
	})
}
