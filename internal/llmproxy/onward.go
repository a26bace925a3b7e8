package llmproxy

import (
	"bytes"
	"net/http"
	"path"
	"strings"
)

const uploadURLHeader = "X-Goog-Upload-Url"

// keepOnTheProxy changes the addresses at which SDKs go on with their key: Gemini's for the rest of an upload, and
// Anthropic's for the results of a batch.
func (x *exchange) keepOnTheProxy(reply *http.Response) {
	own := func() string { return x.proxy.config.Site.Visit(x.r).Origin() + pathPrefix + x.provider.Name + "/" }
	if rest, isUpstream := strings.CutPrefix(reply.Header.Get(uploadURLHeader), x.provider.BaseURL+"/"); isUpstream {
		reply.Header.Set(uploadURLHeader, own()+rest)
	}
	if x.r.Method == http.MethodGet && strings.HasSuffix(path.Dir(x.target.Path), "/messages/batches") {
		edit(reply, func(batch []byte) []byte {
			return bytes.ReplaceAll(batch, []byte(`"`+strings.TrimSuffix(x.provider.BaseURL, "/v1")+"/"), []byte(`"`+own()))
		})
	}
}
