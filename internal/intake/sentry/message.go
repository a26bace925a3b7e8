package sentry

import (
	"bytes"
	"regexp"
	"strconv"
)

const (
	// maxMessageBytes is where a template stops being filled in, and is Sentry's own limit on a message.
	maxMessageBytes = 8192
	// maxPlaceholders is more than any log statement has.
	maxPlaceholders = 100
)

// placeholder matches %% and %s, %(name)s, {}, {0} and {name}, with their formats. It captures any name.
var placeholder = regexp.MustCompile(`%%|%(?:\((\w+)\))?[-+#0-9.]*[sdrfixXeEgGv]|\{[@$]?(\w*)(?:[:!,][^{}]{0,20})?\}`)

// message returns an event's message, and the template that it was made from if that was sent. Both are redacted.
func (d *decoder) message(root value) (message, template string) {
	entry := root.get("logentry", "sentry.interfaces.Message")
	if entry.kind() != text && !entry.get("formatted", "message").exists() {
		entry = root.get("message")
	}
	if entry.kind() != object {
		return string(d.redactor.message(entry.spelled())), ""
	}
	pattern, parameters := entry.get("message").spelled(), entry.get("params")
	filled := entry.get("formatted").spelled()
	if len(filled) == 0 {
		d.redactor.value(parameters, noRule) // their own names may say that they are secrets
		filled = fillIn(pattern, parameters)
	}
	if message = string(d.redactor.message(filled, parameters)); !bytes.Equal(pattern, filled) {
		template = string(d.redactor.message(pattern))
	}
	return message, template
}

// fillIn puts parameters, which are a list or an object, in the places that template has for them.
func fillIn(template []byte, parameters value) (filled []byte) {
	var listed []value
	for parameter := range parameters.children() {
		listed = append(listed, parameter)
	}
	if len(listed) == 0 {
		return template
	}
	copied, next := 0, 0
	for _, match := range placeholder.FindAllSubmatchIndex(template[:min(len(template), maxMessageBytes)], maxPlaceholders) {
		whole := template[match[0]:match[1]]
		name := string(template[max(match[2], match[4], 0):max(match[3], match[5], 0)])
		index, err := strconv.Atoi(name)
		content := whole
		switch named := parameters.get(name); {
		case len(filled) > maxMessageBytes:
		case string(whole) == "%%":
			content = whole[1:]
		case name != "" && named.exists():
			content = named.spelled()
		case parameters.kind() != array:
		case err == nil && index < len(listed):
			content = listed[index].spelled()
		case err != nil && next < len(listed):
			content = listed[next].spelled()
			next++
		}
		filled, copied = append(append(filled, template[copied:match[0]]...), content...), match[1]
	}
	return append(filled, template[copied:]...)
}
