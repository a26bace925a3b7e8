package sentry

import (
	"bytes"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/redact"
)

// noRule is that of a value whose name says nothing.
const noRule redact.Rule = 0

// redactor masks the secrets in a tree: in every key, string and number.
type redactor struct {
	scratch []byte
	memo    memo
}

// event redacts an event. It differs from any other JSON where names do not describe values, and in its source code.
func (r *redactor) event(root value) {
	if len(root.tree.nodes) >= prefetchValues {
		r.memo.prefetch()
	}
	for member := range root.children() {
		switch rule := r.name(member); string(member.key()) {
		case "modules": // versions, by the names of packages such as cookie and jsonwebtoken
			r.once(member, asPackages)
		case "exception", "threads", "stacktrace":
			r.stacks(member)
		default:
			r.value(member, rule)
		}
	}
}

// once redacts all of v, unless the same JSON, read in the same way, needed nothing before.
// Nothing within an array or object may have been changed yet.
func (r *redactor) once(v value, how reading) {
	sum := r.memo.sum(v.written(), how)
	if _, harmless := r.memo.find(sum); harmless && !v.node().changed {
		return
	}
	before := v.tree.changes
	switch how {
	case asPackages:
		r.unnamed(v)
	case asCode:
		r.code(v)
	default:
		r.scalar(v, redact.Rule(how))
	}
	if v.tree.changes == before && !v.node().changed {
		r.memo.keep(sum, noRule)
	}
}

func (r *redactor) unnamed(v value) {
	r.scalar(v, noRule)
	for child := range v.children() {
		r.name(child)
		r.unnamed(child)
	}
}

// stacks redacts what leads to frames, and the frames.
func (r *redactor) stacks(v value) {
	r.scalar(v, noRule)
	for child := range v.children() {
		switch string(child.key()) {
		case "", "values", "stacktrace", "raw_stacktrace", "frames":
			r.stacks(child)
		case "function", "raw_function", "module", "context_line", "pre_context", "post_context":
			r.once(child, asCode)
		default:
			r.value(child, r.name(child))
		}
	}
}

func (r *redactor) code(v value) {
	switch v.kind() {
	case text:
		r.scratch = r.scratch[:0]
		if line := redact.Code(v.bytes(), &r.scratch); !bytes.Equal(line, v.bytes()) {
			v.set(line)
		}
	case array:
		for line := range v.children() {
			r.code(line)
		}
	default:
		r.value(v, noRule)
	}
}

func (r *redactor) value(v value, rule redact.Rule) {
	switch n := v.node(); n.kind {
	case object:
		r.object(v, rule)
	case array:
		r.array(v, rule)
	case text:
		if short, fits := v.tree.short(n.content); !fits || n.escaped {
			r.once(v, reading(rule))
		} else if known := r.memo.placeOf(short); known.text != short || known.how != reading(rule) {
			if r.scalar(v, rule); !n.changed {
				*known = knownShort{text: short, how: reading(rule)}
			}
		}
	default:
		r.scalar(v, rule)
	}
}

func (r *redactor) object(v value, rule redact.Rule) {
	for member := range v.children() {
		if member.named("name") || member.named("key") { // it may follow the value that it names
			rule = rule.Labelled(member.key(), member.bytes())
		}
	}
	for member := range v.children() {
		own := r.name(member)
		if own != noRule || rule != noRule {
			own = rule.Member(member.key(), own)
		}
		if member.kind() == text && member.named("timestamp") { // not worth a place in the memo
			r.scalar(member, own)
		} else {
			r.value(member, own)
		}
	}
}

func (r *redactor) array(v value, rule redact.Rule) {
	next := rule
	for element := range v.children() {
		if name, content, isPair := element.pair(); isPair { // as headers, cookies, queries and tags are sent
			own := rule.Member(name.bytes(), redact.RuleFor(name.bytes()))
			r.scalar(name, noRule)
			r.value(content, max(own, rule))
			continue
		}
		if element.kind() >= array {
			r.value(element, next)
			next = rule
			continue
		}
		if bytes.HasPrefix(unquoted(element), []byte("-")) {
			next = rule // another flag
		}
		r.value(element, next)
		next = rule.After(unquoted(element))
	}
}

func (r *redactor) scalar(v value, rule redact.Rule) {
	r.scratch = r.scratch[:0]
	switch {
	case v.kind() == text:
		sent := unquoted(v)
		content := event.StringValue(sent)
		if rule.Apply(&content, &r.scratch); bytes.Equal(content.Text, sent) {
			return
		}
		if len(sent) < len(v.bytes()) && string(content.Text) != redact.Mask {
			content.Text = slices.Concat([]byte("'"), content.Text, []byte("'"))
		}
		v.set(content.Text)
	case v.kind() == number && rule != noRule:
		content := event.JSONValue(v.bytes())
		if rule.Apply(&content, &r.scratch); len(r.scratch) > 0 {
			v.set([]byte(redact.Mask))
		}
	}
}

// unquoted drops the quotes that Python's SDK puts around a string among a frame's variables.
func unquoted(v value) []byte {
	content := v.bytes()
	if last := len(content) - 1; last > 0 && content[0] == '\'' && bytes.IndexByte(content[1:], '\'') == last-1 {
		return content[1:last]
	}
	return content
}

// name redacts the key of a member, and returns its rule.
func (r *redactor) name(member value) redact.Rule {
	n := member.node()
	key := n.key
	short, fits := member.tree.short(key)
	if !fits {
		return r.anyName(member)
	}
	known := r.memo.placeOf(short)
	if known.text == short && known.how == asName {
		return known.rule
	}
	rule := r.anyName(member)
	if n.key == key {
		*known = knownShort{short, asName, rule}
	}
	return rule
}

func (r *redactor) anyName(member value) redact.Rule {
	key := member.key()
	sum := r.memo.sum(key, asName)
	if rule, harmless := r.memo.find(sum); harmless {
		return rule
	}
	rule := redact.RuleFor(key)
	r.scratch = r.scratch[:0]
	if masked := redact.Text(key, &r.scratch); !bytes.Equal(masked, key) {
		member.node().key, member.tree.renamed = member.tree.add(masked), true
	} else {
		r.memo.keep(sum, rule)
	}
	return rule
}

// message returns a message as it is stored. If that masks a secret, it masks the parameters that the message
// no longer shows too, since "hunter2" is known for a secret only after "password=".
func (r *redactor) message(message []byte, parameters ...value) []byte {
	r.scratch = r.scratch[:0]
	masked := redact.Text(message, &r.scratch)
	if bytes.Contains(masked, []byte(redact.Mask)) {
		searches := maxPlaceholders
		for _, parameter := range parameters {
			maskUnshown(parameter, masked[:min(len(masked), maxMessageBytes)], &searches)
		}
	}
	return masked
}

// maskUnshown masks without looking once it has no searches left, since each reads the whole message.
func maskUnshown(parameter value, message []byte, searches *int) {
	if content := parameter.bytes(); len(content) > 0 {
		if *searches--; *searches < 0 || !bytes.Contains(message, content) {
			parameter.set([]byte(redact.Mask))
		}
	}
	for child := range parameter.children() {
		maskUnshown(child, message, searches)
	}
}
