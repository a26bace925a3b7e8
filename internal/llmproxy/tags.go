package llmproxy

import (
	"encoding/hex"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// readTags gives call what the caller's headers say of it.
func readTags(call *intake.Call, header http.Header) {
	if parts := strings.Split(header.Get("Traceparent"), "-"); len(parts) >= 4 && readID(call.TraceID[:], parts[1]) {
		readID(call.SpanID[:], parts[2])
	}
	for name, values := range header {
		if tag, isOurs := strings.CutPrefix(name, ownPrefix); isOurs && values[0] != "" {
			readTag(call, tag, headerText(values[0]))
		}
	}
}

// headerText also reads the Latin-1 in which JavaScript sends headers, or Müller and Möller would be one customer.
func headerText(value string) string {
	if !utf8.ValidString(value) {
		value, _ = charmap.ISO8859_1.NewDecoder().String(value) // every byte is a character
	}
	return value
}

func readTag(call *intake.Call, tag, value string) {
	switch tag {
	case "User":
		call.User = value
	case "Customer":
		call.Customer = value
	case "Conversation":
		call.Conversation = value
	case "Prompt":
		call.Prompt = value
	case "Prompt-Version":
		call.PromptVersion = value
	case "Service":
		call.Service = value
	case "Environment":
		call.Environment = value
	case "Trace-Id":
		parent := call.TraceID
		if !readID(call.TraceID[:], strings.ReplaceAll(value, "-", "")) {
			addField(call, "plimsoll.original_trace_id", value)
		} else if call.TraceID != parent {
			call.SpanID = [8]byte{}
		}
	default:
		if name, isTag := strings.CutPrefix(tag, "Tag-"); isTag && name != "" {
			addField(call, strings.ToLower(name), value)
		}
	}
}

// readID leaves id as it is unless text is one.
func readID(id []byte, text string) bool {
	decoded, err := hex.DecodeString(text)
	return err == nil && len(decoded) == len(id) && copy(id, decoded) > 0
}

func addField(call *intake.Call, name, value string) {
	call.Fields = append(call.Fields, intake.Field{Key: []byte(name), Value: event.StringValue([]byte(value))})
}

// wantsBodies takes any word but a plain yes for no, since that is the harmless mistake.
func wantsBodies(header http.Header) bool {
	switch strings.ToLower(header.Get(ownPrefix + "Bodies")) {
	case "", "on", "true", "yes", "1":
		return true
	}
	return false
}
