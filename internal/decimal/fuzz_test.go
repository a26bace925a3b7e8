package decimal

import (
	"encoding/json"
	"math/big"
	"regexp"
	"testing"
)

func FuzzAgreesWithBigNumbers(f *testing.F) {
	for _, text := range []string{"0.000", "-12.50e1", "0.019", "1e-9", "1741082400.1234567891234", "18446744073709551616", "1.2.3", "1e"} {
		f.Add(text, int8(9))
	}
	hugeExponent := regexp.MustCompile(`[eE][-+]?[0-9]{4}`)
	f.Fuzz(func(t *testing.T, text string, power int8) {
		n, ok := Parse([]byte(text))
		got, fits := n.Scaled(int(power))
		if hugeExponent.MatchString(text) {
			return
		}
		var number json.Number
		if !ok {
			if json.Unmarshal([]byte(text), &number) == nil && text != "" && string(number) == text {
				t.Fatal("a number of JSON is refused")
			}
			return
		}
		exact, isNumber := new(big.Rat).SetString(text)
		if !isNumber || n.Negative != (exact.Sign() < 0) || !n.Rounded && n.IsWhole() != exact.IsInt() {
			t.Fatalf("read %+v, want %v", n, exact)
		}
		scale, _ := new(big.Rat).SetString("1e" + big.NewInt(int64(power)).String())
		exact.Abs(exact).Mul(exact, scale)
		if want := new(big.Int).Quo(exact.Num(), exact.Denom()); fits != want.IsUint64() || fits && got != want.Uint64() {
			t.Fatalf("scaled to %d, fits %t; want %v", got, fits, want)
		}
	})
}
