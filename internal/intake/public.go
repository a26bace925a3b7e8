package intake

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// headBytes holds the first block of any compressed stream.
const headBytes = 256 << 10

// PublicRequest is a Request of Sentry's protocol, the only one whose Key may be a DSN's.
type PublicRequest struct {
	Request
	// Project is the one that the request names, which must be the key's.
	Project event.ProjectID
	// KeyIn finds the key in the start of the decompressed body, for a request that has no other.
	KeyIn func(head []byte) string
}

// PublicDecoder is a Decoder that is also told the name of the DSN, which is empty for an ingest key.
type PublicDecoder func(batch *Batch, body []byte, dsnName string) *Refusal

var errUnknownDSN = &Refusal{
	Reason: errUnknownKey.Reason, Status: http.StatusForbidden,
	Detail: "the DSN's key is missing, revoked or another project's; copy the whole DSN from the project's settings",
}

// AdmitPublic is Admit for a PublicRequest.
func (g *Gate) AdmitPublic(ctx context.Context, request *PublicRequest, decode PublicDecoder) *Refusal {
	if request.Key == "" {
		strangers := &lease{budget: g.budget, ctx: ctx, headOnly: true}
		defer strangers.end()
		head, refusal := g.bodies.peek(strangers, &request.Request)
		if refusal != nil {
			return refusal
		}
		request.Key = request.KeyIn(head)
	}
	dsn, project, known := g.config.Keys.DSN(request.Key)
	if !known {
		dsn = control.DSN{}
		dsn.ID, project, known = g.config.Keys.IngestKey(request.Key)
	}
	if !known || project.ID != request.Project {
		g.config.Tally.Refused(project.ID, dsn.ID, request.Signal, errUnknownDSN.Reason, 1, errUnknownDSN.Detail)
		return errUnknownDSN
	}
	_, refusal := g.admitAndTally(ctx, dsn.ID, &project, &request.Request, func(batch *Batch, body []byte) *Refusal {
		return decode(batch, body, dsn.Name)
	})
	return refusal
}

// peek returns the start of the decompressed body, and leaves the request to be read from its start.
func (r *bodyReader) peek(memory *lease, request *Request) ([]byte, *Refusal) {
	layers, refusal := r.layersOf(request)
	if refusal != nil {
		return nil, refusal
	}
	size := headBytes
	if request.Length >= 0 {
		size = int(min(request.Length+1, headBytes))
	}
	head, refusal := readAll(memory, request.Body, size, lastBufferBytes, errIncomplete)
	if refusal != nil {
		return nil, refusal
	}
	request.Body = io.MultiReader(bytes.NewReader(*head), request.Body)
	for _, decompress := range layers {
		if head, refusal = decompress(memory, *head); refusal != nil {
			return nil, refusal
		}
	}
	return *head, nil
}

// Unzlib decompresses the body, into memory that lasts as long as the request. What that adds counts as the body does.
func (b *Batch) Unzlib(compressed []byte) ([]byte, *Refusal) {
	buffer, refusal := unzlib(b.memory, compressed)
	if refusal != nil {
		return nil, refusal
	}
	added := max(0, len(*buffer)-b.bytes)
	b.gate.owe(b.memory.project, added)
	b.bytes, b.maxGrowth = b.bytes+added, b.maxGrowth+added*maxGrowth
	return *buffer, nil
}
