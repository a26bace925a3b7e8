package redact

import "slices"

const (
	minCardDigits = 13
	maxCardDigits = 19
	maxNameGap    = len(`\": [\"`)
)

var (
	digitOrGap      = setOf(digitChars + " -")
	numberListBytes = setOf(digitChars + quoteChars + `\, -`)
	// What may stand between a name and its number: `id=`, `"id": "`, `order #`, `orders/`.
	nameGapBytes = setOf(quoteChars + ` =:>#/\[(`)
	// All but a word's bytes, save the n, r and t that end a written line break or tab.
	beforeCard = setWithout("abcdefghijklmopqsuvwxyz" + upperChars + digitChars + "_")
	// cardStart is the scanner's anchor for cards: the byte before a number and its first twelve.
	cardStart = [...]*byteSet{
		beforeCard, setOf("23456"), digits, digits, digits,
		digitOrGap, digits, digits, digits, digits, digitOrGap, digits, digitOrGap,
	}
)

// issuer is a range of a card number's first four digits.
type issuer struct {
	first, last int
	length      int
	// Lengths that are issued, but far more often belong to bar codes and 64-bit ids.
	rareLengths []int
}

var issuers = [...]issuer{
	{4000, 4999, 16, []int{13, 19}},         // Visa
	{5100, 5599, 16, nil},                   // Mastercard
	{2221, 2720, 16, nil},                   // Mastercard
	{3400, 3499, 15, nil},                   // American Express
	{3700, 3799, 15, nil},                   // American Express
	{6011, 6011, 16, []int{17, 18, 19}},     // Discover
	{6440, 6599, 16, []int{17, 18, 19}},     // Discover, RuPay
	{3528, 3589, 16, []int{17, 18, 19}},     // JCB
	{3000, 3059, 14, []int{16, 17, 18, 19}}, // Diners Club
	{3600, 3699, 14, []int{16, 17, 18, 19}}, // Diners Club
	{3800, 3999, 14, []int{16, 17, 18, 19}}, // Diners Club
	{6200, 6299, 16, []int{17, 18, 19}},     // UnionPay
	{2200, 2204, 16, []int{17, 18, 19}},     // Mir
	{5018, 5020, 16, []int{18, 19}},         // Maestro, Dankort
	{6759, 6763, 16, []int{18, 19}},         // Maestro
}

// The ways in which card numbers are grouped, longest first.
var groupings = [...][]int{{4, 4, 4, 4, 3}, {4, 4, 4, 4}, {4, 4, 4, 3}, {4, 4, 4, 2}, {4, 6, 5}, {4, 6, 4}}

// isCard checks the issuer, length and Luhn sum of number, which is all digits.
func isCard(number []byte, allowRare bool) bool {
	if len(number) < minCardDigits || len(number) > maxCardDigits {
		return false
	}
	prefix := 0
	for _, c := range number[:4] {
		prefix = prefix*10 + int(c-'0')
	}
	for i := range issuers {
		if is := &issuers[i]; is.first <= prefix && prefix <= is.last {
			return (len(number) == is.length || allowRare && slices.Contains(is.rareLengths, len(number))) && passesLuhn(number)
		}
	}
	return false
}

func passesLuhn(number []byte) bool {
	sum := 0
	for i, c := range number {
		digit := int(c - '0')
		if (len(number)-i)%2 == 0 {
			digit = digit*2%10 + digit/5
		}
		sum += digit
	}
	return sum%10 == 0
}

func (m *masker) maskCard(start int) {
	if letters[m.at(start-1)] && m.at(start-2) != '\\' {
		return
	}
	end := m.groupedCardEnd(start)
	if end == 0 {
		end = m.plainCardEnd(start)
	}
	if end == 0 || m.insideLongerValue(start, end) || m.namedAsID(start) {
		return
	}
	m.mask(start, end)
	m.cardEnd = end
}

// plainCardEnd returns the end of the unbroken card number at start, or zero.
func (m *masker) plainCardEnd(start int) int {
	end := digits.skip(m.near(start), start)
	number := m.text[start:end]
	if isCard(number, false) || isCard(number, true) && saysCard(m.text[max(0, start-32):start]) {
		return end
	}
	return 0
}

// groupedCardEnd returns the end of the card number at start that spaces or dashes divide, or zero.
func (m *masker) groupedCardEnd(start int) int {
	gap := m.at(start + 4)
	if gap != ' ' && gap != '-' {
		return 0
	}
nextGrouping:
	for _, sizes := range groupings {
		var buffer [maxCardDigits]byte
		number, end := buffer[:0], start-1
		for group, size := range sizes {
			if group > 0 && m.at(end) != gap || !m.isGroup(end+1, size) {
				continue nextGrouping
			}
			number = append(number, m.text[end+1:end+1+size]...)
			end += 1 + size
		}
		if isCard(number, true) {
			return end
		}
	}
	return 0
}

// isGroup reports whether a number of exactly size digits stands at start.
func (m *masker) isGroup(start, size int) bool {
	return start >= 0 && !digits[m.at(start-1)] && digits.skip(m.near(start), start) == start+size
}

// insideLongerValue reports whether the digits are part of a word, a decimal, a negative number
// or a row of four-digit numbers.
func (m *masker) insideLongerValue(start, end int) bool {
	before, after := m.at(start-1), m.at(end)
	switch {
	case alphanumerics[after], after == '_', after == '-' && alphanumerics[m.at(end+1)]:
		return true
	case before == '.' && digits[m.at(start-2)], after == '.' && digits[m.at(end+1)]:
		return true
	case before == '-':
		return !saysCard(m.text[max(0, start-len("card-")):start])
	case m.at(start+4) != ' ' || saysCard(m.text[max(0, start-32):start]):
		return false
	}
	return before == ' ' && m.isGroup(start-5, 4) && m.cardEnd != start-1 ||
		after == ' ' && m.isGroup(end+1, 4) && m.groupedCardEnd(end+1) == 0
}

// namedAsID reports whether the number at start, or the list that it is in, has a name such as order_id.
func (m *masker) namedAsID(start int) bool {
	if m.at(nameGapBytes.skipBack(m.text, start, start-maxNameGap)-1) != ',' {
		return m.followsIDName(start)
	}
	if listStart := numberListBytes.skipBack(m.text, start, m.listRead); listStart > m.listRead {
		m.listHoldsIDs = (m.at(listStart-1) == '[' || m.at(listStart-1) == '(') && m.followsIDName(listStart)
	}
	m.listRead = start
	return m.listHoldsIDs
}

func (m *masker) followsIDName(i int) bool {
	nameEnd := nameGapBytes.skipBack(m.text, i, i-maxNameGap)
	nameStart := nameBytes.skipBack(m.text, nameEnd, nameEnd-maxNameLength)
	return m.at(nameEnd-1) != '.' && RuleFor(m.text[nameStart:nameEnd]) == identifier
}

func saysCard(text []byte) bool { return containsFold(text, "card") || containsFold(text, "pan=") }
