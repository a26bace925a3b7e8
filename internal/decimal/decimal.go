// Package decimal reads JSON numbers exactly, without passing them through a float64.
package decimal

import (
	"bytes"
	"math"
	"strconv"
)

// maxDigits is as many significant digits as a uint64 has.
const maxDigits = 20

// Number is a decimal number. Two Numbers are equal when their values are.
type Number struct {
	digits   [maxDigits]uint8 // the first is not zero
	Negative bool
	// Magnitude is how many digits precede the point: 3 for 123.4, and -1 for 0.01.
	Magnitude int
	// Rounded says that digits past the twentieth were dropped.
	Rounded bool
}

// Parse reads a number such as -12.5e3.
func Parse(text []byte) (n Number, ok bool) {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	count, sawPoint := 0, false
	for i, c := range text {
		switch {
		case c >= '0' && c <= '9':
			ok = true
			count = n.addDigit(c-'0', count, sawPoint)
			continue
		case c == '.' && !sawPoint:
			sawPoint = true
			continue
		case c != 'e' && c != 'E':
			return Number{}, false
		}
		exponent, err := strconv.ParseInt(string(text[i+1:]), 10, 32)
		ok = ok && err == nil
		n.Magnitude += int(exponent)
		break
	}
	if count == 0 {
		return Number{}, ok
	}
	n.Negative = negative
	return n, ok
}

// addDigit returns the new count of significant digits.
func (n *Number) addDigit(digit uint8, count int, afterPoint bool) int {
	if count == 0 && digit == 0 {
		if afterPoint {
			n.Magnitude--
		}
		return 0
	}
	if !afterPoint {
		n.Magnitude++
	}
	if count < maxDigits {
		n.digits[count] = digit
	} else if digit != 0 {
		n.Rounded = true
	}
	return count + 1
}

// Scaled returns the whole part of the size of n × 10^power, and whether a uint64 holds it.
func (n Number) Scaled(power int) (whole uint64, ok bool) {
	length := n.Magnitude + power
	if length > maxDigits {
		return 0, n == Number{}
	}
	for _, digit := range n.digits[:max(length, 0)] {
		if whole > (math.MaxUint64-uint64(digit))/10 {
			return 0, false
		}
		whole = whole*10 + uint64(digit)
	}
	return whole, true
}

// IsWhole reports whether n has no fraction.
func (n Number) IsWhole() bool {
	fraction := n.digits[min(max(n.Magnitude, 0), maxDigits):]
	return !n.Rounded && bytes.Count(fraction, []byte{0}) == len(fraction)
}
