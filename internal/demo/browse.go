package demo

import (
	"fmt"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/event"
)

// visit is one request of a shopper's browser.
func (r *request) visit() {
	switch kind := r.IntN(100); {
	case kind < 38:
		r.viewProduct()
	case kind < 56:
		r.search()
	case kind < 76:
		r.changeCart()
	case kind < 85:
		r.signIn()
	case kind < 92:
		r.buy()
	case kind < 96:
		r.trackParcel()
	default:
		path := r.oneOf("/favicon.png", "/sale/winter", "/products/discontinued-umbrella", "/blog/feed", "/apple-touch-icon.png")
		r.open(http.MethodGet, "/*", path).respond(http.StatusNotFound)
	}
}

func (r *request) viewProduct() {
	front, status := r.open(http.MethodGet, "/products/:slug", "/products/"+r.product.slug), http.StatusOK
	stock := front.call(inventory, "GetStock")
	stock.set("product.sku", r.product.sku)
	stock.redis("GET", "stock:"+r.product.sku).lasts(0.5)
	if r.chance(0.7) {
		stock.debug("Cache hit for stock of "+r.product.sku, "product.sku", r.product.sku, "cache.hit", true)
	} else {
		stock.query("stock", "SELECT warehouse, quantity FROM stock WHERE sku = $1", 3)
		stock.info(fmt.Sprintf("Loaded stock of %s from warehouse %s: %d left", r.product.sku, r.warehouse(), r.IntN(240)),
			"product.sku", r.product.sku, "cache.hit", false, "duration_ms", stock.ms())
	}
	stock.end()
	view := front.child(event.InternalSpan, "render product")
	view.spend(22)
	if r.chance(0.012) {
		const problem = "Cannot read properties of undefined (reading 'thumbnail')"
		status = http.StatusInternalServerError
		view.error("Failed to render product page "+r.product.slug, view.raise("TypeError", problem, "TypeError: "+problem+galleryStack)...)
	} else if r.chance(0.4) {
		view.debug(fmt.Sprintf("Rendered template product/%s with %d recommendations", r.oneOf("detail", "gallery", "bundle"), 2+r.IntN(7)))
	}
	view.end()
	front.respond(status)
}

func (r *request) search() {
	front := r.open(http.MethodGet, "/search", "/search")
	words := r.oneOf("kettle", "raincoat", "gift", "boots", "lantern", "Teekanne", "café press", "tent", "wool blanket", "雨具")
	stock := front.call(inventory, "Search")
	stock.query("products", "SELECT id, title FROM products WHERE document @@ websearch_to_tsquery($1) LIMIT 48", 31)
	stock.spend(7)
	found := r.IntN(48)
	stock.info(fmt.Sprintf("Search for %q matched %d products", words, found), "search.results", found, "duration_ms", stock.ms())
	stock.end()
	front.respond(http.StatusOK)
}

func (r *request) changeCart() {
	front := r.open(http.MethodPost, "/cart/items", "/cart/items")
	basket := front.call(cart, "Change")
	if r.chance(0.04) {
		lost := basket.redis("HGETALL", "cart:"+r.user)
		lost.failure = "i/o timeout"
		lost.lasts(250)
		basket.warn(fmt.Sprintf("redis at cache-%s.shop.internal:6379 timed out, reconnecting", r.oneOf("primary", "replica", "standby")), "duration_ms", basket.ms())
	}
	basket.redis("HGETALL", "cart:"+r.user).lasts(1)
	basket.spend(4)
	quantity := 1 + r.IntN(3)
	about := []any{"user.name", r.user, "product.sku", r.product.sku, "quantity", quantity, "duration_ms", basket.ms()}
	switch kind := r.IntN(10); {
	case kind < 7:
		basket.info(fmt.Sprintf("added %d x %s to the cart of %s", quantity, r.product.slug, r.user), about...)
	case kind < 9:
		basket.info(fmt.Sprintf("removed %s from the cart of %s", r.product.slug, r.user), about...)
	default:
		basket.warn(fmt.Sprintf("coupon %s has expired, not applied for %s", r.oneOf("WELCOME", "AUTUMN", "FREESHIP"), r.user), "user.name", r.user)
	}
	basket.redis("HSET", "cart:"+r.user).lasts(1)
	basket.debug(fmt.Sprintf("saved cart %s with %d items", r.hex(12), quantity+r.IntN(4)))
	basket.end()
	front.respond(http.StatusOK)
}

func (r *request) signIn() {
	front, status := r.open(http.MethodPost, "/session", "/session"), http.StatusOK
	front.query("accounts", "SELECT id, digest FROM accounts WHERE handle = $1", 2)
	if front.child(event.InternalSpan, "verify credentials").lasts(80); r.chance(0.12) {
		status = http.StatusUnauthorized
		front.warn(fmt.Sprintf("Sign-in failed for %s from %s", r.user, r.address()), "user.name", r.user)
	} else {
		front.info(fmt.Sprintf("User %s signed in with %s", r.user, r.oneOf("passkey", "email", "sso")), "user.name", r.user)
		basket := front.call(cart, "Merge")
		basket.redis("RENAME", "cart:guest cart:"+r.user).lasts(1)
		basket.info(fmt.Sprintf("merged a guest cart of %d items into the cart of %s", 1+r.IntN(4), r.user), "user.name", r.user)
		basket.end()
	}
	front.respond(status)
}

func (r *request) trackParcel() {
	order, carrier := r.orderID(), r.carrier()
	front := r.open(http.MethodGet, "/orders/:id", "/orders/"+order)
	post := front.call(shipping, "Track")
	post.set("order.id", order)
	tracking := post.fetch(http.MethodGet, "api."+carrier+".example", "/parcels/"+r.text("0123456789", 14))
	if r.chance(0.08) {
		tracking.answered(http.StatusTooManyRequests, 40)
		post.warn(fmt.Sprintf("Carrier api.%s.example answered 429, showing the last known status", carrier), "shipping.carrier", carrier, "duration_ms", post.ms())
	} else {
		tracking.answered(http.StatusOK, 140)
		post.info(fmt.Sprintf("Parcel of order %s is %s", order, r.oneOf("underway", "delivered", "sorted", "delayed")),
			"order.id", order, "shipping.carrier", carrier, "duration_ms", post.ms())
	}
	post.end()
	front.respond(http.StatusOK)
}
