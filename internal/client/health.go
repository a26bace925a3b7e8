package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
)

const healthPath = "/api/v1/server/health"

// IsLocal reports whether the server's address is on loopback.
func (c Client) IsLocal() bool {
	host, _ := netip.ParseAddr(c.URL.Hostname())
	return host.IsLoopback() || c.URL.Hostname() == "localhost"
}

// Alive returns why the server does not answer. It needs no credential.
func (c Client) Alive(ctx context.Context) error {
	return c.callOnce(ctx, request{method: http.MethodGet, path: "/healthz"}, nil)
}

// Health has the server run all of its checks, and returns their report.
func (c Client) Health(ctx context.Context) (report json.RawMessage, err error) {
	err = c.call(ctx, request{method: http.MethodGet, path: healthPath, query: url.Values{"fresh": {"true"}}}, &report)
	return report, err
}

// Quarantine orders the job that moves orphaned parts aside.
func (c Client) Quarantine(ctx context.Context) (job Job, err error) {
	err = c.call(ctx, request{method: http.MethodPost, path: healthPath + "/quarantine"}, &job)
	return job, err
}

// DeleteQuarantine deletes the parts that were moved aside, and returns the receipt.
func (c Client) DeleteQuarantine(ctx context.Context) (receipt json.RawMessage, err error) {
	err = c.call(ctx, request{method: http.MethodDelete, path: healthPath + "/quarantine"}, &receipt)
	return receipt, err
}
