package grouping

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/plimsoll/plimsoll/internal/event"
)

// The kinds of Part. They are hashed with their values.
const (
	servicePart     = "service"
	fingerprintPart = "fingerprint"
	typePart        = "type"
	messagePart     = "message"
	framePart       = "frame"
	causePart       = "cause"
	transactionPart = "transaction"
)

// What a fingerprint mainly rests on.
const (
	byFingerprint = "fingerprint"
	byStack       = "stack"
	byException   = "exception"
	byMessage     = "message"
)

const usualKeySize = 512

// key collects the parts of a fingerprint and, for Explain, the reasons for them.
type key struct {
	text    []byte
	basis   string
	subject *event.Exception // the exception that the issue is about, if any

	explains bool
	parts    []Part
}

func (k *key) fingerprint(apply rules, service string, fault *event.Fault) [16]byte {
	k.text = k.text[:0]
	k.use(servicePart, service)
	apply(k, fault)
	sum := sha256.Sum256(k.text)
	return [16]byte(sum[:])
}

func (k *key) use(kind, value string) {
	start := len(k.text)
	k.text = append(k.text, value...)
	k.seal(kind, start)
}

// useMessage uses text with placeholders for its values.
func (k *key) useMessage(kind, text string) {
	start := len(k.text)
	k.text = appendNormalised(k.text, text)
	k.seal(kind, start)
}

// seal makes a part of what was appended from start. Its length keeps it from running into the next.
func (k *key) seal(kind string, start int) {
	if k.explains {
		k.parts = append(k.parts, Part{Kind: kind, Value: shorten(string(k.text[start:]), maxValue), Used: true})
	}
	size := len(k.text) - start
	k.text = binary.BigEndian.AppendUint32(append(k.text, kind...), uint32(size))
}

// because gives the reason for the part that was used last.
func (k *key) because(reason string) {
	if k.explains {
		k.parts[len(k.parts)-1].Reason = reason
	}
}

func (k *key) leaveOut(kind, value, reason string) {
	if k.explains && value != "" {
		k.parts = append(k.parts, Part{Kind: kind, Value: shorten(value, maxValue), Reason: reason})
	}
}
