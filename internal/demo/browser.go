package demo

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// webshop is the storefront's code in the shopper's browser, which has Sentry's SDK and no other.
const webshop = "webshop"

func browserBugs() []bug {
	return []bug{
		{"GET /products/:slug", 0.008, browserSDK, missingSize},
		{"GET /products/:slug", 0.03, browserSDK, unfinishedWishlist},
		{"GET /search", 0.003, browserSDK, staleChunk},
		{"POST /cart/items", 0.006, browserSDK, fullStorage},
		{"GET /orders/:id", 0.5, browserSDK, unknownArrival},
		{"POST /checkout", 1, browserSDK, failedPurchase},
		{"POST /checkout", 0.2, browserSDK, slowPurchase},
	}
}

func browserSDK(s *span, d dice, event object) {
	browser := s.attribute("browser.name")
	version := map[string]string{"Chrome": "141.0.0", "Safari": "26.1", "Firefox": "144.0", "Edge": "141.0.0"}[browser]
	system := d.oneOf("Windows", "Android", "macOS", "Linux")
	if browser == "Safari" {
		system = d.oneOf("iOS", "macOS")
	}
	host := "shop.example"
	if s.site.environment != production {
		host = s.site.environment + "." + host
	}
	event["platform"], event["sdk"] = "javascript", object{"name": "sentry.javascript.browser", "version": "10.20.0"}
	event["release"], event["transaction"], event["user"] = webshop+"@"+s.pod.version, s.attribute("http.route"), s.shopper()
	event["tags"] = object{"service": webshop, "cloud.region": s.site.region, "currency": s.site.currency, "theme": d.oneOf("light", "dark")}
	event["request"] = object{"method": http.MethodGet, "url": "https://" + host + s.attribute("url.path"), "headers": object{
		"Referer": "https://" + host + "/", "User-Agent": fmt.Sprintf("Mozilla/5.0 (%s) %s/%s", system, browser, version),
	}}
	addContext(event, "browser", object{"name": browser, "version": version})
	addContext(event, "os", object{"name": system})
}

// script returns a frame as it is once a source map has been applied.
func script(file, function, text string) object {
	frame := frameAt("src/"+file, function, text)
	line, _ := frame["context_line"].(string)
	frame["colno"] = strings.Index(line, text) + 1
	return frame
}

func scriptLibrary(file, function string, line int) object {
	return object{"filename": "node_modules/" + file, "function": function, "lineno": line, "colno": 17, "in_app": false}
}

func listener() object {
	return scriptLibrary("@sentry/browser/build/npm/esm/helpers.js", "sentryWrapped", 93)
}

// journey is how the shopper came to the page of s, and then what they did there.
func journey(s *span, d dice, then ...crumb) []crumb {
	from := d.oneOf("/", "/search", "/sale/outdoor")
	return append([]crumb{
		{19 * time.Second, "fetch", "", object{"method": http.MethodGet, "url": "/cart", "status_code": http.StatusOK}},
		{11 * time.Second, "ui.click", "main > ul.products > li > a." + s.product.slug, nil},
		{10 * time.Second, "navigation", "", object{"from": from, "to": s.attribute("url.path")}},
	}, then...)
}

func missingSize(s *span, d dice) *report {
	size := d.oneOf("XS", "XXL", "47")
	return &report{
		unhandled: true, extra: object{"size": size, "sku": s.product.sku},
		breadcrumbs: journey(s, d, crumb{3 * time.Millisecond, "console", "Restoring size " + size, nil}),
		exceptions: []object{exception("TypeError", "Cannot read properties of null (reading 'dataset')", listener(),
			script("product.js", "mountProduct", "restoreChoice(form);"),
			script("product.js", "restoreChoice", "selectVariant(form, size);"),
			script("product.js", "selectVariant", "option.dataset"))},
	}
}

// unfinishedWishlist is in the next release, so only staging has it.
func unfinishedWishlist(s *span, d dice) *report {
	if s.site.environment == production {
		return nil
	}
	return &report{unhandled: true, breadcrumbs: journey(s, d), exceptions: []object{
		exception("ReferenceError", "wishlist is not defined", listener(),
			script("product.js", "mountProduct", "markFavourite(page"),
			script("product.js", "markFavourite", "wishlist.has")),
	}}
}

func staleChunk(s *span, d dice) *report {
	message := fmt.Sprintf("Loading chunk 417 failed.\n(error: https://shop.example/assets/417.%s.js)", d.hex(8))
	return &report{
		unhandled: true, breadcrumbs: journey(s, d, crumb{240 * time.Millisecond, "ui.click", "aside > button.filters", nil}),
		exceptions: []object{exception("ChunkLoadError", message, listener(),
			script("pages.js", "openFilters", "import("),
			scriptLibrary("webpack/runtime/ensure chunk", "ensureChunk", 6))},
	}
}

func fullStorage(s *span, d dice) *report {
	const message = "Failed to execute 'setItem' on 'Storage': Setting the value of 'cart-history' exceeded the quota."
	return &report{
		level: "warning", extra: object{"saved_carts": 4000 + d.IntN(900)},
		breadcrumbs: journey(s, d, crumb{s.ended, "ui.click", "form.buy > button.add", nil}, fetched(s)),
		exceptions: []object{exception("QuotaExceededError", message, listener(),
			script("pages.js", "onCartChanged", "saveCart(cart);"),
			script("pages.js", "saveCart", "localStorage.setItem"))},
	}
}

// unknownArrival follows when the carrier would not say where a parcel is.
func unknownArrival(s *span, d dice) *report {
	if s.logged("showing the last known status") == "" {
		return nil
	}
	return &report{unhandled: true, breadcrumbs: journey(s, d, fetched(s)), exceptions: []object{
		exception("RangeError", "Invalid time value", listener(),
			script("pages.js", "renderParcel", "formatArrival(parcel);"),
			script("pages.js", "formatArrival", "format.format(")),
	}}
}

func failedPurchase(s *span, d dice) *report {
	if s.failure == "" {
		return nil
	}
	paying := script("checkout.js", "onPay", "await placeOrder")
	return &report{
		unhandled: true, extra: object{"cart": object{"sku": s.product.sku, "price": s.product.price, "currency": s.site.currency}},
		breadcrumbs: journey(s, d, crumb{s.ended, "ui.click", "form#payment > button.pay", nil}, fetched(s)),
		exceptions: []object{
			exception("HttpError", "the server answered 502 to POST /checkout", paying,
				script("checkout.js", "placeOrder", "await postJSON"), script("checkout.js", "postJSON", "new HttpError")),
			exception("CheckoutError", "Could not place order for cart "+d.hex(12), listener(), paying,
				script("checkout.js", "placeOrder", "new CheckoutError")),
		},
	}
}

func slowPurchase(s *span, d dice) *report {
	const patience = 2 * time.Second
	if s.failure != "" || s.ended < patience {
		return nil
	}
	return &report{
		level: "warning", message: object{"message": "Placing an order took %s ms", "params": []any{s.ended.Milliseconds()}},
		breadcrumbs: journey(s, d, crumb{s.ended, "ui.click", "form#payment > button.pay", nil}, fetched(s)),
	}
}

// fetched is the request that s answered.
func fetched(s *span) crumb {
	return crumb{0, "fetch", "", object{
		"method": s.attribute("http.request.method"), "url": s.attribute("url.path"), "status_code": s.attribute("http.response.status_code"),
	}}
}
