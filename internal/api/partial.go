package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
)

const (
	// MissingHeader lists the shards that an answer is without, separated by commas.
	MissingHeader = "X-Plimsoll-Missing-Shards"
	// MissingMember lists them in the answer's JSON.
	MissingMember = "missing_shards"

	mayBePartialKey = "mayBePartial"
)

// Missing is the names of the shards that an answer is without.
type Missing []string

// MissingIn reads a response's MissingHeader.
func MissingIn(header http.Header) Missing {
	return strings.FieldsFunc(header.Get(MissingHeader), func(r rune) bool { return r == ',' })
}

// Warning tells a person, or a model, what it means.
func (m Missing) Warning() string {
	return fmt.Sprintf("this answer is partial: what is stored on shard %s cannot be read now", strings.Join(m, " and shard "))
}

// Gaps collects what is Missing from an answer that is made of several reads.
type Gaps struct {
	mu      sync.Mutex
	missing Missing
	header  http.Header // nil unless the answer is an operation's
}

// Note adds shards, which is too late once the answer has begun.
func (g *Gaps) Note(shards []string) {
	if len(shards) == 0 {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.missing = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.missing, shards))))
	if g.header != nil {
		g.header.Set(MissingHeader, strings.Join(g.missing, ","))
	}
}

// Missing returns those noted so far.
func (g *Gaps) Missing() Missing {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.missing
}

// GapsFrom returns those of an operation's answer, whose header and JSON then show them.
func GapsFrom(ctx context.Context) *Gaps { return AccessFrom(ctx).gaps }

// MayBePartial marks an operation that answers without the shards that are missing, for the OpenAPI document.
func MayBePartial(operation huma.Operation) huma.Operation {
	if operation.Metadata == nil {
		operation.Metadata = map[string]any{}
	}
	operation.Metadata[mayBePartialKey] = true
	return operation
}

func documentMissing(document *huma.OpenAPI, operation *huma.Operation) {
	response := operation.Responses["200"]
	if operation.Metadata[mayBePartialKey] != true || response == nil {
		return
	}
	const meaning = "The shards that could not be read, if any. What they store is not in the answer."
	text, body := &huma.Schema{Type: huma.TypeString}, response.Content["application/json"].Schema
	if body.Ref != "" {
		body = document.Components.Schemas.SchemaFromRef(body.Ref)
	}
	body.Properties[MissingMember] = &huma.Schema{Type: huma.TypeArray, Items: text, Description: meaning}
	if response.Headers == nil {
		response.Headers = map[string]*huma.Param{}
	}
	response.Headers[MissingHeader] = &huma.Param{Description: meaning, Schema: text}
}

// sayMissing adds MissingMember to an answer that is partial. Another product's API has its own way to say so.
func sayMissing(ctx huma.Context, _ string, body any) (any, error) {
	access, _ := ctx.Context().Value(accessKey{}).(Access)
	if access.gaps == nil || access.gaps.Missing() == nil {
		return body, nil
	}
	missing := access.gaps.Missing()
	if problem, isProblem := body.(*Problem); isProblem {
		qualified := *problem
		if qualified.MissingShards = missing; problem.Status == http.StatusNotFound {
			qualified.Detail += "; " + missing.Warning()
		}
		return &qualified, nil
	}
	if ctx.Operation().Hidden {
		return body, nil
	}
	var text bytes.Buffer
	if err := huma.DefaultJSONFormat.Marshal(&text, body); err != nil {
		return nil, err
	}
	members, isObject := bytes.CutPrefix(text.Bytes(), []byte("{"))
	if !isObject {
		return body, nil
	}
	if members[0] != '}' {
		members = append([]byte{','}, members...)
	}
	names, err := json.Marshal(missing)
	return json.RawMessage(fmt.Appendf(nil, "{%q:%s%s", MissingMember, names, members)), err
}
