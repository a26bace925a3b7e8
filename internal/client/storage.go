package client

import (
	"context"
	"encoding/json"
	"net/http"
)

// Storage returns where the server's data is, as the server sent it.
func (c Client) Storage(ctx context.Context) (status json.RawMessage, err error) {
	err = c.call(ctx, request{method: http.MethodGet, path: "/api/v1/server/storage"}, &status)
	return status, err
}
