package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/klauspost/compress/gzhttp"
)

// Compress is middleware for an operation whose replies may be megabytes.
func Compress(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next(humago.NewContext(ctx.Operation(), r, w))
	})).ServeHTTP(w, r.WithContext(ctx.Context()))
}
