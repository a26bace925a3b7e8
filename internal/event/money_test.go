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
