package nodes

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"time"
)

// RetryPause is how long to wait before listening to a peer again.
const RetryPause = 250 * time.Millisecond

// Offer is HandleStream for one question and any number of messages, in gob, which carries bytes as they are.
// Builds differ during an upgrade, so only add fields to either.
func Offer[Question, Message any](n *Nodes, name string, tell func(ctx context.Context, question Question, send func(Message) error) error) {
	n.HandleStream(name, func(ctx context.Context, in io.Reader, out io.Writer) error {
		var question Question
		if err := gob.NewDecoder(in).Decode(&question); err != nil {
			return err
		}
		messages := gob.NewEncoder(out)
		return tell(ctx, question, func(m Message) error { return messages.Encode(m) })
	})
}

// Listen asks a peer what it has given to Offer, and hears each message. It returns nil if the peer has told all.
func Listen[Message any](ctx context.Context, n *Nodes, peer Peer, name string, question any, hear func(Message)) error {
	var asked bytes.Buffer
	if err := gob.NewEncoder(&asked).Encode(question); err != nil {
		return err
	}
	stream, err := n.Stream(ctx, peer, name, &asked)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	for messages := gob.NewDecoder(stream); ; {
		var m Message
		if err := messages.Decode(&m); errors.Is(err, io.EOF) && !errors.Is(err, ErrUnreachable) {
			return nil
		} else if err != nil {
			return err
		}
		hear(m)
	}
}
