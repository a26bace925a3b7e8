package intake

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/stacktrace"
)

// faultOf always gives at least one exception. It believes the stack's own words where it has them, since
// the attributes differ between spans and logs: Python's logs have a first argument, and Node's spans a code.
func faultOf(r *report, stack string, resource event.Object) event.Fault {
	platform, chain := stacktrace.Parse(cmp.Or(stack, string(r.body))) // many loggers write the stack into the message
	if chain == nil {
		platform, chain = platformOf(string(event.Unquote(resource.Get("telemetry.sdk.language")))), []event.Exception{{}}
	}
	raised, message := &chain[len(chain)-1], string(textIn(r.attributes, "exception.message"))
	raised.Type = cmp.Or(raised.Type, string(textIn(r.attributes, "exception.type")))
	if platform == "python" {
		raised.Value = cmp.Or(raised.Value, message)
	} else {
		raised.Value = cmp.Or(message, raised.Value)
	}
	if raised.Type == "" && raised.Value == "" {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(stack), "\n")
		raised.Value = cmp.Or(string(r.body), firstLine)
	}
	escaped := valueIn(r.attributes, "exception.escaped")
	raised.Unhandled = escaped.Kind == event.Bool && escaped.Bool() || strings.EqualFold(string(escaped.Text), "true")
	return event.Fault{Platform: platform, Exceptions: chain, Transaction: transactionOf(r)}
}

// platformOf turns OpenTelemetry's name for a language into Sentry's.
func platformOf(language string) string {
	switch language {
	case "nodejs":
		return "node"
	case "webjs":
		return "javascript"
	case "dotnet":
		return "csharp"
	}
	return language
}

// shortType drops the package, which one report of an exception may have and another not.
func shortType(name string) string { return name[strings.LastIndexAny(name, `.$+:\`)+1:] }

// shortValue drops what one report of an exception may have around and after its message.
func shortValue(value string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(value), "\n")
	return strings.Trim(line, " \r'\"")
}

// placeOf stands for as much of the stack as is the same in every report of an exception, or is zero.
func placeOf(fault *event.Fault) uint64 {
	frames := fault.Exceptions[len(fault.Exceptions)-1].Frames
	switch {
	case len(frames) == 0, fault.Platform == "go": // Go's is the stack of the call that reports it
		return 0
	case fault.Platform == "python", fault.Platform == "csharp": // theirs grow on the way up
		frames = frames[len(frames)-1:]
	}
	var text []byte
	for i := range frames {
		text = strconv.AppendInt(append(text, frames[i].Function...), int64(frames[i].Line), 10)
	}
	return xxhash.Sum64(text)
}

// detailsOf returns what is shown of an exception besides its fault and the text of its stack.
func detailsOf(message []byte) []byte {
	if len(message) == 0 {
		return []byte("{}")
	}
	return append(event.AppendJSONString([]byte(`{"message":`), message), '}')
}
