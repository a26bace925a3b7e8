package sentry

import (
	"bytes"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// maxFields leaves room for the attributes that are added to those that were sent.
const maxFields = intake.MaxAttributes - 32

// add leaves out what a record has no room for, since no tag is worth its event. Of two with one name, the last wins.
func (d *decoder) add(key []byte, content event.Value) {
	if len(d.fields) < maxFields && len(key) <= intake.MaxKeyBytes {
		d.fields = append(d.fields, intake.Field{Key: key, Value: content})
	}
}

func (d *decoder) addText(key string, content []byte) {
	if len(content) > 0 {
		d.fields = append(d.fields, intake.Field{Key: []byte(key), Value: event.StringValue(content)})
	}
}

// field returns the value that has been added under the first of the keys to have one.
func (d *decoder) field(keys ...string) (event.Value, bool) {
	for _, key := range keys {
		for _, field := range slices.Backward(d.fields) {
			if string(field.Key) == key {
				return field.Value, true
			}
		}
	}
	return event.Value{}, false
}

func (d *decoder) text(keys ...string) []byte {
	content, _ := d.field(keys...)
	return content.Text
}

// addTags adds them as the strings that they are in Sentry, whatever an SDK made of them.
func (d *decoder) addTags(tags value) {
	for name, content := range tags.pairs() {
		d.add(name, event.StringValue(content.spelled()))
	}
}

// addData adds the members of an object with their types.
func (d *decoder) addData(data value) {
	for name, content := range data.pairs() {
		d.add(name, content.typed())
	}
}

// addAttributes adds what logs and newer spans have: {"name":{"type":…,"value":…}}.
func (d *decoder) addAttributes(attributes value) {
	for name, attribute := range attributes.pairs() {
		for member := range attribute.children() {
			if string(member.key()) == "value" {
				attribute = member
			}
		}
		if attribute.kind() != absent {
			d.add(name, attribute.typed())
		}
	}
}

// addUser returns what tells the user apart from others.
func (d *decoder) addUser(root value) []byte {
	user := root.get("user")
	id, name, email, ip := user.get("id").bytes(), user.get("username").bytes(), user.get("email").bytes(), user.get("ip_address")
	address := ip.bytes()
	// A browser does not know its own address, and asks for it to be filled in.
	if ip.is("{{auto}}") || !ip.exists() && root.get("sdk").get("settings").get("infer_ip").is("auto") {
		if address = []byte(d.request.address()); ip.exists() {
			ip.set(address)
		}
	}
	d.addText("user.id", id)
	d.addText("user.username", name)
	d.addText("user.email", email)
	d.addText("user.ip", address)
	return firstOf(id, name, email, address)
}

// addContexts adds what Sentry makes tags of, under the same names.
func (d *decoder) addContexts(root value, fault *event.Fault) {
	contexts, request := root.get("contexts"), root.get("request")
	d.addClient(root)
	d.addProduct("runtime", productIn(contexts.get("runtime")))
	d.addText("device", contexts.get("device").get("model").bytes())
	d.addText("device.family", contexts.get("device").get("family").bytes())
	url, _, _ := bytes.Cut(request.get("url").bytes(), []byte("?"))
	d.addText("url", url)
	for _, key := range [...]string{"transaction", "server_name", "logger", "dist"} {
		d.addText(key, root.get(key).bytes())
	}
	d.addText("sdk.name", root.get("sdk").get("name").bytes())
	d.addText("sdk.version", root.get("sdk").get("version").bytes())
	if len(fault.Exceptions) > 0 {
		d.fields = append(d.fields, intake.Handled(fault))
	}
}

// addClient adds the browser and the operating system, which a browser tells only in its User-Agent.
func (d *decoder) addClient(root value) {
	browser, system := productIn(root.get("contexts").get("browser")), productIn(root.get("contexts").get("os"))
	agent := root.get("request").get("headers").lookUp("User-Agent")
	if len(browser.name) == 0 {
		browser = browserOf(agent)
	}
	if len(system.name) == 0 && root.get("platform").is("javascript") {
		system = systemOf(agent)
	}
	d.addProduct("browser", browser)
	d.addProduct("os", system)
}

func productIn(context value) product {
	return product{context.get("name").bytes(), context.get("version").bytes()}
}

func (d *decoder) addProduct(key string, p product) {
	if len(p.name) > 0 {
		d.addText(key, bytes.TrimSpace(slices.Concat(p.name, []byte(" "), p.version)))
		d.addText(key+".name", p.name)
	}
}
