package llmproxy

import (
	"bytes"
	"net/http"
)

// A good reply is changed only for a key this long. A model may well write a shorter one, such as "sk-no-key-required".
const minFilteredLength = 20

// hideStoredKey takes the project's credential out of a reply's headers, and out of an error, however that is encoded.
func (x *exchange) hideStoredKey(reply *http.Response) {
	for _, values := range reply.Header {
		for i := range values {
			values[i] = x.secrets.maskString(values[i])
		}
	}
	if reply.StatusCode >= http.StatusMultipleChoices {
		edit(reply, x.secrets.mask)
	}
}

// keyFilter overwrites a key in a reply that is already on its way, as when an error comes in mid-stream. It holds back
// only an end that may be the key's beginning, which the end of an event never is.
type keyFilter struct {
	next      func([]byte) error
	key, held []byte // without a key, all passes
}

func (f *keyFilter) write(piece []byte) error {
	if len(f.key) < minFilteredLength {
		return f.next(piece)
	}
	if len(f.held) > 0 {
		piece = append(f.held, piece...)
	}
	if bytes.Contains(piece, f.key) {
		piece = bytes.ReplaceAll(piece, f.key, bytes.Repeat([]byte("*"), len(f.key))) // the length may have been stated
	}
	end := max(len(piece)-len(f.key), 0)
	for end < len(piece) && (piece[end] != f.key[0] || !bytes.HasPrefix(f.key, piece[end:])) {
		end++
	}
	err := f.next(piece[:end])
	f.held = append(f.held[:0], piece[end:]...)
	return err
}

func (f *keyFilter) flush() error { return f.next(f.held) }
