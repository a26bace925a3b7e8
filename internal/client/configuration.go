package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

const configurationPath = "/api/v1/configuration"

// Apply sends a configuration as JSON, and returns the changes as the server describes them.
func (c Client) Apply(ctx context.Context, configuration []byte, parameters url.Values) ([]json.RawMessage, error) {
	var changes struct{ Rows []json.RawMessage }
	err := c.call(ctx, request{method: http.MethodPost, path: configurationPath, query: parameters, contentType: "application/json", body: configuration}, &changes)
	return changes.Rows, err
}

// Configuration exports what Apply takes.
func (c Client) Configuration(ctx context.Context, parameters url.Values) (configuration json.RawMessage, err error) {
	err = c.call(ctx, request{method: http.MethodGet, path: configurationPath, query: parameters}, &configuration)
	return configuration, err
}
