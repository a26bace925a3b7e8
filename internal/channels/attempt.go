package channels

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

const (
	attemptTimeout = 30 * time.Second
	// Pauses double from a second. A receiver that is back hears within the longest.
	longestPause = 2 * time.Minute
	// By then a notice is history, and the later ones of its alert have waited enough.
	giveUpAfter      = 24 * time.Hour
	maxProblemLength = 400
)

// People read these kinds, so groups that change together share a message. Slack takes 50 blocks.
var groupsInMessage = map[string]int{slack: 10, email: maxMerged}

const maxMerged = 50

// merged returns the deliveries at the front of a queue that go in one message.
func merged(kind string, waiting []control.Delivery) []control.Delivery {
	count := 1
	for count < min(len(waiting), groupsInMessage[kind]) && headingOf(waiting[count].Notice) == headingOf(waiting[0].Notice) {
		count++
	}
	return waiting[:count]
}

// send tries once.
func (c *Channels) send(ctx context.Context, ch channel, deliveries []control.Delivery) (err error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	project, _ := c.store.Project(deliveries[0].Project)
	m := message{deliveries, project.Name, c.config.Origin, c.keyOf(deliveries[0])}
	switch {
	case ch.isLost():
		return errLostSecrets
	case ch.Kind == email:
		err = c.sendEmail(ctx, ch, m)
	case ch.Kind == slack:
		err = c.sendSlack(ctx, ch, m)
	case ch.Kind == pagerDuty:
		err = c.sendPagerDuty(ctx, ch, m)
	default:
		err = c.sendWebhook(ctx, ch, m)
	}
	if err != nil && !isDelivered(err) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the receiver did not answer within %v", attemptTimeout)
	}
	return err
}

func isDelivered(err error) bool {
	_, isRemark := errors.AsType[remarkError](err)
	return err == nil || isRemark
}

// outcomeOf decides what becomes of deliveries, given what send returned.
func outcomeOf(err error, ch channel, tried []control.Delivery, now time.Time) control.Attempt {
	outcome := control.Attempt{State: control.DeliveryFailed, Tried: now.UTC()}
	if err != nil {
		outcome.Problem = control.Abridge(oneLine(ch.scrub(err.Error())), maxProblemLength)
	}
	_, isHopeless := errors.AsType[hopelessError](err)
	switch youngest := tried[len(tried)-1]; {
	case isDelivered(err):
		outcome.State = control.DeliveryDelivered
	case !isHopeless && youngest.Notice.Status != control.NoticeTest && now.Sub(youngest.Created) < giveUpAfter:
		pause := min(time.Second<<min(tried[0].Attempts, 10), longestPause)
		busy, _ := errors.AsType[busyError](err)
		outcome.State, outcome.Due = control.DeliveryWaiting, now.Add(max(pause-rand.N(pause/4), busy.wait))
	}
	return outcome
}
