package channels

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"
)

func TestTheHeartBeatsOnlyInHealth(t *testing.T) {
	monitor := newReceiver(t, refusing(http.StatusBadGateway, 1))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	health, beatsBefore := []error{nil, nil, errors.New("ill"), errors.New("ill"), nil, nil}, []int{}
	Heartbeat{URL: monitor.url, Every: time.Millisecond}.Run(ctx, func(context.Context) error {
		if beatsBefore = append(beatsBefore, len(monitor.requests())); len(beatsBefore) == len(health) {
			stop()
		}
		return health[len(beatsBefore)-1]
	})
	equal(t, "the beats before each check", beatsBefore, []int{0, 1, 2, 2, 2, 3})
}
