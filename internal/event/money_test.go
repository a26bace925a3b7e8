package event

import "testing"

func TestSumsOfMoneyDoNotOverflow(t *testing.T) {
	for _, c := range [][3]Money{
		{3, -5, -2}, {mostMoney, mostMoney, mostMoney}, {-mostMoney, -mostMoney, -mostMoney}, {-mostMoney, mostMoney, 0}, {mostMoney, -1, mostMoney - 1},
	} {
		if got := c[0].Plus(c[1]); got != c[2] {
			t.Errorf("%s plus %s is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func FuzzMoneyReadsBackAsItIsWritten(f *testing.F) {
	for _, text := range []string{"0", "0.000000000001", "2.50", "9e6", "15E-7", "1e-13", "-1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if amount, err := ParseMoney(text); err == nil {
			if again, err := ParseMoney(amount.String()); err != nil || again != amount {
				t.Errorf("%s came back as %s, %v", amount, again, err)
			}
		}
	})
}
