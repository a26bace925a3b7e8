// Package clock waits.
package clock

import (
	"context"
	"time"
)

// Sleep returns the context's error if that ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
