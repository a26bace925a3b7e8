package demo

import (
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// incident is the second at which a release of payments reaches one region. Its pool of database
// connections is far too small, so purchases there fail until it is rolled back. Soon after, a
// release of checkout reaches every region, and makes purchases slow for two hours.
type incident int64

const (
	badVersion  = "2.15.0"
	slowVersion = "3.5.0"
	badRegion   = "eu-central-1"

	// The app opens on the last hour, and this puts the incident in the middle of it.
	incidentAge = 33 * time.Minute

	// Seconds into an incident.
	rolloutBegins, alertFires, rollbackBegins, incidentEnds = -20, 6 * 60, 11*60 - 20, 11 * 60
	slowBegins, slowEnds                                    = 18 * 60, 138 * 60

	// Shoppers whose purchase failed try again. At the worst, so many do each second.
	triesAgain = 0.3
)

func (s site) hasIncidents() bool { return s.environment == production && s.region == badRegion }

// version returns the version of a service that the request meets, or nothing for the usual one.
func (r *request) version(service string) string {
	for _, i := range r.shop.incidents {
		switch age := r.second - int64(i); {
		case service == payments && r.site.hasIncidents() && age >= 0 && age < incidentEnds:
			return badVersion
		case service == checkout && r.site.environment == production && age >= slowBegins && age < slowEnds:
			return slowVersion
		}
	}
	return ""
}

// play runs what the incident adds to one second of a site.
func (i incident) play(at site, second int64, random dice, run func(func(*request))) {
	age := second - int64(i)
	if at.environment == production && (age == slowBegins || age == slowEnds) {
		run(func(r *request) {
			r.on(deployer).info(fmt.Sprintf("%s %s is live in %s", checkout, r.on(checkout).pod.version, at.region))
		})
	}
	if !at.hasIncidents() || age < rolloutBegins || age > incidentEnds {
		return
	}
	switch age {
	case rolloutBegins:
		run(func(r *request) {
			r.on(deployer).info(fmt.Sprintf("rolling out %s %s to %s", payments, badVersion, badRegion))
		})
	case 0, incidentEnds:
		run((*request).startPayments)
	case alertFires:
		run(func(r *request) {
			r.on(deployer).warn(fmt.Sprintf("%s in %s has been over its error budget for 5m, paging the on-call engineer", payments, badRegion))
		})
	case rollbackBegins:
		run(func(r *request) {
			r.on(deployer).warn(fmt.Sprintf("rolling back %s %s in %s", payments, badVersion, badRegion))
		})
	}
	const secondsToWorst = 90
	for range random.arrivals(triesAgain * min(1, float64(age)/secondsToWorst)) {
		run((*request).buy)
	}
}

func poolSize(p *pod) int {
	if p.version == badVersion {
		return 2
	}
	return 20
}

func (r *request) startPayments() {
	pods := r.shop.fleet.pods(r.site, payments, r.version(payments))
	for _, p := range pods {
		bank := &span{request: r, pod: p}
		bank.info(fmt.Sprintf("HikariPool-1 - Starting with maximumPoolSize=%d", poolSize(p)), "db.pool.size", poolSize(p))
		bank.spend(40)
		bank.info(fmt.Sprintf("Started PaymentsApplication %s in %.1f seconds", p.version, r.about(7)))
	}
	r.on(deployer).info(fmt.Sprintf("%s %s is live in %s on %d pods", payments, pods[0].version, badRegion, len(pods)))
}

const waitForConnection = "HikariPool.getConnection"

// getConnection waits for the bad release's pool, mostly in vain.
func (s *span) getConnection(o order) bool {
	const timeoutMS = 3000
	pool := s.child(event.InternalSpan, waitForConnection, "pool.size", poolSize(s.pod))
	defer pool.end()
	pool.warn(fmt.Sprintf("HikariPool-1 - All connections are in use, waiting behind %d other threads", 8+s.IntN(30)))
	if s.chance(0.15) {
		s.wait(timeoutMS * s.Float64())
		return true
	}
	s.wait(timeoutMS + s.about(4))
	const exception = "org.springframework.jdbc.CannotGetJdbcConnectionException"
	stack := fmt.Sprintf(poolStack, pool.ms())
	pool.raise(exception, "Failed to obtain JDBC Connection", stack[1:])
	s.failure = "no database connection"
	s.error("Could not record the charge for order "+o.id+stack, "order.id", o.id, "amount", o.amount, "duration_ms", s.ms(), "exception.type", exception)
	return false
}
