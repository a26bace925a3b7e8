package demo

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// The inventory and the worker are in Python, and give Sentry's SDK the exceptions that they survive.
func pythonBugs() []bug {
	return []bug{
		{"shop.Inventory/Reserve", 1, pythonSDK, outOfStock},
		{"shop.Inventory/GetStock", 0.1, pythonSDK, newWarehouse},
		{"shop.Inventory/Search", 0.04, pythonSDK, foreignSearch},
		{"process " + ordersTopic, 0.4, pythonSDK, lostMailRelay},
		{"resize_images", 0.015, pythonSDK, brokenImage},
		{"refresh_recommendations", 0.02, pythonSDK, slowRecommender},
	}
}

func pythonSDK(s *span, _ dice, event object) {
	event["platform"], event["sdk"] = "python", object{"name": "sentry.python", "version": "2.42.0"}
	event["release"], event["server_name"] = s.pod.service.name+"@"+s.pod.version, s.pod.name
	event["tags"] = object{"service": s.pod.service.name, "cloud.region": s.site.region}
	addContext(event, "runtime", object{"name": "CPython", "version": "3.13.7"})
	if event["transaction"] = s.name; s.pod.service.name == worker {
		event["transaction"] = "worker.tasks." + s.attribute("task.name")
	} else {
		event["user"] = s.shopper()
	}
}

// python takes the local variables as names and values.
func python(module, function, text string, variables ...any) object {
	frame := frameAt(strings.ReplaceAll(module, ".", "/")+".py", function, text)
	vars := object{}
	for _, variable := range pairs(variables) {
		vars[variable.Key] = variable.Value.Any()
	}
	frame["module"], frame["abs_path"], frame["vars"] = module, fmt.Sprint("/app/", frame["filename"]), vars
	return frame
}

func pythonLibrary(module, function string, line int, text string) object {
	file := strings.ReplaceAll(module, ".", "/") + ".py"
	return object{
		"module": module, "filename": file, "abs_path": "/usr/local/lib/python3.13/site-packages/" + file,
		"function": function, "lineno": line, "context_line": text, "in_app": false,
	}
}

func served() object {
	return pythonLibrary("grpc._server", "_call_behavior", 610, "response_or_iterator = behavior(argument, context)")
}

func tasked() object {
	return pythonLibrary("celery.app.trace", "trace_task", 453, "R = retval = fun(*args, **kwargs)")
}

// calls are the statements and commands that s made.
func calls(s *span) (crumbs []crumb) {
	for _, call := range s.spans {
		if text := call.attribute("db.query.text") + call.attribute("db.statement"); call.parent == s && text != "" {
			crumbs = append(crumbs, crumb{s.ended - call.began, "query", text, nil})
		}
	}
	return crumbs
}

func outOfStock(s *span, _ dice) *report {
	if s.logged("is out of stock") == "" {
		return nil
	}
	var quantity int
	_, items, _ := strings.Cut(s.logged("checkout started"), " with ")
	_, _ = fmt.Sscan(items, &quantity) // the line has a number there
	about := []any{"sku", s.product.sku, "quantity", quantity}
	return &report{level: "warning", breadcrumbs: calls(s), exceptions: []object{
		exception("CheckViolation", `new row for relation "stock" violates check constraint "quantity_not_negative"`,
			python("inventory.stock", "reserve", "return take(", about...),
			python("inventory.stock", "take", "cursor.execute(", about...),
			pythonLibrary("psycopg.cursor", "execute", 97, "raise ex.with_traceback(None)")),
		exception("OutOfStock", fmt.Sprintf("cannot reserve %d of %s", quantity, s.product.sku), served(),
			python("inventory.server", "Reserve", "stock.reserve("),
			python("inventory.stock", "reserve", "raise OutOfStock", about...)),
	}}
}

func newWarehouse(s *span, _ dice) *report {
	if s.logged("from warehouse uplands") == "" {
		return nil
	}
	return &report{breadcrumbs: calls(s), exceptions: []object{
		exception("KeyError", "'uplands'", served(),
			python("inventory.server", "GetStock", "stock.dispatch_days(", "level", "<Level "+s.product.sku+">"),
			python("inventory.stock", "dispatch_days", "DISPATCH_DAYS[", "warehouse", "uplands")),
	}}
}

func foreignSearch(s *span, _ dice) *report {
	_, words, _ := strings.Cut(s.logged("Search for"), `"`)
	words, _, _ = strings.Cut(words, `"`)
	at := strings.IndexFunc(words, func(r rune) bool { return r > unicode.MaxASCII })
	if at < 0 {
		return nil
	}
	message := fmt.Sprintf("'ascii' codec can't encode character %+q in position %d: ordinal not in range(128)", []rune(words)[at], at)
	return &report{breadcrumbs: calls(s), exceptions: []object{
		exception("UnicodeEncodeError", message, served(),
			python("inventory.server", "Search", "stock.count_search("),
			python("inventory.stock", "count_search", `encode("ascii")`, "words", words)),
	}}
}

func lostMailRelay(s *span, _ dice) *report {
	_, relay, retried := strings.Cut(s.logged("will be retried"), "retried: ")
	if !retried || s.pod.service.name != worker {
		return nil
	}
	relay, _, _ = strings.Cut(relay, " ")
	order := s.attribute("order.id")
	return &report{
		extra:       object{"celery-job": object{"task_name": "worker.tasks.send_receipt", "args": []string{order}, "retries": 0}},
		breadcrumbs: []crumb{{120 * time.Millisecond, "worker.mail", "Connected to " + relay, nil}},
		exceptions: []object{
			exception("SMTPServerDisconnected", "Connection unexpectedly closed",
				python("worker.tasks", "deliver", "relay.send_message"),
				pythonLibrary("smtplib", "getreply", 405, `raise SMTPServerDisconnected("Connection unexpectedly closed")`)),
			exception("DeliveryError", relay+" did not take the message", tasked(),
				python("worker.tasks", "send_receipt", "deliver(relays", "order_id", order),
				python("worker.tasks", "deliver", "raise DeliveryError", "relay", "<Relay "+relay+">")),
		},
	}
}

func brokenImage(s *span, _ dice) *report {
	path := "/srv/uploads/" + s.product.slug + ".heic"
	member := func(width int) object {
		return exception("UnidentifiedImageError", "cannot identify image file '"+path+"'",
			python("worker.tasks", "resize", "Image.open", "path", path, "width", width),
			pythonLibrary("PIL.Image", "open", 3580, "raise UnidentifiedImageError(msg)"))
	}
	return &report{exceptions: []object{
		member(320), member(1280),
		exception("ExceptionGroup", "unhandled errors in a TaskGroup", tasked(), python("worker.tasks", "resize_images", "TaskGroup()", "path", path)),
	}}
}

// slowRecommender fails in two ways, which the sender's own fingerprint makes one issue.
func slowRecommender(s *span, d dice) *report {
	return &report{fingerprint: []string{"recommender-unavailable"}, exceptions: []object{
		exception(d.oneOf("ReadTimeout", "ConnectTimeout"), "recommender.example did not answer in 0.5 s", tasked(),
			python("worker.tasks", "refresh_recommendations", "app.http.get(", "sku", s.product.sku),
			pythonLibrary("httpx._transports.default", "map_httpcore_exceptions", 118, "raise mapped_exc(message) from exc")),
	}}
}
