package demo

import (
	"fmt"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/event"
)

// order is what a shopper is paying for.
type order struct {
	id     string
	items  int
	amount float64
}

func (d dice) orderID() string { return fmt.Sprintf("A%07d", d.IntN(10_000_000)) }

// customerID is the shopper's id at the payment gateway.
func (r *request) customerID() string { return "cus_" + diceFor(r.user).hex(14) }

// buy is the shop's longest story, and the one that the bad releases break.
func (r *request) buy() {
	front := r.open(http.MethodPost, "/checkout", "/checkout")
	o := order{id: r.orderID(), items: 1 + r.IntN(3)}
	o.amount = rounded(float64(o.items)*r.product.price, 2)
	till := front.call(checkout, "PlaceOrder")
	till.set("order.id", o.id, "user.name", r.user, "amount", o.amount)
	status := r.placeOrder(till, o)
	var announced *span
	if status == http.StatusCreated {
		announced = till.publish(o)
	}
	if till.end(); status == http.StatusBadGateway {
		const problem = "checkout answered 503 Service Unavailable"
		front.error(fmt.Sprintf("Could not complete the purchase of %s, showing the apology page", r.user),
			append(front.raise("UpstreamError", problem, "UpstreamError: "+problem+upstreamStack), "user.name", r.user, "order.id", o.id)...)
	}
	if front.respond(status); announced != nil {
		r.followUp(announced, o)
	}
	r.tellOfOrder(front.span, till, o, status)
}

// followUp is the work of an order's two consumers. One goes on with its trace, and the other links to it.
func (r *request) followUp(announced *span, o order) {
	r.spend(40)
	mailer := announced.remote(worker, event.ConsumerSpan, "process "+ordersTopic, messageAbout("process", o)...)
	mailer.runTask("send_receipt", 180, "order.id", o.id)
	stock := r.trace(inventory, event.ConsumerSpan, "process "+ordersTopic, messageAbout("process", o)...)
	mailer.link, stock.link = announced, announced
	stock.query("sales", "INSERT INTO sales (sku, day, sold) VALUES ($1, current_date, $2) ON CONFLICT (sku, day) DO UPDATE SET sold = sales.sold + $2", 4)
	stock.end()
}

// placeOrder returns the status that the shopper gets.
func (r *request) placeOrder(till *span, o order) int {
	till.info(fmt.Sprintf("checkout started by %s with %d items", r.user, o.items), "user.name", r.user, "order.id", o.id, "amount", o.amount)
	r.price(till)
	if !r.reserve(till, o) {
		till.warn(fmt.Sprintf("order %s rejected: %s is out of stock", o.id, r.product.slug), "order.id", o.id, "product.sku", r.product.sku)
		return http.StatusConflict
	}
	const attempts = 3
	status := r.charge(till, o)
	for attempt := 1; status == http.StatusBadGateway && attempt < attempts; attempt++ {
		till.warn(fmt.Sprintf("payments is unavailable, retrying order %s (attempt %d of %d)", o.id, attempt+1, attempts), "order.id", o.id)
		till.note("retry", "attempt", attempt+1)
		r.spend(100)
		status = r.charge(till, o)
	}
	switch status {
	case http.StatusCreated:
		r.ship(till, o)
		till.query("orders", "INSERT INTO orders (id, account_id, total) VALUES ($1, $2, $3)", 5)
		till.info(fmt.Sprintf("order %s placed by %s for %.2f %s", o.id, r.user, o.amount, r.site.currency),
			"user.name", r.user, "order.id", o.id, "amount", o.amount, "currency", r.site.currency, "duration_ms", till.ms())
	case http.StatusBadGateway:
		const problem = "charge: rpc error: code = Unavailable desc = no database connection"
		till.error(fmt.Sprintf("order %s abandoned after %d attempts to charge", o.id, attempts),
			append(till.raise("*status.Error", problem, chargeStack), "order.id", o.id, "amount", o.amount, "duration_ms", till.ms())...)
	}
	return status
}

// price reads the promotions that are running: at once, or in the slow release with a statement for each.
func (r *request) price(till *span) {
	pricing := till.child(event.InternalSpan, "apply promotions")
	defer pricing.end()
	if till.pod.version != slowVersion {
		pricing.query("promotions", "SELECT p.id, r.sku, r.discount FROM promotions p JOIN promotion_rules r ON r.promotion_id = p.id WHERE p.ends_at > now()", 9)
		return
	}
	pricing.query("promotions", "SELECT id FROM promotions WHERE ends_at > now()", 2)
	for id := range 30 + r.IntN(20) {
		pricing.statement("promotion_rules", fmt.Sprint("SELECT sku, discount FROM promotion_rules WHERE promotion_id = ", 7100+id)).lasts(32)
	}
}

func (r *request) reserve(till *span, o order) bool {
	stock := till.call(inventory, "Reserve")
	defer stock.end()
	stock.query("stock", "UPDATE stock SET quantity = quantity - $1 WHERE sku = $2 AND quantity >= $1", 4)
	if r.chance(0.04) {
		return false
	}
	stock.info(fmt.Sprintf("Reserved %d of %s in warehouse %s", o.items, r.product.sku, r.warehouse()), "order.id", o.id, "product.sku", r.product.sku, "duration_ms", stock.ms())
	return true
}

func (r *request) charge(till *span, o order) int {
	bank, method := till.call(payments, "Charge"), r.oneOf("visa", "mastercard", "wallet", "amex")
	defer bank.end()
	bank.set("order.id", o.id, "payment.method", method)
	if bank.pod.version == badVersion && !bank.getConnection(o) {
		return http.StatusBadGateway
	}
	bank.query("ledger", "INSERT INTO ledger (order_id, amount, state) VALUES (?, ?, 'pending')", 3)
	gateway := bank.fetch(http.MethodPost, "api.cardgate.example", "/v1/customers/"+r.customerID()+"/charges")
	gateway.spend(260)
	about := []any{"order.id", o.id, "amount", o.amount, "currency", r.site.currency, "payment.method", method, "duration_ms", bank.ms()}
	switch {
	case r.chance(0.05):
		gateway.answered(http.StatusPaymentRequired, 0)
		bank.warn(fmt.Sprintf("Payment for order %s declined by the issuer: %s", o.id, r.oneOf("insufficient_funds", "expired_card", "do_not_honor")), about...)
		return http.StatusPaymentRequired
	case r.chance(0.02):
		const exception = "java.net.SocketTimeoutException"
		gateway.raise(exception, "Read timed out", gatewayStack[1:])
		gateway.end()
		bank.failure = "the gateway did not answer"
		bank.error("Gateway call failed for order "+o.id+gatewayStack, append(about, "exception.type", exception)...)
		return http.StatusBadGateway
	}
	gateway.answered(http.StatusCreated, 0)
	// A snowflake id, which no float can hold.
	entry := (r.second*1000-1288834974657)<<22 | r.Int64N(1<<22)
	bank.info(fmt.Sprintf("Captured %.2f %s by %s for order %s", o.amount, r.site.currency, method, o.id), append(about, "ledger.entry_id", entry)...)
	return http.StatusCreated
}

func (r *request) ship(till *span, o order) {
	post, carrier := till.call(shipping, "BuyLabel"), r.carrier()
	defer post.end()
	if r.chance(0.3) { // a careless line, for redaction to mend
		post.debug(fmt.Sprintf("POST https://api.%s.example/labels with Authorization: Bearer %s", carrier, r.hex(40)), "shipping.carrier", carrier)
	}
	post.fetch(http.MethodPost, "api."+carrier+".example", "/labels").answered(http.StatusCreated, 190)
	post.info(fmt.Sprintf("Bought a label from %s for order %s", carrier, o.id),
		"order.id", o.id, "shipping.carrier", carrier, "shipping.weight_kg", rounded(r.about(1.2), 2), "duration_ms", post.ms())
}
