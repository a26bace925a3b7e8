package event

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// Money is an exact number of trillionths of a US dollar. It is a plain number in JSON.
type Money int64

// MoneyDigits is how many digits of Money follow the point.
const MoneyDigits = 12

// Dollar is one US dollar.
const Dollar Money = 1e12

const mostMoney = 9e6 * Dollar

var (
	moneyPattern = regexp.MustCompile(`^[0-9]{1,30}(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,2})?$`)
	errNotMoney  = errors.New("an amount of dollars must be a number from 0 to 9,000,000, with at most 12 digits after the point")
)

// ParseMoney reads a number of dollars that is not negative.
func ParseMoney(text string) (Money, error) {
	if !moneyPattern.MatchString(text) {
		return 0, errNotMoney
	}
	amount, _ := new(big.Rat).SetString(text)
	if amount.Mul(amount, big.NewRat(int64(Dollar), 1)); !amount.IsInt() || amount.Cmp(big.NewRat(int64(mostMoney), 1)) > 0 {
		return 0, errNotMoney
	}
	return Money(amount.Num().Int64()), nil
}

// Plus adds amounts of either sign, and stops at the most that can be parsed.
func (m Money) Plus(n Money) Money {
	if n < 0 {
		return max(m, -mostMoney-n) + n
	}
	return min(m, mostMoney-n) + n
}

// String gives dollars, with no more digits than are needed.
func (m Money) String() string {
	if m < 0 {
		return "-" + (-m).String()
	}
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%012d", m/Dollar, m%Dollar), "0"), ".")
}

// MarshalJSON implements json.Marshaler.
func (m Money) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (m *Money) UnmarshalJSON(json []byte) (err error) {
	*m, err = ParseMoney(string(json))
	return err
}
