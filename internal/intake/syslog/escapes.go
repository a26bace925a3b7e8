package syslog

import (
	"bytes"
	"strings"

	"github.com/plimsoll/plimsoll/internal/redact"
)

// rsyslog spells control characters in octal unless it is told not to. These are never written to.
var (
	unescaper = strings.NewReplacer("#011", "\t", "#012", "\n", "#015", "\r", "#033", "\x1b")
	escaper   = strings.NewReplacer("\t", "#011", "\n", "#012", "\r", "#015", "\x1b", "#033")
)

// maskBehindEscapes masks the secrets that such a spelling joins to the word before them, as in a private key's
// "-----#012MIIE". The escapes stay, since "invoice #0123" looks the same.
func maskBehindEscapes(text []byte) []byte {
	if !bytes.Contains(text, []byte("#0")) {
		return text
	}
	var scratch []byte
	plain := []byte(unescaper.Replace(string(text)))
	if masked := redact.Text(plain, &scratch); len(plain) < len(text) && !bytes.Equal(masked, plain) {
		return []byte(escaper.Replace(string(masked)))
	}
	return text
}
