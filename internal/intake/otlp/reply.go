package otlp

import (
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// maxNamedRefusals keeps the message of a partial success to a line that an SDK can log.
const maxNamedRefusals = 10

func partialMessage(receipt intake.Receipt) string {
	var parts []string
	for _, refusal := range receipt.Refusals[:min(len(receipt.Refusals), maxNamedRefusals)] {
		parts = append(parts, fmt.Sprintf("record %d: %s: %s", refusal.Position, refusal.Reason, refusal.Detail))
	}
	if more := receipt.Refused - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, "\n")
}

// protobufResponse encodes the response of any service.
func protobufResponse(receipt intake.Receipt) []byte {
	const partialSuccess, rejectedRecords, errorMessage = 1<<3 | delimited, 1<<3 | varint, 2<<3 | delimited
	if receipt.Refused == 0 {
		return nil
	}
	partial := protowire.AppendVarint([]byte{byte(rejectedRecords)}, uint64(receipt.Refused))
	partial = protowire.AppendString(append(partial, byte(errorMessage)), partialMessage(receipt))
	return protowire.AppendBytes([]byte{byte(partialSuccess)}, partial)
}

func (s *service) jsonResponse(receipt intake.Receipt) []byte {
	if receipt.Refused == 0 {
		return []byte("{}")
	}
	message := event.AppendJSONString(nil, partialMessage(receipt))
	return fmt.Appendf(nil, `{"partialSuccess":{"%s":"%d","errorMessage":%s}}`, s.rejectedName, receipt.Refused, message)
}

// statusOf gives a refusal the code that an OTLP client retries, or one that it does not.
func statusOf(refusal *intake.Refusal) *status.Status {
	switch {
	case refusal.RetryAfter > 0:
		plain := status.New(codes.Unavailable, refusal.Detail)
		if detailed, err := plain.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(refusal.RetryAfter)}); err == nil {
			return detailed
		}
		return plain
	case refusal.Status == http.StatusUnauthorized:
		return status.New(codes.Unauthenticated, refusal.Detail)
	case refusal.Status == http.StatusRequestEntityTooLarge:
		return status.New(codes.ResourceExhausted, refusal.Detail)
	}
	return status.New(codes.InvalidArgument, refusal.Detail)
}
