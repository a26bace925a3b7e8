package intake

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

const jobLabel, instanceLabel, environmentLabel = "job", "instance", "deployment_environment_name"

// maxInfoValueBytes is where a value of target_info is cut. A Java command line may be far longer.
const maxInfoValueBytes = 2048

// Target is a resource as the source of metrics.
type Target struct {
	// Fingerprint begins that of each of its series.
	Fingerprint Fingerprint
	// Checksum is of the redacted resource, and the same in every process.
	Checksum uint32
	resource Resource
	labels   []Field // made when first needed
}

// Target returns r as the source of metrics.
func (r Resource) Target() Target {
	return Target{Fingerprint: FingerprintOf(r.attributes), Checksum: crc32.ChecksumIEEE(r.attributes), resource: r}
}

// Label gives a series the labels that say whose it is.
func (t *Target) Label(d *Description) {
	if t.labels == nil {
		job := t.attribute("service.name")
		if namespace := t.attribute("service.namespace"); len(namespace) > 0 && len(job) > 0 {
			job = slices.Concat(namespace, []byte{'/'}, job)
		}
		var own Description
		own.Label([]byte(jobLabel), job)
		own.Label([]byte(instanceLabel), t.instance())
		// Prometheus leaves this to target_info, and so merges staging with production.
		own.Label([]byte(environmentLabel), t.resource.environment)
		t.labels = own.Labels
	}
	d.Target, d.Labels = t, append(d.Labels, t.labels...)
}

func (t *Target) attribute(key string) []byte { return event.Unquote(t.resource.attributes.Get(key)) }

// instance is made up where the resource names none, since the counters of two replicas must not be one series.
func (t *Target) instance() []byte {
	place := t.attribute("service.instance.id")
	if len(place) == 0 {
		place = firstText(t.attribute("k8s.pod.name"), t.attribute("faas.instance"), t.attribute("container.id"), t.attribute("host.name"))
		if pid := t.attribute("process.pid"); len(pid) > 0 {
			place = slices.Concat(place, []byte("#"), pid)
		}
	}
	if t.mayBePart(len(place) > 0) {
		return fmt.Appendf(nil, "%s~%08x", place, t.Checksum)
	}
	return place
}

// partKeys name the things for each of which a Collector's receiver makes a resource, all of one instance.
var partKeys = []string{
	"k8s.volume.name", "postgresql.database.name", "postgresql.table.name", "sqlserver.database.name",
	"rabbitmq.queue.name", "elasticsearch.index.name", "haproxy.proxy_name",
}

// mayBePart reports whether the resource may be one of several in its place. Without a service, any attribute may tell them apart.
func (t *Target) mayBePart(hasPlace bool) bool {
	if len(t.resource.service) > 0 {
		return slices.ContainsFunc(partKeys, func(key string) bool { return len(t.attribute(key)) > 0 })
	}
	hasPID := len(t.attribute("process.pid")) > 0
	for key := range t.resource.attributes.Members() {
		namespace, _, _ := strings.Cut(string(key[1:]), ".")
		ofPlace := slices.Contains([]string{"host", "os", "cloud", "deployment", "service", "server"}, namespace) || namespace == "process" && hasPID
		if !ofPlace || !hasPlace {
			return true
		}
	}
	return false
}

// HasInfo reports whether the resource says more than its series' labels do.
func (t *Target) HasInfo() bool {
	for key := range t.resource.attributes.Members() {
		if !identifies(key) {
			return true
		}
	}
	return false
}

func identifies(quotedKey []byte) bool {
	key := string(quotedKey)
	return key == `"service.name"` || key == `"service.namespace"` || key == `"service.instance.id"`
}

// Describe describes target_info, the series that has the rest of the resource's attributes.
func (t *Target) Describe(d *Description) *Refusal {
	d.Metadata = event.Metadata{Name: []byte("target_info"), Type: []byte("gauge"), Help: []byte("Target metadata")}
	d.Label([]byte(event.NameLabel), d.Metadata.Name)
	t.Label(d)
	for key, value := range t.resource.attributes.Members() {
		if !identifies(key) {
			d.Attributes = append(d.Attributes, Field{Key: event.Unquote(key), Value: event.StringValue(cutAt(event.Unquote(value), maxInfoValueBytes))})
		}
	}
	return nil
}
