package grouping

import (
	"cmp"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// useFingerprint uses the sender's own fingerprint, in which a part such as "{{ default }}" is a variable.
func (k *key) useFingerprint(fault *event.Fault) {
	var raised event.Exception
	if k.subject != nil {
		raised = *k.subject
	}
	var frame event.StackFrame
	if atFault := frameAtFault(fault.Platform, stackOf(fault, k.subject)); atFault != nil {
		frame = *atFault
	}
	seen := map[string]bool{}
	for _, part := range fault.Fingerprint {
		name := VariableIn(part)
		value, known := variable(name, fault, &raised, &frame)
		switch {
		case seen[name]: // it would add nothing but work
		case name == "default":
			k.useFault(fault)
			seen[name] = true
		case known:
			k.use(fingerprintPart, value)
			k.because(part)
			seen[name] = true
		default:
			k.use(fingerprintPart, part)
		}
	}
}

// VariableIn returns the name between the double braces of a part of a fingerprint, or "" if it is plain text.
func VariableIn(part string) string {
	if !strings.HasPrefix(part, "{{") || !strings.HasSuffix(part, "}}") {
		return ""
	}
	return strings.TrimSpace(part[2 : len(part)-2])
}

func variable(name string, fault *event.Fault, raised *event.Exception, frame *event.StackFrame) (value string, known bool) {
	switch name {
	case "transaction":
		return fault.Transaction, true
	case "message":
		return cmp.Or(fault.Message, fault.Template, raised.Value), true
	case "type", "error.type":
		return raised.Type, true
	case "value", "error.value":
		return raised.Value, true
	case "function", "stack.function":
		return frame.Function, true
	case "module", "stack.module":
		return frame.Module, true
	case "package", "stack.package":
		return afterLast(frame.Package, `/\`), true
	case "path", "stack.abs_path":
		return cmp.Or(frame.Path, frame.Filename), true
	case "stack.filename":
		return cmp.Or(frame.Filename, frame.Path), true
	}
	return "", false
}
