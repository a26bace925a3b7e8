package web

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

//go:embed src/customer/page/embed.js
var embedScript []byte

// The only image is the brand's logo, which may be on any host.
const customerPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src https: data:; connect-src 'self'; " +
	"form-action 'none'; base-uri 'none'; frame-ancestors %s; require-trusted-types-for 'script'"

// RegisterCustomerPage adds the customer's page and the script that embeds it, all under /customer/. embedOrigins
// returns the sites that may frame a project's page, and none for a project that does not exist.
func RegisterCustomerPage(mux *http.ServeMux, embedOrigins func(event.ProjectID) []string) {
	registerAssets(mux, "dist/customer/assets")
	mux.HandleFunc("GET /customer/embed.js", serveEmbedScript)
	mux.HandleFunc("GET /customer/{project}/{$}", func(w http.ResponseWriter, r *http.Request) {
		project, err := strconv.ParseUint(r.PathValue("project"), 10, 32)
		if err != nil {
			http.Error(w, "the customer's page is at /customer/{project}/, where the project is a number", http.StatusNotFound)
			return
		}
		serveCustomerPage(w, strings.Join(embedOrigins(event.ProjectID(project)), " "))
	})
}

func serveCustomerPage(w http.ResponseWriter, origins string) {
	content, err := built.ReadFile("dist/customer/index.html")
	if err != nil {
		http.Error(w, "this build lacks the customer's page; run make web", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(customerPolicy, cmp.Or(origins, "'none'")))
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(bytes.Replace(content, []byte("{{origins}}"), []byte(html.EscapeString(origins)), 1)) // fails only when the caller has left
}

func serveEmbedScript(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Cache-Control", "public, max-age=300") // its name has no hash, and it must keep up with the page
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	w.Header().Set("Access-Control-Allow-Origin", "*") // for a tag with crossorigin or integrity
	_, _ = w.Write(embedScript)                        // fails only when the caller has left
}
