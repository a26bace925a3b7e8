package demo

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// account is a business that buys from the shop, and has the shop's stock written to a database of its own.
type account struct {
	name, region string
	syncEvery    time.Duration
	buys         bool
	// trouble says what is wrong with its database during a request, if anything.
	trouble func(*request) *refusal
}

// refusal is how an account's database answers when all is not well.
type refusal struct {
	outcome                  event.ActivityOutcome
	category, cause, message string
}

func accounts() []account {
	return []account{
		{"harbour-outfitters", "us-east-1", 5 * time.Minute, true, nil},
		{"lighthouse-gifts", "us-east-1", 15 * time.Minute, true, nil},
		{"north-pier-hostel", "us-east-1", 2 * time.Minute, false, droppedTable},
		{"saltmarsh-sailing", "us-east-1", 30 * time.Minute, false, nil},
		{"driftwood-cafe", "us-west-2", 10 * time.Minute, true, busyDatabase},
		{"moorland-camps", "us-west-2", 10 * time.Minute, true, nightlyRestart},
		{"fell-and-tarn", badRegion, 10 * time.Minute, true, nil},
		{"kettle-club", badRegion, 15 * time.Minute, true, nil},
		{"alpine-huts", badRegion, 20 * time.Minute, false, nil},
	}
}

// droppedTable is timed by the incidents only so that it begins within the first piece of history that is sent.
// Its notification then has the right time.
func droppedTable(r *request) *refusal {
	const begins, ends = 25 * 60, 8 * 3600
	if !slices.ContainsFunc(r.shop.incidents, func(i incident) bool { return r.second > int64(i)+begins && r.second < int64(i)+ends }) {
		return nil
	}
	return &refusal{event.ActivityFailed, "table_missing", `relation "shop_stock" does not exist`, "Stock levels were not written"}
}

func busyDatabase(r *request) *refusal {
	if !r.chance(0.08) {
		return nil
	}
	return &refusal{event.ActivityWarning, "rate_limited", "too many connections for role", "Stock levels were written at the second attempt"}
}

func nightlyRestart(r *request) *refusal {
	if minute := r.second % 86400 / 60; minute < 9*60 || minute >= 10*60 {
		return nil
	}
	return &refusal{event.ActivityFailed, "connection_refused", "connection refused", "Stock levels were not written"}
}

// playTrade runs what the shop does by the clock for its accounts. It has dice of its own, so it changes no other story.
func (s shop) playTrade(all *telemetry, second int64) {
	for i, a := range accounts() {
		every := func(interval time.Duration, story func(*request, account)) {
			if (second+int64(9973*i))%int64(interval.Seconds()) != 0 {
				return
			}
			at := sites()[slices.IndexFunc(sites(), func(at site) bool { return at.region == a.region })]
			s.run(all, at, second, diceFor(fmt.Sprint(a.name, interval, second)), func(r *request) { story(r, a) })
		}
		every(a.syncEvery, (*request).syncStock)
		if a.buys {
			every(24*time.Hour, (*request).sendInvoice)
		}
	}
}

func (r *request) syncStock(a account) {
	r.spend(25)
	queued := r.clock
	task := r.trace(worker, event.InternalSpan, "sync_stock", "customer.id", a.name)
	task.query("stock", "SELECT sku, quantity FROM stock WHERE changed > $1", 18)
	read, rows, host := r.clock, 2+int(r.about(40)), "db."+a.name+".example"
	task.info(fmt.Sprintf("Writing %d stock levels to %s", rows, host), "customer.id", a.name)
	told := notice{
		customer: a.name, kind: "stock_sync", message: fmt.Sprintf("%d stock levels were written", rows),
		context: object{"table": "shop_stock", "rows": rows, "worker": task.pod.name},
	}
	write := func() *span {
		return task.child(event.ClientSpan, "COPY shop_stock", "db.system.name", "postgresql", "server.address", host, "db.query.text", "COPY shop_stock FROM STDIN")
	}
	if a.trouble != nil {
		if refused := a.trouble(r); refused != nil {
			attempt := write()
			attempt.failure = refused.cause
			attempt.lasts(60)
			task.warn(fmt.Sprintf("%s refused the stock levels: %s", host, refused.cause), "customer.id", a.name)
			told.outcome, told.category, told.message = refused.outcome, refused.category, refused.message
		}
	}
	if told.outcome != event.ActivityFailed {
		write().lasts(280)
	}
	told.stages = stages{{"queue", queued}, {"catalogue", read - queued}, {"database", r.clock - read}}
	task.end()
	task.tell(told)
}

func (r *request) sendInvoice(a account) {
	task, number := r.trace(worker, event.InternalSpan, "send_invoice", "customer.id", a.name), fmt.Sprint("INV-", 10_000+r.IntN(90_000))
	task.query("orders", "SELECT id, total FROM orders WHERE account_id = $1 AND invoice IS NULL", 12)
	task.runTask("send_invoice", 400, "customer.id", a.name)
	task.tell(notice{customer: a.name, kind: "invoice", message: "Invoice " + number + " was sent", milestone: true, context: object{"invoice": number}})
}

// tellOfOrder tells the account that the shopper buys for, if any. A declined card or an empty shelf was plain at the checkout.
func (r *request) tellOfOrder(front, till *span, o order, status int) {
	buyers := slices.DeleteFunc(accounts(), func(a account) bool { return !a.buys || a.region != r.site.region })
	d := diceFor("trade" + r.user)
	if !d.chance(0.2) || r.site.environment != production || status != http.StatusCreated && status != http.StatusBadGateway {
		return
	}
	atTill := till.ended - till.began
	told := notice{
		customer: buyers[d.IntN(len(buyers))].name, kind: "order", message: fmt.Sprintf("Order %s was placed", o.id),
		stages:  stages{{"storefront", front.ended - atTill}, {"checkout", atTill}},
		context: object{"order": o.id, "margin_percent": 18 + d.IntN(20)},
	}
	if status == http.StatusBadGateway {
		told.outcome, told.category, told.message = event.ActivityFailed, "service_unavailable", fmt.Sprintf("Order %s could not be paid for, and you were not charged", o.id)
	}
	front.tell(told)
}
