package decimal

import "testing"

func TestScaled(t *testing.T) {
	for _, c := range []struct {
		text        string
		power       int
		want        uint64
		fits, whole bool
	}{
		{"0.000", 9, 0, true, true},
		{"0", 97, 0, true, true},
		{"-12.50e1", 0, 125, true, true},
		{"0.019", 2, 1, true, false},
		{"1e-9", 0, 0, true, false},
		{"1741082400.1234567891234", 9, 1741082400123456789, true, false},
		{"18446744073709551615", 0, 18446744073709551615, true, true},
		{"18446744073709551616", 0, 0, false, true},
		{"1e999999999", 0, 0, false, true},
	} {
		n, ok := Parse([]byte(c.text))
		if got, fits := n.Scaled(c.power); !ok || got != c.want || fits != c.fits || n.IsWhole() != c.whole {
			t.Errorf("%s: read %t, scaled to %d, fits %t, whole %t", c.text, ok, got, fits, n.IsWhole())
		}
	}
}

func TestParseRefusesOtherText(t *testing.T) {
	for _, text := range []string{"", "-", ".", "e5", "1e", "1.2.3", "2025-03-04", "0x10", "1e99999999999"} {
		if _, ok := Parse([]byte(text)); ok {
			t.Errorf("%q was read", text)
		}
	}
}
