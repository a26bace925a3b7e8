package dialect

import "bytes"

// body returns the reply as it is to be stored.
func (r *Reader) body() (response []byte, cut bool) {
	if r.events > 0 {
		if r.facts.cause != nil && r.draft.root.find("error").isEmpty() {
			r.draft.root.put("error", r.facts.cause)
		}
		return withoutLogprobs(r.draft.root.appendTo(nil)), r.draft.cut
	}
	text := r.text()
	if reply := parse(text); r.endpoint.embeds() && reply.isObject() && !r.refused() {
		return withoutVectors(reply), false
	}
	return withoutLogprobs(text), text != nil && (r.data.cut || len(r.stray) == maxStray)
}

func withoutVectors(reply value) []byte {
	var rest node
	for key, member := range reply.members() {
		if name := string(key); name != "data" && name != "embedding" && name != "embeddings" {
			rest.put(name, member)
		}
	}
	return rest.appendTo(nil)
}

// withoutLogprobs empties the lists that spell an answer out token by token, where no secret could be found.
func withoutLogprobs(reply value) []byte {
	var out []byte
	copied := 0
	for at := 0; ; {
		i := bytes.Index(reply[at:], []byte(`"logprobs`))
		if i < 0 {
			break
		}
		if at += i; at > 0 && reply[at-1] == '\\' { // within a string
			at++
			continue
		}
		key, after := reply.next(at)
		if !key.is("logprobs") && !key.is("logprobsResult") || reply[after-1] != ':' {
			at++
			continue
		}
		at = skipSpace(reply, after)
		if list := reply[at:]; list.isArray() || list.isObject() {
			out = append(append(out, reply[copied:at]...), list[0], list[0]+2)
			if at = valueEnd(reply, at); at < 0 {
				return out
			}
			copied = at
		}
	}
	if out == nil {
		return reply
	}
	return append(out, reply[copied:]...)
}
