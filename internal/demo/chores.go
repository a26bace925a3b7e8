package demo

import (
	"fmt"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// chore is work that each site does by the clock.
type chore struct {
	every time.Duration
	story func(*request)
}

func chores() []chore {
	return []chore{
		{30 * time.Second, (*request).reportQueue},
		{45 * time.Second, (*request).runAnyTask},
		{time.Minute, (*request).reportPool},
		{2 * time.Minute, (*request).expireCarts},
		{5 * time.Minute, (*request).checkpoint},
		{7 * time.Minute, (*request).vacuum},
		{10 * time.Minute, (*request).warnOfLowStock},
		{15 * time.Minute, (*request).importPrices},
		{20 * time.Minute, (*request).rejectReview},
	}
}

// The worker believes that it writes to a terminal.
const (
	green  = "\x1b[32m"
	yellow = "\x1b[33m"
	cyan   = "\x1b[1;36m"
	dim    = "\x1b[2m"
	plain  = "\x1b[0m"
)

func (r *request) runAnyTask() {
	name := r.oneOf("resize_images", "refresh_recommendations", "sync_newsletter", "rebuild_sitemap")
	r.trace(worker, event.InternalSpan, name).runTask(name, 900)
}

// runTask does the work of a span of the worker, and ends it.
func (s *span) runTask(name string, medianMS float64, about ...any) {
	defer s.end()
	s.set("task.name", name)
	about = append(about, "task.name", name)
	if s.spend(medianMS); s.chance(0.05) {
		s.note("retry", "attempt", 2)
		s.warn(fmt.Sprintf("%s↻%s Task %s will be retried: %s.mail.example closed the connection", yellow, plain, cyan+name+plain, s.oneOf("smtp", "relay", "bulk")), about...)
		s.spend(medianMS)
	}
	s.info(fmt.Sprintf("%s✓%s Task %s succeeded %sin %.0f ms%s", green, plain, cyan+name+plain, dim, s.ms(), plain), append(about, "duration_ms", s.ms())...)
}

func (r *request) reportQueue() {
	queue, depth := r.oneOf("default", "mail", "images"), int(r.about(6))
	r.on(worker).debug(fmt.Sprintf("Queue %s has %d waiting tasks", queue, depth), "queue.name", queue, "queue.depth", depth)
}

func (r *request) reportPool() {
	bank := r.on(payments)
	size := poolSize(bank.pod)
	active := min(size, 3+r.IntN(5))
	bank.debug(fmt.Sprintf("HikariPool-1 - Pool stats (total=%d, active=%d, idle=%d)", size, active, size-active), "db.pool.size", size)
}

func (r *request) expireCarts() {
	r.on(cart).info(fmt.Sprintf("expired %d carts that were idle for over 72h", r.IntN(30)))
}

func (r *request) checkpoint() {
	db := r.on(database)
	db.info("checkpoint starting: time")
	db.spend(2400)
	db.info(fmt.Sprintf("checkpoint complete: wrote %d buffers; %d WAL files recycled", int(r.about(900)), r.IntN(4)))
}

func (r *request) vacuum() {
	table := r.oneOf("carts", "stock", "sessions", "orders")
	r.on(database).info(fmt.Sprintf(`automatic vacuum of table "shop.public.%s": removed %d dead rows`, table, int(r.about(3000))), "db.collection.name", table)
}

func (r *request) warnOfLowStock() {
	r.on(inventory).warn(fmt.Sprintf("Only %d of %s left in warehouse %s", 1+r.IntN(5), r.product.sku, r.warehouse()), "product.sku", r.product.sku)
}

func (r *request) importPrices() {
	stock := r.trace(inventory, event.InternalSpan, "import_prices")
	defer stock.end()
	path := fmt.Sprintf("/srv/feeds/%s/prices.csv", r.oneOf("outdoor", "kitchen", "stationery"))
	stock.spend(700)
	stock.error(fmt.Sprintf("Skipped row %d of %s%s", 2+r.IntN(900), path, priceStack), "exception.type", "ValueError")
	stock.query("prices", "COPY prices (sku, amount) FROM STDIN", 700)
	stock.info(fmt.Sprintf("Imported %d prices from %s", 900+r.IntN(200), path), "duration_ms", stock.ms())
}

func (r *request) rejectReview() {
	front := r.open(http.MethodPost, "/products/:slug/reviews", "/products/"+r.product.slug+"/reviews")
	front.warn(fmt.Sprintf(`Rejected a review by %s that contains markup: <b>Five stars!</b> <img src=x onerror="alert(1)">`, r.user), "user.name", r.user)
	front.respond(http.StatusUnprocessableEntity)
}
