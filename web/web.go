// Package web serves the browser app and the customer's page, which are built into dist by make web.
package web

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"embed"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
)

var (
	//go:embed dist/index.html
	page string
	//go:embed dist
	built embed.FS
)

// Scripts come only from this server. The nonce is for the style sheets that the search bar and dialogs write, and data: for a brand's logo.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-%s'; font-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Register adds the app's pages and files to mux. None of them holds data, so they are open to anyone.
func Register(mux *http.ServeMux) {
	for _, pattern := range []string{"/{$}", "/sign-in", "/welcome", "/projects/", "/organisations/", "/server/"} {
		mux.HandleFunc("GET "+pattern, servePage)
	}
	registerAssets(mux, "dist/assets")
}

func registerAssets(mux *http.ServeMux, folder string) {
	names, _ := fs.Glob(built, folder+"/*") // fails only for a malformed pattern
	for _, name := range names {
		mux.HandleFunc("GET "+strings.TrimPrefix(name, "dist"), serveAsset(name))
	}
}

func servePage(w http.ResponseWriter, _ *http.Request) {
	nonce := rand.Text()
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(policy, nonce))
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write([]byte(strings.Replace(page, "{{nonce}}", nonce, 1))) // fails only when the caller has left
}

func serveAsset(name string) http.HandlerFunc {
	plain := sync.OnceValue(func() []byte {
		content, _ := built.ReadFile(name) // it was just listed
		return content
	})
	compressed := sync.OnceValue(func() []byte {
		var buffer bytes.Buffer
		writer := gzip.NewWriter(&buffer)
		_, _ = writer.Write(plain()) // a buffer takes everything
		_ = writer.Close()
		return buffer.Bytes()
	})
	return func(w http.ResponseWriter, r *http.Request) {
		content := plain
		if path.Ext(name) != ".woff2" && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			content = compressed
			w.Header().Set("Content-Encoding", "gzip")
		}
		w.Header().Set("Vary", "Accept-Encoding")
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable") // names hold a hash of the content
		if kind := mime.TypeByExtension(path.Ext(name)); kind != "" {
			w.Header().Set("Content-Type", kind)
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(content())))
		_, _ = w.Write(content()) // fails only when the caller has left
	}
}
